// Coordinates for an orbit's elements in which its posterior is nearly Gaussian. They have no edges, stay regular
// for circular and face-on orbits, and include the position on the sky, which is what data measure best.
//
// Every chart describes the orbit at one time, through its eccentric anomaly E and its argument of latitude u.
// "elements": the points e (cos E, sin E) and i (cos u, sin u) of two disks, each stretched to fill the plane;
//   the log of the separation; and the position angle as a point near a ring. The period is not part of it.
// "state": position, velocity and mass (Ferrer-Chávez, Wang & Blunt 2021), which suits a short arc, with the
//   parts along the line of sight scaled so that every point is a bound orbit.
// "arc": position and velocity on the sky, and the first three coefficients of Lagrange's f and g series, in which
//   part of an orbit is linear to fourth order in time. The sky does not show which node recedes, so that is given,
//   or is chosen by one more point, which stays near the node's direction. It has a pole at face-on orbits.
//
// A prior that is uniform in e has the density 1/e on its disk. Sampling in √e removes that pole, but bends the
// likelihood, which is linear in e. So the radius r has e ∝ r²/√(r² + s²): √e within s of the centre, and e beyond.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/graph.hpp"

namespace cobnut::interferometry {

/// In days, mas and radians. Those on the sky are null in a spectroscopic orbit.
struct Elements {
  Expr period, ecc, a, inc, omega, node, mean_anomaly;
};

struct Chart {
  enum class Kind : std::uint8_t { kElements, kState, kArc };
  Kind kind = Kind::kElements;
  bool is_eccentric = true;  ///< Or else e and ω are 0.
  bool is_on_sky = true;     ///< Or else u is a point near the ring.
  /// The inclinations' disk is centred on i = 180° instead of 0.
  bool is_retrograde = false;
  /// The s above. With 0 the pole is left out of the density, which suits a search for the data's own peaks.
  double softening = 0;
  double ring_width = 0;
  /// The days from the time of the sky position to that of E and u, which suit a time when the phase is well known.
  double lead = 0;
  double most_ecc = 1;
  /// The limits of ln a, which the chart approaches but never crosses.
  double least_log_a = 0;
  double most_log_a = 0;
  /// The units of the state and of the arc, in mas and days.
  double length = 1;
  double time = 1;
  /// For the arc: Ω is within a quarter turn of this. Without it, there are two more coordinates.
  std::optional<double> node;

  [[nodiscard]] int dimension() const;
};

struct ChartPoint {
  Elements elements;
  Expr position_angle;
  /// ln |∂ elements/∂ coordinates|, with angles in radians.
  Expr log_jacobian;
  /// Holds the coordinates that no element depends on; null if there are none.
  Expr ring_residual;
  /// The curvature of the prior's softened pole.
  Exprs rows;
};

/// `period` is null unless the chart is that of the elements.
ChartPoint point_at(const Chart& chart, const Exprs& coordinates, const Expr& period);
Exprs coordinates_of(const Chart& chart, const Elements& elements);

}  // namespace cobnut::interferometry
