#include "bindings/conversions.hpp"
#include "diagnostics/convergence.hpp"
#include "diagnostics/pareto.hpp"
#include "model/predictive.hpp"

namespace cobnut::bindings {
namespace {

/// `draws` has one quantity after another; the result has the fields of `SUMMARY` for each.
Value summarise(const Value& arguments) {
  const int chains = arguments["chains"].integer();
  const Value::Numbers periods = arguments["periods"].numbers();
  const std::span<const double> draws = arguments["draws"].stored_numbers();
  const std::size_t each = draws.size() / periods.size();
  const int per_chain = static_cast<int>(each) / chains;
  // Its table of normal scores costs as much as two quantities, and a long trace comes in many calls.
  static std::optional<Summariser> summariser;
  if (!summariser || !summariser->suits(chains, per_chain)) summariser.emplace(chains, per_chain);
  Value::Numbers table;
  for (std::size_t i = 0; i < periods.size(); ++i) {
    const Summary s = (*summariser)(draws.subspan(i * each, each), periods[i]);
    table.insert(table.end(), {s.mean, s.sd, s.q5, s.q50, s.q95, s.mcse, s.ess_bulk, s.ess_tail, s.rhat});
  }
  return table;
}

/// Goes through `count` draws of the free sites, which are end to end in `draws`.
class DrawTask : public Task {
 public:
  explicit DrawTask(const Value& arguments) : draws_(arguments["draws"]), count_(arguments["count"].integer()) {}

  bool step() final {
    const std::span<const double> all = draws_.stored_numbers();
    const std::size_t width = all.size() / count_;
    take(all.subspan(done_ * width, width));
    return ++done_ < count_;
  }

 protected:
  virtual void take(std::span<const double> draw) = 0;
  [[nodiscard]] double progress() const { return static_cast<double>(done_) / count_; }
  [[nodiscard]] int count() const { return count_; }

 private:
  Value draws_;
  int count_;
  int done_ = 0;
};

class PredictiveTask final : public DrawTask {
 public:
  explicit PredictiveTask(const Value& arguments)
      : DrawTask(arguments),
        predictor_(*model_from(arguments["model"]), arguments["fromPrior"].flag(), seed_from(arguments)) {
    cobnut::count({count(), total_size(predictor_.sites())});
  }
  Value report() override {
    return Value::Object{
        {"progress", progress()}, {"sites", to_value(predictor_.sites())}, {"draws", std::exchange(out_, {})}};
  }

 private:
  void take(std::span<const double> draw) override { predictor_.draw(draw, out_); }

  Predictor predictor_;
  std::vector<double> out_;
};

class LooTask final : public DrawTask {
 public:
  explicit LooTask(const Value& arguments)
      : DrawTask(arguments),
        pointwise_(model_from(arguments["model"])),
        loo_(total_size(pointwise_.sites()), count(), arguments["efficiency"].number()) {}
  Value report() override { return Value::Object{{"progress", progress()}}; }
  Value result() override {
    const LeaveOneOut::Result loo = loo_.finish();
    return Value::Object{{"sites", to_value(pointwise_.sites())},
                         {"pointwise", loo.elpd},
                         {"khat", loo.khat},
                         {"elpd", loo.total},
                         {"se", loo.standard_error},
                         {"pLoo", loo.effective_parameters},
                         {"threshold", pareto_threshold(count())}};
  }

 private:
  void take(std::span<const double> draw) override { loo_.add_draw(pointwise_(draw)); }

  Pointwise pointwise_;
  LeaveOneOut loo_;
};

const Commands kCommands{
    {"summarise", summarise},
    {"bfmi", [](const Value& energies) { return Value(energy_bfmi(energies.stored_numbers())); }},
    {"predictive", start<PredictiveTask>},
    {"loo", start<LooTask>},
};

}  // namespace
}  // namespace cobnut::bindings
