// The mass matrix M = F, the Fisher (Gauss–Newton) matrix of the posterior at a point.
#pragma once

#include "metric/metric.hpp"
#include "target/target.hpp"

namespace cobnut {

struct GaussNewtonMass {
  MetricRef metric;
  /// The ratio of the extreme eigenvalues of the scaled matrix; NaN if it is diagonal.
  double condition = 0;
};

/// With no form given, it is dense when that is cheap, and low-rank otherwise. Refuses a singular F,
/// naming the coordinates that nothing constrains.
GaussNewtonMass gauss_newton_mass(Target& target, const Vector& position, std::optional<MassForm> form = {});

/// The same for any dense matrix of curvatures.
GaussNewtonMass mass_from_curvature(const Target& target, const Matrix& curvature);

/// The same from a diagonal D, and the eigenpairs in which D^−½ F D^−½ differs from the identity.
GaussNewtonMass mass_from_directions(const Target& target, const Vector& scale, Spectrum spectrum);

/// The known cases in which F describes the posterior badly.
std::vector<Warning> curvature_warnings(Target& target, const Vector& position);

}  // namespace cobnut
