#include "interferometry/orbits/orbit.hpp"

#include <algorithm>

#include "graph/ops.hpp"
#include "interferometry/orbits/kepler.hpp"

namespace cobnut::interferometry {

Orbit::Orbit(const Builder& builder, const Value& description) {
  const Parameters p(builder, description);
  period_ = p.size("period");
  e_ = p.get("ecc", kNaN, 0, 1);
  a_ = p.size("a_mas");
  inc_ = kDegree * p.get("inc");
  omega_ = kDegree * p.get("omega");
  node_ = kDegree * p.get("Omega");
  if (period_.equals(0) || e_.equals(1)) refuse("an orbit needs a period above 0 and an eccentricity below 1");
  const std::array forms{"t_peri", "meanAnomaly", "positionAngle"};
  if (std::ranges::count_if(forms, [&](const char* form) { return static_cast<bool>(p.raw(form)); }) != 1) {
    refuse("an orbit needs exactly one of t_peri, meanAnomaly and positionAngle");
  }
  epoch_ = p.get(p.raw("t_peri") ? "t_peri" : "tRef");
  phase_at_epoch_ = kDegree * p.get("meanAnomaly", 0);
  if (p.raw("positionAngle")) set_phase_from_position_angle(p.get("positionAngle"));
}

void Orbit::set_phase_from_position_angle(const Expr& degrees) {
  if (inc_.is_constant() && std::abs(std::cos(inc_.at(0))) < 1e-12)
    refuse("an edge-on orbit cannot be given by its position angle; use meanAnomaly");
  const Expr from_node = kDegree * degrees - node_;
  const Expr true_anomaly = atan2(sin(from_node) / cos(inc_), cos(from_node)) - omega_;
  const Expr anomaly = atan2(sqrt(1 - square(e_)) * sin(true_anomaly), e_ + cos(true_anomaly));
  phase_at_epoch_ = anomaly - e_ * sin(anomaly);
  log_phase_jacobian_ = 1.5 * log(1 - square(e_)) - 2 * log(1 + e_ * cos(true_anomaly)) + log(abs(cos(inc_))) -
                        log(square(cos(from_node) * cos(inc_)) + square(sin(from_node)));
}

Expr Orbit::anomaly_at(const std::vector<double>& mjd) const {
  return eccentric_anomaly(2 * kPi / period_ * (e_.graph().constant(mjd) - epoch_) + phase_at_epoch_, e_);
}

SkyVector Orbit::offset_at(const std::vector<double>& mjd) const {
  std::vector<double> times = mjd;
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  Indices which;
  for (const double time : mjd)
    which.push_back(static_cast<int>(std::ranges::lower_bound(times, time) - times.begin()));

  const Expr anomaly = anomaly_at(times);
  const Expr x = cos(anomaly) - e_;
  const Expr y = sqrt(1 - square(e_)) * sin(anomaly);
  // The Thiele–Innes constants, as the sky offsets of the two in-plane axes.
  const auto projected = [&](const Expr& along_node, const Expr& across_node) {
    return rotated({.east = a_ * cos(inc_) * across_node, .north = a_ * along_node}, node_ / kDegree);
  };
  const SkyVector periastron = projected(cos(omega_), sin(omega_));
  const SkyVector quadrature = projected(-sin(omega_), cos(omega_));
  return {.east = gather(periastron.east * x + quadrature.east * y, which),
          .north = gather(periastron.north * x + quadrature.north * y, which)};
}

Expr Orbit::recession_at(const std::vector<double>& mjd) const {
  const Expr anomaly = anomaly_at(mjd);
  const Expr amplitude = 2 * kPi / period_ * a_ * sin(inc_);
  return amplitude * (sqrt(1 - square(e_)) * cos(omega_) * cos(anomaly) - sin(omega_) * sin(anomaly)) /
         (1 - e_ * cos(anomaly));
}

void add_orbit(Builder& builder, const Value& statement) {
  const Orbit orbit(builder, statement["orbit"]);
  builder.define(statement["name"].string(), {});
  if (statement["uniformPhase"].flag()) {
    // It varies over tens of degrees, so its curvature is nothing beside that of any data.
    builder.pending().factors.push_back({.name = statement["name"].string(),
                                         .terms = {orbit.log_phase_jacobian()},
                                         .rows = [] { return Exprs{}; },
                                         .in_fit = false});
  }
}

}  // namespace cobnut::interferometry
