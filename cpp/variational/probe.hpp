// The shape of a density around a point, from its gradient alone, for models with no curvature rows.
// Each step takes two gradients.
#pragma once

#include "math/random.hpp"
#include "metric/metric.hpp"
#include "target/target.hpp"

namespace cobnut::variational {

/// Finds each coordinate's width given the others. It repeats w ← √(sd x / sd g) over draws x of width w
/// and their gradients g, which needs no second derivative, and so copes with kinks and flat tops.
class WidthProbe {
 public:
  WidthProbe(Density& density, Vector centre, double width, Random random);
  bool step();
  [[nodiscard]] const Vector& widths() const { return widths_; }

 private:
  Density& density_;
  Vector centre_, widths_, squares_;
  Random random_;
  int pairs_ = 0;
  int finite_ = 0;
};

/// Finds minus the Hessian, H, by differences of the gradient: in full, or as a diagonal D plus a few
/// directions. For that it alternates subspace iteration on D^−½ H D^−½ with a new estimate of D from
/// what lies outside the subspace, as in principal-axis factor analysis.
class HessianProbe {
 public:
  HessianProbe(Target& target, Vector centre, Vector widths, bool dense, Random random);
  bool step();
  /// Refuses a Hessian that is not positive definite.
  [[nodiscard]] MetricRef metric() const;

 private:
  /// D^−½ H D^−½ times a vector whose entries are at most about 1.
  Vector times(const Vector& direction);
  /// False if no more are needed.
  bool begin_round();

  Target& target_;
  Vector centre_;
  Vector widths_;  ///< D^−½.
  bool dense_;
  Random random_;
  Matrix basis_, images_;
  Matrix projected_;  ///< The lower triangle of basisᵀ images.
  Vector probe_squares_, image_squares_;
  /// From then on the iteration subtracts I, so that it also finds directions of low curvature.
  bool diagonal_is_near_ = false;
  int column_ = 0;
  int round_ = 0;
};

}  // namespace cobnut::variational
