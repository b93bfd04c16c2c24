// A mass matrix can stretch a coordinate, but cannot suit both of its tails at once. The logarithm of a scale near
// zero, for one, has a long tail to the left and a wall to the right: chains crawl along the first and diverge at the
// second. So the sampler may work in z, where x = z + λ (√(w² + (z − c)²) − w). The slope goes from 1 − λ on the left
// to 1 + λ on the right, and is 1 at c, so a mass matrix in z also serves in x.
#pragma once

#include <vector>

#include "metric/estimate.hpp"
#include "target/target.hpp"

namespace cobnut {

struct Skew {
  int coordinate = 0;
  double centre = 0;
  double width = 1;
  double strength = 0;  ///< λ, between −1 and 1.

  struct Image {
    double x;
    double slope;           ///< dx/dz.
    double log_slope_rate;  ///< d/dz ln dx/dz.

    /// The gradient in z, with the Jacobian, from that in x.
    [[nodiscard]] double pull(double gradient) const { return gradient * slope + log_slope_rate; }
  };
  [[nodiscard]] Image image_of(double z) const;
  [[nodiscard]] double z_of(double x) const;
  /// Takes a position and its gradient from x to z.
  void straighten(double& position, double& gradient) const;
};
using Skews = std::vector<Skew>;

/// The skews that clearly lower the Fisher divergence of some draws from the Gaussian that `metric` describes.
/// A Gaussian posterior gets none, whatever the sampling noise, and nor does a narrow ridge that they would bend.
Skews estimate_skews(const Metric& metric, const Scatter& draws);

/// A density over x as one over z.
class SkewedDensity final : public Density {
 public:
  explicit SkewedDensity(Density& density) : density_(density), x_(density.dimension()) {}

  void set_skews(Skews skews);
  [[nodiscard]] const Skews& skews() const { return skews_; }
  [[nodiscard]] int dimension() const override { return length(x_); }
  double log_density(const double* position, double* gradient) override;

  /// x; valid until the next call.
  std::span<const double> unskew(std::span<const double> position);
  /// Takes a gradient at the position that was last unskewed from z to x.
  void unskew_gradient(std::span<double> gradient) const;
  /// ln |dx/dz| at that position.
  [[nodiscard]] double log_jacobian() const;

 private:
  Density& density_;
  Skews skews_;
  std::vector<Skew::Image> images_;
  std::vector<double> x_;
};

}  // namespace cobnut
