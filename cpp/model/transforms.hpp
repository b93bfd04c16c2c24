// Supports, and the maps onto them from all of real space.
#pragma once

#include <cstdint>
#include <functional>

#include "graph/graph.hpp"

namespace cobnut {

/// A coordinate in which a prior is uniform, such as ln x for a log-uniform one. It increases with x.
struct FlatCoordinate {
  Expr (*to_flat)(const Expr& x);
  Expr (*from_flat)(const Expr& u);
  Expr (*log_slope)(const Expr& x);  ///< ln dx/du.
};

struct Support {
  enum class Kind : std::uint8_t { kInterval, kIntegers, kAngle, kSimplex, kCorrelationFactor };
  Kind kind = Kind::kInterval;
  Expr lower;  ///< Null or infinite where there is no bound. For an angle, where it wraps.
  Expr upper;
  bool open = false;  ///< Whether an observation on a bound is impossible.
  bool ordered = false;
  const FlatCoordinate* flat = nullptr;
  double ring_width = 0;  ///< Of an angle's vector.
};

/// 1 where x is in the support, for each item of the batch.
Expr inside(const Support& support, const Expr& x);
/// The rule in words, with the bounds of entry `index` of `shape` where they are known.
std::string describe(const Support& support, const Shape& shape, int index);

struct Constrained {
  Expr value;
  Expr log_jacobian;
  /// An angle's vector has a radius too, which this residual keeps near 1.
  Expr ring_residual;
};

/// The shape of the unconstrained coordinates of a value of this shape.
Shape coordinate_shape(const Support& support, const Shape& shape);
Constrained constrain(const Support& support, const Expr& coordinates, const Shape& shape);
/// NaN outside the support.
Expr unconstrain(const Support& support, const Expr& x);

}  // namespace cobnut
