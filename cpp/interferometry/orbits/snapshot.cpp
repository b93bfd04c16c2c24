#include "interferometry/orbits/snapshot.hpp"

#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {
namespace {

/// How sharply the state's mass turns away from the least that binds the orbit, and the arc's pull away from 0.
constexpr double kBindingSharpness = 4;
constexpr double kPullSharpness = 8;
constexpr SoftLimits kBelowOne{-1, 1, 0.04};
/// The point that chooses the arc's node is this close to it, and so never comes near the other.
constexpr double kNodeWidth = 0.1;

Expr inverse_softplus(const Expr& x) { return x + log(-expm1(-x)); }
/// acosh(eˣ).
Expr acosh_of_exp(const Expr& x) { return x + log1p(sqrt(-expm1(-2 * x))); }

/// A snapshot in the chart's units.
struct Motion {
  Expr separation, a, r, mean_motion;
  Expr recession;
  SkyVector position, velocity;
};

Motion motion_of(const Chart& chart, const Snapshot& s) {
  Motion m{.separation = exp(s.log_separation) / chart.length, .mean_motion = 2 * kPi * chart.time / s.period};
  m.a = m.separation * exp(-log_projection(s.radius, s));
  m.r = m.a * (1 - s.radius * cos(s.anomaly));
  const Expr outward = m.mean_motion * square(m.a) / m.r * s.radius * sin(s.anomaly);
  const Expr onward = m.mean_motion * square(m.a) / m.r * sqrt(1 - square(s.radius));
  const Expr along_node = outward * cos(s.latitude) - onward * sin(s.latitude);
  const Expr across_node = outward * sin(s.latitude) + onward * cos(s.latitude);
  m.recession = across_node * sin(s.inc);
  m.position = {.east = m.separation * sin(s.position_angle), .north = m.separation * cos(s.position_angle)};
  m.velocity = rotated({.east = across_node * cos(s.inc), .north = along_node},
                       (s.position_angle - angle_from_node(s)) / kDegree);
  return m;
}

}  // namespace

Expr length_of(const Expr& x, const Expr& y) { return sqrt(square(x) + square(y)); }
Expr inverse_tanh(const Expr& x) { return 0.5 * (log1p(x) - log1p(-x)); }
Expr log_sech_squared(const Expr& x) { return 2 * (std::numbers::ln2 - x - softplus(-2 * x)); }

Constrained SoftLimits::apply(const Expr& x) const {
  const Expr above = (x - low) / width;
  const Expr beyond = softplus((x - high) / width);
  return {.value = low + width * (softplus(above) - beyond),
          .log_jacobian = above - softplus(above) - beyond + std::log1p(-std::exp((low - high) / width))};
}

Expr SoftLimits::undo(const Expr& y) const {
  return low + width * (inverse_softplus((y - low) / width) - log(-expm1((y - high) / width)));
}

Expr log_projection(const Expr& e, const Snapshot& s) {
  return log(1 - e * cos(s.anomaly)) + 0.5 * log(1 - square(sin(s.latitude) * sin(s.inc)));
}

Expr angle_from_node(const Snapshot& s) { return atan2(sin(s.latitude) * cos(s.inc), cos(s.latitude)); }

// The coordinates are East, North, their rates, the depth, its rate, and the mass μ = n²a³.
Snapshot from_state(const Chart& chart, const Exprs& z) {
  const Expr separation = length_of(z[0], z[1]);
  const Expr sky_speed2 = square(z[2]) + square(z[3]);
  const Expr least_log_mass = log(sky_speed2 * separation / 2);
  const Expr excess = kBindingSharpness * (z[6] - least_log_mass);
  const Expr log_mass = least_log_mass + softplus(excess) / kBindingSharpness;
  const Expr mass = exp(log_mass);
  const Expr reach = acosh_of_exp(softplus(excess) / kBindingSharpness);
  const Expr growth = exp(reach * tanh(z[4]));
  const Expr depth = separation * (growth - 1 / growth) / 2;
  const Expr r = separation * (growth + 1 / growth) / 2;
  const Expr escape2 = 2 * mass / r - sky_speed2;
  const Expr recession = sqrt(escape2) * tanh(z[5]);
  const Expr log_a = log_mass - log(escape2) - log_sech_squared(z[5]);

  const Expr outward = z[0] * z[2] + z[1] * z[3] + depth * recession;
  const Expr e_cos = 1 - r * exp(-log_a);
  const Expr e_sin = outward * exp(-0.5 * (log_mass + log_a));
  const Expr e = length_of(e_cos, e_sin);
  // With h the angular momentum, these are h sin i sin u and h sin i cos u.
  const Expr above = depth / r * sqrt(square(r) * (sky_speed2 + square(recession)) - square(outward));
  const Expr rising = recession * r - outward * depth / r;
  const Expr inc = atan2(length_of(above, rising), z[1] * z[2] - z[0] * z[3]);
  const Expr period = 2 * kPi * chart.time * exp(1.5 * log_a - 0.5 * log_mass);
  // Delaunay's variables are canonical, so d³r d³v dln μ = (μa)^(3/2) e sin i dln a de di dM dω dΩ dln P.
  const Expr log_volume =
      log(reach * r * sqrt(escape2)) + log_sech_squared(z[4]) + log_sech_squared(z[5]) - softplus(-excess);
  return {.period = period,
          .radius = e,
          .anomaly = atan2(e_sin, e_cos),
          .latitude = atan2(above, rising),
          .inc = inc,
          .log_separation = log(chart.length * separation),
          .position_angle = atan2(z[0], z[1]),
          .log_jacobian = log_volume + log(period / (e * sin(inc) * (1 - e_cos))) - 1.5 * (log_mass + log_a)};
}

