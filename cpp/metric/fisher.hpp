#pragma once

#include "math/eigen.hpp"
#include "target/target.hpp"

namespace cobnut {

/// F = JᵀJ + diag(P) as a matrix that is never stored unless it is asked for.
class Fisher {
 public:
  Fisher(Target& target, Objective which) : curvature_(target.curvature(which)), dimension_(target.dimension()) {}

  void move_to(const Vector& position);

  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] int rows() const { return curvature_->rows(); }
  [[nodiscard]] const Vector& prior() const { return prior_; }
  /// Jv, Jᵀw and Fv.
  Vector forward(const Vector& direction) { return vector_of(curvature_->times(span_of(direction))); }
  Vector backward(const Vector& weights) { return vector_of(curvature_->transposed_times(span_of(weights))); }
  Vector times(const Vector& direction);

  Matrix dense();
  Vector diagonal();
  /// diag F to about 25%, from a few random rows.
  Vector rough_diagonal();
  /// diag F where the prior adds next to nothing to it, and P elsewhere. If there are few rows, F
  /// scaled by this is the identity plus a matrix of low rank.
  Vector prior_scale();

 private:
  std::unique_ptr<Curvature> curvature_;
  int dimension_;
  Vector prior_;
};

}  // namespace cobnut
