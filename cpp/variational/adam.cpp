// Compiled for speed.
#include "variational/adam.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "math/error.hpp"
#include "math/matrix.hpp"

namespace cobnut::variational {
namespace {

constexpr double kMomentumShare = 0.1;
constexpr double kSquaresShare = 0.01;
/// Adam's ε. Gradients are in units of the posterior's widths, and vanish as the guide becomes exact.
/// With a tiny ε their remains would be blown up into full steps.
constexpr double kQuiet = 0.01;
/// A smaller gradient is the rounding error of a guide that is already exact.
constexpr double kExact = 1e-5;
/// One particle far up a steep wall would otherwise stall learning for hundreds of steps.
constexpr double kMostTypicalNorms = 5;

}  // namespace

Adam::Adam(std::vector<double> rates)
    : rates_(std::move(rates)), gradient_(rates_.size()), momentum_(rates_.size()), squares_(rates_.size()) {}

void Adam::step(std::span<double> parameters, double learning_rate) {
  const int size = length(gradient_);
  const double norm = std::sqrt(matrix::dot(gradient_.data(), gradient_.data(), size));
  if (!std::isfinite(norm) || norm < kExact) {
    std::ranges::fill(gradient_, 0);
    return;
  }
  const double allowed = ++steps_ == 1 ? norm : std::min(norm, kMostTypicalNorms * typical_norm_ + kQuiet);
  const double clip = allowed / norm;
  typical_norm_ += std::max(0.05, 1.0 / steps_) * (allowed - typical_norm_);
  // After a poor start the gradient shrinks by orders of magnitude, and its old size must be forgotten quickly.
  const bool stale = remembered_square_ > 9 * typical_norm_ * typical_norm_;
  const double share = std::max(stale ? kMomentumShare : kSquaresShare, 1.0 / steps_);
  remembered_square_ += share * (allowed * allowed - remembered_square_);
  for (int i = 0; i < size; ++i) {
    const double slope = clip * std::exchange(gradient_[i], 0);
    momentum_[i] += kMomentumShare * (slope - momentum_[i]);
    squares_[i] += share * (slope * slope - squares_[i]);
    parameters[i] += learning_rate * rates_[i] * momentum_[i] / (std::sqrt(squares_[i]) + kQuiet);
  }
}

}  // namespace cobnut::variational
