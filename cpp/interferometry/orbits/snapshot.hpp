// What the charts have in common: an orbit at one time.
#pragma once

#include "interferometry/orbits/chart.hpp"
#include "model/transforms.hpp"

namespace cobnut::interferometry {

struct Snapshot {
  Expr period;
  Expr radius;  ///< The eccentricity before it is softened.
  Expr anomaly, latitude, inc, log_separation, position_angle;
  /// Of those members that the chart holds.
  Expr log_jacobian;
  Expr ring_residual;
};

/// ln(separation/a), and the position angle less Ω.
Expr log_projection(const Expr& e, const Snapshot& s);
Expr angle_from_node(const Snapshot& s);

Snapshot from_state(const Chart& chart, const Exprs& z);
Exprs to_state(const Chart& chart, const Snapshot& s);
Snapshot from_arc(const Chart& chart, const Exprs& z);
Exprs to_arc(const Chart& chart, const Snapshot& s);

/// A map of the line onto an interval, which is the identity but for a few `width`s at each end.
struct SoftLimits {
  double low, high, width;

  [[nodiscard]] Constrained apply(const Expr& x) const;
  [[nodiscard]] Expr undo(const Expr& y) const;
};

Expr length_of(const Expr& x, const Expr& y);
Expr inverse_tanh(const Expr& x);
Expr log_sech_squared(const Expr& x);

}  // namespace cobnut::interferometry
