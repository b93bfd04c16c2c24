// Mass matrices from draws x and their gradients g, by minimising the Fisher divergence: the inverse
// mass S solves S Cov(g) S = Cov(x) (Seyboldt, Carlson & Carpenter, arXiv:2603.18845). On a Gaussian
// target that is exact as soon as the draws span the space.
#pragma once

#include "metric/metric.hpp"

namespace cobnut {

/// Draws and gradients as columns, each row centred on its mean.
struct Scatter {
  Matrix positions;
  Matrix gradients;
  Vector mean_position;
  Vector mean_gradient;
};

/// From draws and gradients as they were made.
Scatter centred(Matrix positions, Matrix gradients);

/// The first guess, from one gradient.
MetricRef metric_from_gradient(const Vector& gradient);

/// Null if the draws do not determine one, as when a chain has not moved.
/// A dense estimate, scaled by the diagonal one, is raised to the power `temper`, so that 0 gives the diagonal.
MetricRef estimate_metric(MassForm form, const Scatter& scatter, double temper = 1);

/// How badly a metric suits the draws, whatever its overall scale: 1 for a Gaussian that it whitens.
double mismatch(const Metric& metric, const Scatter& scatter);

/// The secant of the angle between draws and gradients. Under the draws' own dense metric it is 1 for any Gaussian,
/// whatever the sampling noise, and it grows as the posterior bends.
double nonlinearity(const Metric& metric, const Scatter& scatter);

}  // namespace cobnut
