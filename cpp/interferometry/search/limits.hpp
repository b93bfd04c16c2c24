// The faintest companion that the data would reveal, at each position.
#pragma once

#include "interferometry/search/search.hpp"

namespace cobnut::interferometry {

enum class LimitMethod : std::uint8_t {
  kAbsil,      ///< A binary of that flux fits worse than the star by `sigma` (Absil et al. 2011).
  kInjection,  ///< Added to the data, it makes the star fit worse than the binary by `sigma` (Gallenne et al. 2015).
  kRuffio,     ///< The quantile of the flux's posterior, which is a Gaussian cut at 0 (Ruffio et al. 2018).
};

/// The quantiles of the limits in each annulus.
struct LimitCurve {
  std::vector<double> separation, q16, median, q84;
};

class ContrastLimits {
 public:
  /// A companion that a finished search has detected stays in the model, and the limits are for another.
  ContrastLimits(BinarySearch& search, LimitMethod method, double sigma, bool systematics);

  /// False once the map is complete.
  bool step();
  [[nodiscard]] double progress() const;
  /// Flux ratios, at most 1, for each pixel of the field's grid; NaN outside it.
  [[nodiscard]] const std::vector<double>& map() const { return map_; }
  [[nodiscard]] LimitCurve curve() const;

 private:
  [[nodiscard]] double limit_for(const Response& response) const;
  void correct_next();

  BinaryFitter& fitter_;
  LimitMethod method_;
  double sigma_;
  Refinement refinement_;
  std::optional<Scan> scan_;
  double worsening_ = 0;  ///< The rise in χ² that is significant.
  std::vector<double> map_;
  int next_ = 0;
};

}  // namespace cobnut::interferometry
