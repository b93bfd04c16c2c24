#pragma once

#include "math/random.hpp"
#include "metric/metric.hpp"
#include "optimize/optimizer.hpp"

namespace cobnut {

/// A Gaussian in the sampler's coordinates, at the mode of their density.
struct Laplace {
  Vector mode;
  MetricRef metric;  ///< Its mass matrix is the Gaussian's precision.
  double log_density = 0;
  std::vector<Warning> warnings;

  [[nodiscard]] Vector draw(Random& random) const;
  [[nodiscard]] double log_evidence() const;
};

/// From a finished `mode_search`. The precision is F if every term has rows, and the Hessian otherwise.
Laplace laplace_at(Target& target, const Optimizer& search, std::optional<MassForm> form = {});

/// Minus the Hessian of the log density, by central differences of its gradient.
Matrix numerical_curvature(Density& density, const Vector& position);

/// The covariance of the free sites' own values, by the delta method.
Matrix parameter_covariance(Target& target, const Laplace& laplace);

/// A warning if the search did not converge, and those of `curvature_warnings`.
std::vector<Warning> mode_warnings(Target& target, const Optimizer& search);

}  // namespace cobnut
