// The part of the sky that is searched, in mas, and the grid that covers it.
#pragma once

#include "interferometry/data/observations.hpp"

namespace cobnut::interferometry {

/// East, then North.
using Offset = std::array<double, 2>;

/// What lies both within `radius` of the star and in the box from `low` to `high`.
struct Field {
  double radius;
  Offset low, high;
  double fringe;  ///< The finest in the data, λ/B.

  /// By default the radius is where smearing erases the finest fringe, but no more than 40 such
  /// fringes, nor half the distance at which the data repeat themselves.
  Field(const Observations& data, double given_radius, Offset given_low, Offset given_high);

  [[nodiscard]] bool contains(Offset at) const;
  /// Moved into the field, if it is outside.
  [[nodiscard]] Offset clamped(Offset at) const;

  // A square grid about the star, with four pixels to the finest fringe. Row 0 is North, and column 0 is East.
  [[nodiscard]] int side() const;
  [[nodiscard]] int pixels() const { return side() * side(); }
  [[nodiscard]] double pixel_scale() const;
  [[nodiscard]] Offset position(int pixel) const;
};

}  // namespace cobnut::interferometry
