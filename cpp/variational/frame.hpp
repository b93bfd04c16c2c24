// The last map of every guide, z = centre + A y, where A Aᵀ is the starting covariance. The layers
// before it therefore learn in units of the posterior's widths, whatever the model's own units.
#pragma once

#include "metric/metric.hpp"
#include "variational/row.hpp"

namespace cobnut::variational {

/// A is a Cholesky factor, or D^½ (I + U (diag(κ) − I) Uᵀ) for a diagonal or low-rank covariance.
/// Only the stretches κ are learnt: their parameters are the logarithms of factors on them.
/// The members do as those of `Layer`.
class Frame {
 public:
  Frame(Vector centre, MetricRef metric);

  [[nodiscard]] int dimension() const { return static_cast<int>(centre_.size()); }
  [[nodiscard]] int size() const { return static_cast<int>(stretches_.size()); }
  void use(const double* parameters);

  void forward(Rows& y, Row& log_density);
  void inverse(Rows& z, Row& log_density);
  /// Multiplies by Aᵀ, which carries a gradient in z to one in y.
  void pull_back(Rows& adjoint);
  /// Adds the parameters' gradient, from an adjoint of y at the particles of the last `forward`.
  void add_gradient(const Rows& adjoint, double* gradient) const;

 private:
  [[nodiscard]] Row project(int direction, const Rows& x) const;
  /// Multiplies by I + U (diag(κ)^±1 − I) Uᵀ, and leaves Uᵀx in `along`.
  void stretch(Rows& x, Rows& along, bool inverted) const;

  Vector centre_;
  MetricRef metric_;
  Matrix upper_;  ///< Lᵀ if the covariance is dense, and otherwise empty.
  std::vector<double> widths_, stretches_;
  Rows along_, scratch_;
  double starting_log_determinant_;
  double log_determinant_ = 0;
};

}  // namespace cobnut::variational
