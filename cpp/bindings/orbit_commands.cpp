#include <cmath>

#include "bindings/conversions.hpp"
#include "graph/ops.hpp"
#include "interferometry/orbits/multi_start.hpp"
#include "interferometry/orbits/orbit.hpp"
#include "interferometry/orbits/period_search.hpp"

namespace cobnut::interferometry {
namespace {

Value predict_orbit(const Value& arguments) {
  const Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const Orbit orbit(builder, arguments["orbit"]);
  const Parameters scale(builder, arguments);
  const std::vector<double> mjd = arguments["mjd"].numbers();
  Value::Object result;
  const auto add = [&](const char* name, const Expr& x) {
    result.emplace_back(name, broadcast_to(x, {length(mjd)}).values());
  };
  const auto fraction = [](const Expr& radians) { return radians / (2 * kPi) - floor(radians / (2 * kPi)); };
  add("phase", fraction(orbit.mean_anomaly_at(mjd)));
  if (arguments["orbit"]["a_mas"]) {
    const auto [east, north] = orbit.offset_at(mjd);
    add("dra", east);
    add("ddec", north);
    add("sep", sqrt(square(east) + square(north)));
    add("pa", 360 * fraction(atan2(east, north)));
  }
  for (const int star : {0, 1}) {
    if (!scale.raw(star == 0 ? "K1" : "K2") && !scale.raw("massRatio")) continue;
    add(star == 0 ? "rv1" : "rv2", scale.get("gamma", 0) + orbit.velocity_at(mjd, Indices(mjd.size(), star), scale));
  }
  return result;
}

Value sky_offsets(const Value& table) {
  const Positions positions = Positions::from(table);
  Value::Numbers north_error;
  Value::Numbers correlation;
  for (int i = 0; i < positions.size(); ++i) {
    north_error.push_back(std::hypot(positions.l21[i], positions.l22[i]));
    correlation.push_back(positions.l21[i] / north_error.back());
  }
  return Value::Object{{"mjd", positions.mjd},  {"dra", positions.dra}, {"ddec", positions.ddec},
                       {"dDra", positions.l11}, {"dDdec", north_error}, {"corr", correlation}};
}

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
  /// The points, and the best one's width in each coordinate with the others held and with them free.
  Value result() override {
    if (search_.peaks().empty()) return Value::Object{{"failure", search_.failure()}};
    const Matrix& curvature = search_.peaks()[0].curvature;
    const Matrix covariance = Cholesky::of(curvature)->inverse();
    Value::Numbers conditional;
    Value::Numbers marginal;
    for (Eigen::Index i = 0; i < curvature.rows(); ++i) {
      conditional.push_back(1 / std::sqrt(curvature(i, i)));
      marginal.push_back(std::sqrt(covariance(i, i)));
    }
    const auto point = [&](const MultiStart::Peak& peak) { return bindings::point_value(*target_, peak.position); };
    return Value::Object{{"points", list_value(search_.peaks(), point)},
                         {"names", list_value(target_->coordinate_names())},
                         {"conditional", conditional},
                         {"marginal", marginal}};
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

const bindings::Commands kOrbitCommands{{"predictOrbit", predict_orbit},
                                        {"skyOffsets", sky_offsets},
                                        {"splitNights", bindings::start<SplitNightsTask>},
                                        {"searchPeriods", bindings::start<PeriodSearchTask>},
                                        {"multiStart", bindings::start<MultiStartTask>}};

}  // namespace
}  // namespace cobnut::interferometry
