#include "interferometry/orbits/chart.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/orbits/kepler.hpp"
#include "interferometry/orbits/snapshot.hpp"
#include "model/transforms.hpp"

namespace cobnut::interferometry {
namespace {

/// f − E, in a form that is smooth at e = 0 (Broucke & Cefola 1973).
Expr true_less_eccentric(const Expr& e, const Expr& anomaly) {
  const Expr beta = e / (1 + sqrt(1 - square(e)));
  return 2 * atan(beta * sin(anomaly) / (1 - beta * cos(anomaly)));
}

void set_phase(Snapshot& s, const Expr& e, const Expr& omega, const Expr& mean_anomaly) {
  s.anomaly = eccentric_anomaly(mean_anomaly, e);
  s.latitude = omega + s.anomaly + true_less_eccentric(e, s.anomaly);
}

SoftLimits limits_of_log_a(const Chart& chart) {
  return {chart.least_log_a, chart.most_log_a, std::min(0.25, (chart.most_log_a - chart.least_log_a) / 20)};
}

Snapshot from_disks(const Chart& chart, const Exprs& z) {
  const Expr zero = z[0].number(0);
  const Support circle{
      .kind = Support::Kind::kAngle, .lower = zero - kPi, .upper = zero + kPi, .ring_width = chart.ring_width};
  const Constrained ring = constrain(circle, concatenate({z.end()[-2], z.back()}), {});
  Snapshot s{.radius = zero,
             .anomaly = zero,
             .latitude = ring.value,
             .log_jacobian = ring.log_jacobian,
             .ring_residual = ring.ring_residual};
  if (chart.is_eccentric) {
    const Expr stretched = length_of(z[0], z[1]);
    s.radius = tanh(stretched);
    s.anomaly = atan2(z[1], z[0]);
    s.log_jacobian = s.log_jacobian + log_sech_squared(stretched) - log(stretched);
  }
  if (!chart.is_on_sky) return s;
  const auto sky = z.end() - 5;
  const Expr stretched = length_of(sky[0], sky[1]);
  const Expr tilt = 4 * atan(tanh(stretched / 2));  // sin(tilt/2) = tanh(stretched)
  s.inc = chart.is_retrograde ? kPi - tilt : tilt;
  s.latitude = atan2(sky[1], sky[0]);
  s.log_separation = sky[2];
  s.position_angle = ring.value;
  s.log_jacobian = s.log_jacobian + std::numbers::ln2 + 0.5 * log_sech_squared(stretched) - log(stretched);
  return s;
}

Exprs to_disks(const Chart& chart, const Snapshot& s) {
  Exprs z;
  const auto add_point = [&](const Expr& radius, const Expr& angle) {
    z.insert(z.end(), {radius * cos(angle), radius * sin(angle)});
  };
  if (chart.is_eccentric) add_point(inverse_tanh(s.radius), s.anomaly);
  if (chart.is_on_sky) {
    add_point(2 * inverse_tanh(tan((chart.is_retrograde ? kPi - s.inc : s.inc) / 4)), s.latitude);
    z.push_back(s.log_separation);
  }
  add_point(s.radius.number(1), chart.is_on_sky ? s.position_angle : s.latitude);
  return z;
}

}  // namespace

int Chart::dimension() const {
  if (kind == Kind::kElements) return (is_eccentric ? 2 : 0) + (is_on_sky ? 5 : 2);
  return kind == Kind::kArc && !node ? 9 : 7;
}

ChartPoint point_at(const Chart& chart, const Exprs& coordinates, const Expr& period) {
  Snapshot s = std::array{from_disks, from_state, from_arc}.at(static_cast<int>(chart.kind))(chart, coordinates);
  ChartPoint point{
      .position_angle = s.position_angle, .log_jacobian = s.log_jacobian, .ring_residual = s.ring_residual};
  Elements& x = point.elements;
  x = {.period = period ? period : s.period,
       .ecc = s.radius,
       .inc = s.inc,
       .omega = s.radius,
       .mean_anomaly = s.latitude};
  if (chart.is_eccentric) {
    const double s2 = chart.softening * chart.softening;
    const Expr spread = square(s.radius) + s2;
    x.ecc = chart.most_ecc * square(s.radius) * sqrt((1 + s2) / spread);
    x.mean_anomaly = s.anomaly - x.ecc * sin(s.anomaly);
    x.omega = s.latitude - s.anomaly - true_less_eccentric(x.ecc, s.anomaly);
    const Expr slope = s2 > 0 ? x.ecc / s.radius * (1 + s2 / spread) : s.radius;
    point.log_jacobian = point.log_jacobian + log(slope * (1 - x.ecc * cos(s.anomaly)));
    const Expr weighted = stop_gradient(chart.softening / spread) * s.radius;
    if (s2 > 0) point.rows = {weighted * cos(s.anomaly), weighted * sin(s.anomaly)};
  }
  if (chart.lead != 0) {
    x.mean_anomaly = x.mean_anomaly - 2 * kPi * chart.lead / x.period;
    set_phase(s, x.ecc, x.omega, x.mean_anomaly);
  }
  if (!chart.is_on_sky) return point;
  const Constrained log_a = limits_of_log_a(chart).apply(s.log_separation - log_projection(x.ecc, s));
  x.a = exp(log_a.value);
  x.node = s.position_angle - angle_from_node(s);
  point.log_jacobian = point.log_jacobian + log_a.value + log_a.log_jacobian;
  return point;
}

// An orbit that is exactly circular or face-on, or has a on a limit, moves just inside.
Exprs coordinates_of(const Chart& chart, const Elements& x) {
  constexpr double kInside = 1e-7;
  const auto held = [](const Expr& value, double low, double high) {
    return where(less_equal(value.number(low), value) * less_equal(value, value.number(high)),
                 clamp(value, low + kInside, high - kInside), kNaN);
  };
  const Expr zero = x.mean_anomaly.number(0);
  const Expr e = chart.is_eccentric ? held(x.ecc, 0, chart.most_ecc) : zero;
  Snapshot s{.period = x.period, .radius = zero};
  set_phase(s, e, x.omega, x.mean_anomaly);
  if (chart.is_eccentric) {
    const double s2 = chart.softening * chart.softening;
    const Expr half = square(e / chart.most_ecc) / (2 * (1 + s2));
    s.radius = sqrt(half + sqrt(half * (half + 2 * s2)));
  }
  if (chart.is_on_sky) {
    const Expr log_a = held(log(x.a), chart.least_log_a, chart.most_log_a);
    s.inc = held(x.inc, 0, kPi);
    s.log_separation = limits_of_log_a(chart).undo(log_a) + log_projection(e, s);
    s.position_angle = x.node + angle_from_node(s);
  }
  if (chart.lead != 0) set_phase(s, e, x.omega, x.mean_anomaly + 2 * kPi * chart.lead / x.period);
  return std::array{to_disks, to_state, to_arc}.at(static_cast<int>(chart.kind))(chart, s);
}

}  // namespace cobnut::interferometry
