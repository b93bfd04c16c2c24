#pragma once

#include <span>
#include <vector>

namespace cobnut::variational {

/// Gradient ascent by Adam (Kingma & Ba 2015), with a limit on the gradient's norm.
class Adam {
 public:
  /// Each parameter's step is multiplied by its rate.
  explicit Adam(std::vector<double> rates);

  /// Where the gradient is added up; a step clears it.
  std::span<double> gradient() { return gradient_; }
  /// A gradient that is not finite is dropped.
  void step(std::span<double> parameters, double learning_rate);

 private:
  std::vector<double> rates_, gradient_, momentum_, squares_;
  double typical_norm_ = 0;
  double remembered_square_ = 0;  ///< The sum of `squares_`.
  int steps_ = 0;
};

}  // namespace cobnut::variational
