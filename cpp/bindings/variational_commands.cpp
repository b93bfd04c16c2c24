#include <algorithm>
#include <utility>

#include "bindings/conversions.hpp"
#include "variational/inference.hpp"

namespace cobnut::bindings {
namespace {

using variational::kGuideNames;

variational::Options variational_options(const Value& arguments) {
  variational::Options options{.starts = {},
                               .draws = arguments["nSamples"].integer(),
                               .resample = arguments["resample"].flag(),
                               .seed = seed_from(arguments)};
  for (const Value& start : arguments["starts"].list()) options.starts.push_back(values_from(start));
  if (const Value& name = arguments["guide"]) {
    options.guide =
        static_cast<variational::GuideKind>(std::ranges::find(kGuideNames, name.string()) - kGuideNames.begin());
  }
  if (const Value& steps = arguments["steps"]) options.training.steps = steps.integer();
  if (const Value& particles = arguments["nParticles"]) options.training.particles = particles.integer();
  options.training.learning_rate = arguments["learningRate"].number_or(options.training.learning_rate);
  if (const Value& width = arguments["initScale"]) options.init_scale = width.number();
  return options;
}

class VariationalTask final : public Task {
 public:
  explicit VariationalTask(const Value& arguments)
      : target_(target_from(arguments["model"])),
        inference_(*target_, variational_options(arguments)),
        live_draws_(static_cast<int>(arguments["liveDraws"].number_or(0))),
        stride_(std::max(1, static_cast<int>(arguments["steps"].number_or(500)) / 60)) {}

  bool step() override {
    const bool was_learning = inference_.is_learning();
    const int before = length(inference_.losses());
    const int mode = inference_.mode();
    const bool running = inference_.step();
    const int steps = length(inference_.losses());
    if (inference_.mode() != mode) sent_ = 0;
    const bool is_due = !was_learning || (steps != before && steps % stride_ == 0);
    if (live_draws_ > 0 && inference_.is_learning() && is_due) add_scene(inference_.preview(live_draws_).values);
    return running;
  }

  Value report() override {
    add_scene({});
    variational::Draws draws = inference_.take_draws();
    return Value::Object{{"progress", inference_.progress()},
                         {"scenes", std::exchange(scenes_, {})},
                         {"draws", std::move(draws.values)},
                         {"modes", numbers_value(draws.guides)}};
  }

  Value result() override {
    const variational::Outcome& outcome = inference_.outcome();
    const auto mode_value = [](const variational::Mode& mode) {
      return Value::Object{{"elbo", mode.quality.elbo}, {"khat", mode.quality.khat},
                           {"weight", mode.weight},     {"converged", mode.converged},
                           {"losses", mode.losses},     {"start", mode.from_laplace ? "laplace" : "diagonal"}};
    };
    const Value::Object info{{"guide", kGuideNames.at(static_cast<int>(inference_.kind()))},
                             {"elbo", outcome.quality.elbo},
                             {"khat", outcome.quality.khat},
                             {"logEvidence", outcome.quality.log_evidence},
                             {"efficiency", outcome.quality.efficiency},
                             {"nGradients", outcome.gradients},
                             {"nonFinite", outcome.non_finite}};
    return Value::Object{{"info", info},
                         {"converged", outcome.converged},
                         {"modes", list_value(outcome.modes, mode_value)},
                         {"warnings", to_value(outcome.warnings)}};
  }

 private:
  /// The state of the learning, with the losses that are new since the last scene.
  void add_scene(Value::Numbers draws) {
    const std::span losses = inference_.losses();
    scenes_.emplace_back(Value::Object{{"fraction", inference_.progress()},
                                       {"mode", inference_.mode()},
                                       {"losses", numbers_value(losses.subspan(std::exchange(sent_, losses.size())))},
                                       {"draws", std::move(draws)}});
  }

  std::shared_ptr<Target> target_;
  variational::Inference inference_;
  int live_draws_;
  int stride_;  ///< Steps between live draws.
  std::size_t sent_ = 0;
  Value::List scenes_;
};

const Commands kCommands{{"variational", start<VariationalTask>}};

}  // namespace
}  // namespace cobnut::bindings
