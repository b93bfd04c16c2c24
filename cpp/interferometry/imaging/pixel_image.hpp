#pragma once

#include "interferometry/imaging/quadrants.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

inline constexpr int kLargestImage = 1024;

/// Point-like pixels with brightness softmax(logBrightness) on their support. Row 0 is North and
/// column 0 is East, before the image is turned by `rotation`.
class PixelImage {
 public:
  explicit PixelImage(const Parameters& parameters);

  [[nodiscard]] int side() const { return side_; }
  [[nodiscard]] double pixel_scale() const { return pixel_scale_; }
  [[nodiscard]] const Expr& rotation() const { return rotation_; }
  /// 1 or 0 for each pixel.
  [[nodiscard]] const Expr& support() const { return support_; }
  /// It sums to 1.
  [[nodiscard]] Expr brightness() const;
  /// About its own centre, and smeared pixel by pixel; `drift` is as in `smeared`.
  [[nodiscard]] Complex visibility(const Sampling& sampling, const Expr& drift) const;

 private:
  int side_;
  double pixel_scale_;
  Expr rotation_;
  Expr support_;
  Quadrants light_;  ///< Not yet normalised; overlapping entries hold their share.
  Expr total_;
};

/// The offset in mas of row or column `index` towards North or East.
inline double pixel_offset(int index, int side, double pixel_scale) { return ((side - 1) / 2.0 - index) * pixel_scale; }

/// The standard deviation of each cosine mode of a GaussianField. The spectrum is (1 + ℓ² ∇²)^−order on the pixel grid,
/// without the constant mode, scaled so that the variance averaged over pixels is σ².
Expr mode_amplitudes(const Parameters& field, int side, double pixel_scale);

/// From `{ latent, from, to }`, the latents that give the same log brightness in the GaussianField `to`, which has
/// another sigma and length, and as many pixels or more across the same field.
Value carry_latent(const Value& arguments);

/// The statement kind "image": records an image's brightness, and adds its regularisers as log priors.
void add_image(Builder& builder, const Value& statement);

}  // namespace cobnut::interferometry
