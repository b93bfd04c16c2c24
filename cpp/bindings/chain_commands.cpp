// Compiled for speed.
#include "bindings/conversions.hpp"
#include "sampler/chain.hpp"
#include "sampler/trace.hpp"

namespace cobnut::bindings {
namespace {

std::optional<double> optional_number(const Value& given) {
  return given ? std::optional(given.number()) : std::nullopt;
}

[[clang::minsize]] ChainOptions chain_options(const Target& target, const Value& arguments) {
  WarmupOptions warmup{.draws = arguments["nWarmup"].integer(),
                       .target_acceptance = optional_number(arguments["targetAcceptance"])};
  warmup.step_size = arguments["stepSize"].number_or(warmup.step_size);
  DualAveragingOptions& averaging = warmup.averaging;
  averaging = {.mu = optional_number(arguments["mu"]),
               .gamma = arguments["gamma"].number_or(averaging.gamma),
               .t0 = arguments["t0"].number_or(averaging.t0),
               .kappa = arguments["kappa"].number_or(averaging.kappa)};
  const Value& mass = arguments["mass"];
  if (mass.kind() == Value::Kind::kObject) {
    warmup.fixed_metric = metric_from(mass);
    if (const auto names = strings_from(mass["names"]); !names.empty() && names != target.coordinate_names()) {
      refuse("the mass matrix has ", length(names), " coordinates (", listed(names), "), but the model has ",
             target.dimension(), " (", listed(target.coordinate_names()), ")");
    }
  } else if (mass.string() == "identity") {
    warmup.fixed_metric = identity_metric(target.dimension());
  } else {
    warmup.form = form_from(mass);
  }
  return {.init = values_from(arguments["init"]),
          .init_is_fit = arguments["initIsFit"].flag(),
          .warmup = warmup,
          .max_depth = arguments["maxTreeDepth"].integer(),
          .seed = seed_from(arguments),
          .index = arguments["chain"].integer()};
}

/// In the order of `STATISTICS` in TypeScript.
void append(const TransitionStats& stats, std::vector<double>& out) {
  out.insert(out.end(), {static_cast<double>(stats.steps), static_cast<double>(stats.depth),
                         stats.diverging ? 1.0 : 0.0, stats.energy, stats.log_density, stats.acceptance});
}

class ChainTask final : public Task {
 public:
  [[clang::minsize]] explicit ChainTask(const Value& arguments)
      : target_(target_from(arguments["model"])),
        chain_(*target_, chain_options(*target_, arguments)),
        trace_(target_->sites(), arguments["keep"] ? std::optional(strings_from(arguments["keep"])) : std::nullopt),
        warmup_(arguments["nWarmup"].integer()),
        draws_(arguments["nSamples"].integer()),
        thin_(static_cast<int>(arguments["thin"].number_or(0))) {}

  bool step() override {
    const Chain::Event event = chain_.advance();
    if (event == Chain::Event::kWarmupDraw) ++warmed_;
    if (event != Chain::Event::kDraw) return true;
    const TransitionStats& stats = chain_.stats();
    divergent_ += static_cast<int>(stats.diverging);
    saturated_ += static_cast<int>(stats.saturated);
    if (thin_ == 0) thin_ = chain_.warmup()->suggested_thin();
    if (++done_ % thin_ == 0) {
      trace_.add(target_->constrain(chain_.position()));
      append(stats, stats_);
    }
    return done_ < draws_ * thin_;
  }

  [[clang::minsize]] Value report() override {
    return Value::Object{
        {"progress", (warmed_ + done_ / std::max(1.0, static_cast<double>(thin_))) / (warmup_ + draws_)},
        {"draws", trace_.take()},
        {"stats", std::exchange(stats_, {})}};
  }

  [[clang::minsize]] Value result() override {
    const Warmup& warmup = *chain_.warmup();
    const Value back_offs = list_value(warmup.back_offs(), [](const BackOff& change) {
      return Value::Object{{"iteration", change.iteration},
                           {"divergences", change.divergences},
                           {"targetAcceptance", change.target_acceptance},
                           {"form", to_value(change.form)},
                           {"tempered", change.tempered}};
    });
    const Value::Object adaptation{{"stepSize", warmup.step_size()},
                                   {"mass", to_value(*chain_.space().metric())},
                                   {"targetAcceptance", warmup.target_acceptance()},
                                   {"thin", thin_},
                                   {"fromCurvature", warmup.keeps_guess()},
                                   {"backOffs", back_offs},
                                   {"skewed", list_value(chain_.skews(), [&](const Skew& skew) {
                                      return target_->coordinate_name(skew.coordinate);
                                    })}};
    const Trace::Moments& moments = trace_.moments();
    return Value::Object{{"adaptation", adaptation},
                         {"nGradients", chain_.space().gradients()},
                         {"nDivergent", divergent_},
                         {"nSaturated", saturated_},
                         {"moments", Value::Object{{"count", moments.count},
                                                   {"mean", moments.mean},
                                                   {"squares", moments.squares},
                                                   {"periods", moments.periods}}}};
  }

 private:
  std::shared_ptr<Target> target_;
  Chain chain_;
  Trace trace_;
  std::vector<double> stats_;
  int warmup_, draws_;
  int thin_;  ///< 0 until warm-up has chosen it.
  int warmed_ = 0, done_ = 0, divergent_ = 0, saturated_ = 0;
};

/// Ends after each transition, and goes on when it is advanced again.
class TrajectoryTask final : public Task {
 public:
  [[clang::minsize]] explicit TrajectoryTask(const Value& arguments)
      : target_(target_from(arguments["model"])), chain_(*target_, chain_options(*target_, arguments)) {}

  [[clang::minsize]] bool step() override {
    if (path_.empty() && chain_.warmup() != nullptr)
      path_.emplace_back(Value::Object{{"values", values_at(chain_.position())}});
    event_ = chain_.advance();
    if (event_ == Chain::Event::kPreparing) return true;
    const Transition<>& transition = chain_.transition();
    path_.emplace_back(Value::Object{{"values", values_at(chain_.tip())},
                                     {"energy", transition.tip().energy},
                                     {"direction", transition.forwards() ? 1 : -1},
                                     {"depth", transition.stats().depth}});
    return event_ == Chain::Event::kStep;
  }

  Value report() override { return {}; }

  [[clang::minsize]] Value result() override {
    std::vector<double> stats;
    append(chain_.stats(), stats);
    return Value::Object{{"values", values_at(chain_.position())},
                         {"stats", stats},
                         {"stepSize", chain_.stats().step_size},
                         {"warmup", event_ == Chain::Event::kWarmupDraw},
                         {"path", std::exchange(path_, {})}};
  }

 private:
  Value values_at(std::span<const double> position) { return numbers_value(target_->constrain(position)); }

  std::shared_ptr<Target> target_;
  Chain chain_;
  Chain::Event event_ = Chain::Event::kPreparing;
  Value::List path_;
};

[[clang::minsize]] Value merge_moments(const Value& chains) {
  Trace::Moments all;
  for (const Value& chain : chains.list()) {
    all.merge({.count = chain["count"].number(),
               .mean = chain["mean"].numbers(),
               .squares = chain["squares"].numbers(),
               .periods = chain["periods"].numbers()});
  }
  return Value::Object{{"mean", all.mean}, {"sd", all.deviations()}};
}

const Commands kCommands{
    {"chain", start<ChainTask>}, {"trajectories", start<TrajectoryTask>}, {"mergeMoments", merge_moments}};

}  // namespace
}  // namespace cobnut::bindings