Exprs to_state(const Chart& chart, const Snapshot& s) {
  const Motion m = motion_of(chart, s);
  const Expr mass = square(m.mean_motion * m.a) * m.a;
  const Expr sky_speed2 = square(m.velocity.east) + square(m.velocity.north);
  const Expr least_log_mass = log(sky_speed2 * m.separation / 2);
  const Expr excess = log(mass) - least_log_mass;
  return {m.position.east,
          m.position.north,
          m.velocity.east,
          m.velocity.north,
          inverse_tanh(inverse_tanh(sin(s.latitude) * sin(s.inc)) / acosh_of_exp(excess)),
          inverse_tanh(m.recession / sqrt(2 * mass / m.r - sky_speed2)),
          least_log_mass + inverse_softplus(kBindingSharpness * excess) / kBindingSharpness};
}

// After East, North and their rates come the pull U = μ/r³, U ṙ/r, and U² e cos E, which is U(v²/r² − U).
Snapshot from_arc(const Chart& chart, const Exprs& z) {
  const Expr pull = softplus(kPullSharpness * z[4]) / kPullSharpness;
  const Constrained e_cos = kBelowOne.apply(z[6] / square(pull));
  const Expr near = 1 - e_cos.value;
  const Constrained share = kBelowOne.apply(z[5] / (pull * sqrt(pull * (2 - near))));
  const Expr e_sin = share.value * sqrt(near * (2 - near));
  const Expr e = length_of(e_cos.value, e_sin);
  const Expr period = 2 * kPi * chart.time / (near * sqrt(pull * near));

  // The position and this vector are the Thiele–Innes constants of a circle with radius r and ω = u.
  const Expr stretching = sqrt(pull / near) * e_sin;
  const Expr turning = sqrt(pull / near * (1 - square(e)));
  const SkyVector ahead{.east = (z[2] - stretching * z[0]) / turning, .north = (z[3] - stretching * z[1]) / turning};
  const Expr prograde = length_of(z[0] - ahead.north, z[1] + ahead.east);
  const Expr retrograde = length_of(z[0] + ahead.north, z[1] - ahead.east);
  const Expr sum = atan2(z[0] - ahead.north, z[1] + ahead.east);
  const Expr node = (sum + atan2(z[0] + ahead.north, z[1] - ahead.east)) / 2;
  const Expr alignment = chart.node ? cos(node - *chart.node) : z[7] * cos(node) + z[8] * sin(node);
  const Expr is_flipped = less(alignment, z[0].number(0));
  // dA dB dF dG = r⁴ sin³i dln r di du dΩ, where r² sin²i = prograde × retrograde.
  const Expr log_sky = -log(square(turning) * (prograde + retrograde) / 2) - 1.5 * log(prograde * retrograde);
  const Expr log_shape = e_cos.log_jacobian + share.log_jacobian - softplus(-kPullSharpness * z[4]) +
                         log(period * sqrt(near) / (2 * e)) - 4.5 * log(pull);
  Snapshot s{.period = period,
             .radius = e,
             .anomaly = atan2(e_sin, e_cos.value),
             .latitude = sum - node + kPi * is_flipped,
             .inc = 2 * atan(sqrt(retrograde / prograde)),
             .log_separation = log(chart.length * length_of(z[0], z[1])),
             .position_angle = atan2(z[0], z[1]),
             .log_jacobian = log_sky + log_shape};
  if (chart.node) return s;
  const Expr side = 1 - 2 * is_flipped;
  s.ring_residual = concatenate({z[7] - side * cos(node), z[8] - side * sin(node)}) / kNodeWidth;
  s.log_jacobian = s.log_jacobian - std::log(2 * kPi * kNodeWidth * kNodeWidth);
  return s;
}

Exprs to_arc(const Chart& chart, const Snapshot& s) {
  const Motion m = motion_of(chart, s);
  const Expr near = m.r / m.a;
  const Expr pull = square(m.mean_motion / near) / near;
  const Expr share = s.radius * sin(s.anomaly) / sqrt(near * (2 - near));
  Exprs z{m.position.east,
          m.position.north,
          m.velocity.east,
          m.velocity.north,
          inverse_softplus(kPullSharpness * pull) / kPullSharpness,
          kBelowOne.undo(share) * pull * sqrt(pull * (2 - near)),
          kBelowOne.undo(1 - near) * square(pull)};
  const Expr node = s.position_angle - angle_from_node(s);
  if (!chart.node) z.insert(z.end(), {cos(node), sin(node)});
  return z;
}

}  // namespace cobnut::interferometry
