// How often noise alone gives as good a companion somewhere in the field.
//
// Under the single star, the signed root of the gain in χ² is a smooth random field. The chance that
// it passes a high level is the expected Euler characteristic of the set on which it does (Adler &
// Taylor 2007), which needs only the field's area and perimeter in units of its own correlation
// length. Since the variances are fitted, the densities are those of a t field (Worsley 1994).
#pragma once

#include "interferometry/search/scan.hpp"

namespace cobnut::interferometry {

struct Significance {
  double p_value;
  double sigma;  ///< The Gaussian deviate with that two-sided probability.
};

class FieldGeometry {
 public:
  /// The variances are the binary's, since a real companion would add to those of the star.
  FieldGeometry(BinaryFitter& fitter, const Solution& star, const Solution& binary);

  /// Measures the correlation length at one more position; false once there are enough.
  bool step();
  /// In mas².
  [[nodiscard]] double area() const { return area_; }
  /// What gains must be divided by, if the data that say most about a companion scatter more than the
  /// others do, or share errors that the variances miss. For the first it is the sandwich estimate of the score's
  /// variance (White 1980); for the second, the variance that the score really has over the rest of the field.
  [[nodiscard]] double overdispersion() const;
  [[nodiscard]] Significance significance(double gain) const;

 private:
  /// The covariance of the field's gradient: east², east × north, north².
  std::array<double, 3> roughness(Offset at);
  void measure_leftovers();
  [[nodiscard]] Offset in_box(int point, int points) const;
  [[nodiscard]] Offset on_edge(double turns) const;
  [[nodiscard]] double degrees_of_freedom() const;

  BinaryFitter& fitter_;
  MatchedFilter filter_;
  PerBlock variances_;
  Vector scatter_;  ///< The binary's residuals, in units of their fitted errors.
  double weighted_scatter_ = 0;
  double leftover_squares_ = 0;  ///< Of the filter's output over its error, with the companion taken out.
  int leftovers_ = 0;
  PerBlock shares_{};  ///< Of the information on a companion's flux.
  Visibilities fringes_;
  int done_ = 0;
  double area_ = 0, scaled_area_ = 0, scaled_perimeter_ = 0;
};

}  // namespace cobnut::interferometry
