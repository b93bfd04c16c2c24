#include "target/function_target.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut {

FunctionTarget::FunctionTarget(Sites sites, Function function, bool has_gradient)
    : sites_(std::move(sites)),
      function_(std::move(function)),
      has_gradient_(has_gradient),
      dimension_(total_size(sites_)) {
  for (Site& site : sites_) site.coordinates = count(site.shape);
}

std::pair<double, double> FunctionTarget::slopes(std::span<double> position, int coordinate, double centre,
                                                 double step) {
  const double x = position[coordinate];
  const auto slope = [&](double moved) {
    position[coordinate] = moved;
    return (function_(position.data(), nullptr) - centre) / (moved - x);
  };
  const std::pair result{slope(x - step), slope(x + step)};
  position[coordinate] = x;
  return result;
}

double FunctionTarget::log_density(const double* position, double* gradient) {
  if (has_gradient_) return function_(position, gradient);
  constexpr double kCubeRootEpsilon = 6e-6;
  const double centre = function_(position, nullptr);
  scratch_.assign(position, position + dimension_);
  for (int i = 0; i < dimension_ && std::isfinite(centre); ++i) {
    // The floor suits parameters of order 1; a small one near a bound at 0 needs a step of its own size.
    auto slope = slopes(scratch_, i, centre, kCubeRootEpsilon * std::max(std::abs(position[i]), 1e-2));
    if (!std::isfinite(slope.first + slope.second))
      slope = slopes(scratch_, i, centre, kCubeRootEpsilon * std::abs(position[i]));
    gradient[i] = (slope.first + slope.second) / 2;
  }
  return centre;
}

void FunctionTarget::unconstrain(const Values& values, std::span<double> position) {
  auto next = position.begin();
  for (const Site& site : sites_) {
    if (const auto given = values.find(site.name); given != values.end()) std::ranges::copy(given->second, next);
    next += site.coordinates;
  }
}

// A gradient is refused only if it lies well outside the two one-sided slopes at every step tried,
// so that kinks, walls and unusual scales pass.
void FunctionTarget::verify_gradient(std::span<const double> position) {
  constexpr int kMostChecked = 32;
  if (!has_gradient_) return;
  std::vector<double> point(position.begin(), position.end());
  std::vector<double> gradient(dimension_);
  const double centre = function_(point.data(), gradient.data());
  for (int i = 0; i < dimension_; i += 1 + dimension_ / kMostChecked) {
    double measured = 0;
    const auto agrees = [&](double relative_step) {
      const double step = relative_step * std::max(std::abs(point[i]), 1.0);
      const auto [back, forth] = slopes(point, i, centre, step);
      measured = (back + forth) / 2;
      const double tolerance =
          std::abs(forth - back) + 0.01 * std::abs(measured) + 1e-14 * (std::abs(centre) + 1) / step;
      return !(std::abs(gradient[i] - measured) > tolerance);
    };
    if (!agrees(1e-3) && !agrees(1e-7) && !agrees(1e-5)) {
      refuse("the model's gradient for '", coordinate_name(i), "' is ", gradient[i],
             " at the starting point, but its log density has slope ", rounded(measured), " there");
    }
  }
}

}  // namespace cobnut
