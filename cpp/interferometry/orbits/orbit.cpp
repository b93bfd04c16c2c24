#include "interferometry/orbits/orbit.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/orbits/kepler.hpp"

namespace cobnut::interferometry {

Phase phase_at(const Elements& elements, const Expr& position_angle) {
  const Expr& e = elements.ecc;
  const Expr tilt = cos(elements.inc);
  const Expr from_node = position_angle - elements.node;
  const Expr true_anomaly = atan2(sin(from_node) / tilt, cos(from_node)) - elements.omega;
  const Expr anomaly = atan2(sqrt(1 - square(e)) * sin(true_anomaly), e + cos(true_anomaly));
  return {.mean_anomaly = anomaly - e * sin(anomaly),
          .log_jacobian = 1.5 * log(1 - square(e)) - 2 * log(1 + e * cos(true_anomaly)) + log(abs(tilt)) -
                          log(square(cos(from_node) * tilt) + square(sin(from_node)))};
}

Orbit::Orbit(const Builder& builder, const Value& description) {
  const Parameters p(builder, description);
  period_ = p.size("period");
  e_ = p.get("ecc", kNaN, 0, 1);
  omega_ = kDegree * p.get("omega");
  if (p.raw("a_mas")) {
    a_ = p.size("a_mas");
    inc_ = kDegree * p.get("inc");
    node_ = kDegree * p.get("Omega");
  }
  if (period_.equals(0) || e_.equals(1)) refuse("an orbit needs a period above 0 and an eccentricity below 1");
  const std::array forms{"t_peri", "meanAnomaly", "positionAngle"};
  if (std::ranges::count_if(forms, [&](const char* form) { return static_cast<bool>(p.raw(form)); }) != 1) {
    refuse("an orbit needs exactly one of t_peri, meanAnomaly and positionAngle");
  }
  epoch_ = p.get(p.raw("t_peri") ? "t_peri" : "tRef");
  phase_at_epoch_ = kDegree * p.get("meanAnomaly", 0);
  if (p.raw("positionAngle")) set_phase_from_position_angle(p.get("positionAngle"));
}

void Orbit::require_sky() const {
  if (!a_) refuse("the orbit needs a_mas, inc and Omega to be placed on the sky");
}

void Orbit::set_phase_from_position_angle(const Expr& degrees) {
  require_sky();
  if (inc_.is_constant() && std::abs(std::cos(inc_.at(0))) < 1e-12)
    refuse("an edge-on orbit cannot be given by its position angle; use meanAnomaly");
  const Phase phase = phase_at({.ecc = e_, .inc = inc_, .omega = omega_, .node = node_}, kDegree * degrees);
  phase_at_epoch_ = phase.mean_anomaly;
  log_phase_jacobian_ = phase.log_jacobian;
}

Expr Orbit::mean_anomaly_at(const std::vector<double>& mjd) const {
  return 2 * kPi / period_ * (e_.graph().constant(mjd) - epoch_) + phase_at_epoch_;
}

SkyVector Orbit::offset_at(const std::vector<double>& mjd) const {
  require_sky();
  std::vector<double> times = mjd;
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  Indices which;
  for (const double time : mjd)
    which.push_back(static_cast<int>(std::ranges::lower_bound(times, time) - times.begin()));

  const Expr anomaly = eccentric_anomaly(mean_anomaly_at(times), e_);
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

Expr Orbit::velocity_at(const std::vector<double>& mjd, const Indices& star, const Parameters& scale) const {
  constexpr double kAuPerDay = 149597870.7 / 86400;  // In km/s.
  const Expr minor = sqrt(1 - square(e_));
  const Expr is_secondary = e_.graph().constant(std::vector<double>(star.begin(), star.end()));
  Expr amplitude;
  if (scale.raw("K1") || scale.raw("K2")) {
    const auto needed = [&](const char* name, int which) {
      return std::ranges::count(star, which) > 0 ? scale.size(name) : e_.number(0);
    };
    amplitude = is_secondary * needed("K2", 1) - (1 - is_secondary) * needed("K1", 0);
  } else {
    // Each star moves about the centre of mass by the other's share of the mass.
    require_sky();
    const Expr ratio = scale.size("massRatio");
    const Expr parallax = scale.size("parallax");
    if (parallax.equals(0)) refuse("the parallax must be above 0");
    amplitude =
        2 * kPi * kAuPerDay * a_ * sin(inc_) / (period_ * parallax * minor) * (is_secondary - ratio / (1 + ratio));
  }
  // K [cos(ω + f) + e cos ω], with the true anomaly f written out.
  const Expr anomaly = eccentric_anomaly(mean_anomaly_at(mjd), e_);
  return amplitude * (square(minor) * cos(omega_) * cos(anomaly) - minor * sin(omega_) * sin(anomaly)) /
         (1 - e_ * cos(anomaly));
}

std::vector<Check> Orbit::checks() const {
  constexpr double kNearlyCircular = 0.05;
  if (omega_.is_constant() || (epoch_.is_constant() && phase_at_epoch_.is_constant())) return {};
  const auto warning = [](double value) {
    return Warning{"near-circular",
                   text("The orbit is nearly circular (e = ", rounded(std::abs(value)),
                        "), so ω and the time of periastron trade off along a curve that one Gauss–Newton matrix "
                        "cannot follow, and NUTS may diverge. Use fitOrbit, whose coordinates are regular at e = 0, "
                        "or fix ecc and omega at 0.")};
  };
  return {{.value = -e_, .limit = -kNearlyCircular, .warning = warning, .pool = text("circular ", e_.id())}};
}

void add_orbit(Builder& builder, const Value& statement) {
  const Orbit orbit(builder, statement["orbit"]);
  builder.define(statement["name"].string(), {});
  // The Jacobian varies over tens of degrees, so its curvature is nothing beside that of any data.
  builder.pending().factors.push_back(
      {.name = statement["name"].string(),
       .terms = statement["uniformPhase"].flag() ? Exprs{orbit.log_phase_jacobian()} : Exprs{},
       .rows = [] { return Exprs{}; },
       .checks = [orbit] { return orbit.checks(); },
       .in_fit = false});
}

}  // namespace cobnut::interferometry
