// Ephemerides, and the stages of an orbit fit.
#include "bindings/conversions.hpp"
#include "interferometry/data/observations.hpp"
#include "interferometry/orbits/ephemeris.hpp"
#include "interferometry/orbits/multi_start.hpp"
#include "interferometry/orbits/period_search.hpp"

namespace cobnut::interferometry {
namespace {

/// A task, so that a large dataset is split in a worker.
class SplitNightsTask final : public bindings::Task {
 public:
  explicit SplitNightsTask(const Value& arguments) : data_(Observations::from(arguments["data"])) {}

  bool step() override { return false; }
  Value report() override { return Value::Object{{"progress", 1}}; }
  Value result() override {
    constexpr double kDaytime = 0.5;
    return list_value(split_by_epoch(data_, kDaytime), [](const Observations& night) { return night.to_value(); });
  }

 private:
  Observations data_;
};

class PeriodSearchTask final : public bindings::Task {
 public:
  explicit PeriodSearchTask(const Value& arguments)
      : search_(Positions::from(arguments["positions"]), Velocities::from(arguments["velocities"]),
                {.shortest = arguments["shortest"].number(),
                 .longest = arguments["longest"].number(),
                 .least_ecc = arguments["leastEcc"].number(),
                 .most_ecc = arguments["mostEcc"].number()}) {}

  bool step() override { return search_.step(); }
  Value report() override { return Value::Object{{"progress", search_.progress()}}; }
  Value result() override {
    return list_value(search_.orbits(), [](const RoughOrbit& orbit) {
      return Value::Object{{"score", orbit.score},
                           {"period", orbit.period},
                           {"ecc", orbit.ecc},
                           {"t_peri", orbit.t_peri},
                           {"a_mas", orbit.a},
                           {"inc", orbit.inc},
                           {"omega", orbit.omega},
                           {"Omega", orbit.node},
                           {"spectroscopicOmega", orbit.spectroscopic_omega},
                           {"K1", orbit.amplitudes[0]},
                           {"K2", orbit.amplitudes[1]},
                           {"series", list_value(orbit.offsets_and_scatter, numbers_value<std::array<double, 2>>)}};
    });
  }

 private:
  PeriodSearch search_;
};

class MultiStartTask final : public bindings::Task {
 public:
  explicit MultiStartTask(const Value& arguments)
      : target_(bindings::target_from(arguments["model"])), search_(*target_, starts_from(arguments["starts"])) {}

  bool step() override { return search_.step(); }
  Value report() override { return Value::Object{{"progress", search_.progress()}}; }
  Value result() override {
    if (search_.peaks().empty()) return Value::Object{{"failure", search_.failure()}};
    const MultiStart::Peak& best = search_.peaks()[0];
    const auto point = [&](const MultiStart::Peak& peak) { return bindings::point_value(*target_, peak.position); };
    return Value::Object{{"points", list_value(search_.peaks(), point)},
                         {"names", list_value(target_->coordinate_names())},
                         {"conditional", numbers_value(best.conditional_widths())},
                         {"marginal", numbers_value(best.marginal_widths())}};
  }

 private:
  static std::vector<Values> starts_from(const Value& list) {
    std::vector<Values> starts;
    for (const Value& start : list.list()) starts.push_back(bindings::values_from(start));
    return starts;
  }

  std::shared_ptr<Target> target_;
  MultiStart search_;
};

const bindings::Commands kCommands{{"predictOrbit", ephemeris},
                                   {"skyOffsets", [](const Value& table) { return Positions::from(table).to_value(); }},
                                   {"splitNights", bindings::start<SplitNightsTask>},
                                   {"searchPeriods", bindings::start<PeriodSearchTask>},
                                   {"multiStart", bindings::start<MultiStartTask>}};

}  // namespace
}  // namespace cobnut::interferometry
