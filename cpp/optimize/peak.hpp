// What is needed to tell the modes of a posterior apart, and to weigh one that is far from Gaussian.
#pragma once

#include "optimize/laplace.hpp"

namespace cobnut {

/// A Laplace approximation in the free sites' own values, in which draws are stored.
struct Peak {
  Vector centre;
  Vector periods;  ///< Infinite except for angles.
  Matrix covariance;

  /// The squared Mahalanobis distance of each of some points, which are end to end.
  [[nodiscard]] std::vector<double> squared_distances(std::span<const double> points) const;
};

Peak peak_of(Target& target, const Laplace& laplace);

/// ln Z of the region that some posterior draws cover, by the optimal bridge (Meng & Wong 1996)
/// between half of them and a Gaussian that is fitted to the other half. Unlike importance
/// sampling, it needs only that the two overlap.
class BridgeSampler {
 public:
  /// `draws` has the values of every site, one draw after another.
  BridgeSampler(Target& target, std::span<const double> draws, Random random);

  /// Evaluates one draw of each kind; false once there are no more.
  bool step();
  [[nodiscard]] double progress() const;
  /// NaN if the draws span no volume.
  [[nodiscard]] double log_evidence() const;

 private:
  /// The first of an angle's two coordinates, and the mean of its draws in radians.
  struct Angle {
    int coordinate;
    double mean;
  };

  void to_polar(Matrix& positions);
  double log_density(const Vector& position);
  double log_ratio(const Vector& point);

  Target& target_;
  Random random_;
  std::vector<Angle> angles_;
  double log_rings_ = 0;
  Matrix held_out_;
  Vector centre_;
  std::optional<Cholesky> factor_;
  /// ln (posterior / Gaussian) at the draws of each.
  std::vector<double> at_posterior_, at_gaussian_;
};

}  // namespace cobnut
