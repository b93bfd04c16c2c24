// Compiled for speed.
#include "metric/skew.hpp"

#include <algorithm>
#include <cmath>

#include "math/matrix.hpp"

namespace cobnut {
namespace {

/// Each costs a pass over all the draws, and the product of their slopes must not underflow.
constexpr int kMostSkews = 32;

/// With inverse mass S, the divergence is the mean of |g + S⁻¹x|² in the norm of S. This gives its change when
/// one coordinate's draws and gradients change, and the others stay.
class AxisDivergence {
 public:
  AxisDivergence(const Metric& metric, const Scatter& draws, int coordinate)
      : count_(static_cast<int>(draws.positions.cols())),
        mean_position_(draws.mean_position[coordinate]),
        mean_gradient_(draws.mean_gradient[coordinate]),
        terms_(count_) {
    const int n = metric.dimension();
    Vector unit = Vector::Zero(n);
    unit[coordinate] = 1;
    Vector of_covariance(n);
    metric.velocity(unit.data(), of_covariance.data());
    Vector of_precision = metric.whiten(unit);
    metric.colour(of_precision.data());
    covariance_ = of_covariance[coordinate];
    precision_ = of_precision[coordinate];
    for (int j = 0; j < count_; ++j) {
      Term& term = terms_[j];
      term.x = draws.positions(coordinate, j);
      term.g = draws.gradients(coordinate, j);
      term.misfit = term.g + matrix::dot(of_precision.data(), &draws.positions(0, j), n);
      term.weighted_misfit = term.x + matrix::dot(of_covariance.data(), &draws.gradients(0, j), n);
      x_squares_ += term.x * term.x;
      g_squares_ += term.g * term.g;
    }
  }

  [[nodiscard]] double spread() const { return std::sqrt(x_squares_ / count_); }

  /// The mean change, and its standard error.
  std::pair<double, double> change(const Skew& skew) {
    double z_mean = 0;
    double h_mean = 0;
    for (Term& term : terms_) {
      term.z = term.x + mean_position_;
      term.h = term.g + mean_gradient_;
      skew.straighten(term.z, term.h);
      z_mean += term.z / count_;
      h_mean += term.h / count_;
    }
    double z_squares = 0;
    double h_squares = 0;
    for (const Term& term : terms_) {
      z_squares += (term.z - z_mean) * (term.z - z_mean);
      h_squares += (term.h - h_mean) * (term.h - h_mean);
    }
    // The metric that is estimated next will take up any change of scale.
    const double scale = std::sqrt(std::sqrt(x_squares_ / z_squares * h_squares / g_squares_));
    double total = 0;
    double squares = 0;
    for (const Term& term : terms_) {
      const double dx = (term.z - z_mean) * scale - term.x;
      const double dg = (term.h - h_mean) / scale - term.g;
      const double each =
          dg * (2 * term.weighted_misfit + covariance_ * dg + 2 * dx) + dx * (2 * term.misfit + precision_ * dx);
      total += each;
      squares += each * each;
    }
    return {total / count_, std::sqrt(squares - total * total / count_) / count_};
  }

 private:
  /// One draw: x and g as they were, z and h under a skew, and this coordinate of g + S⁻¹x and of Sg + x.
  struct Term {
    double x, g, z, h, misfit, weighted_misfit;
  };

  int count_;
  double mean_position_, mean_gradient_;
  std::vector<Term> terms_;
  double covariance_ = 0, precision_ = 0, x_squares_ = 0, g_squares_ = 0;
};

/// For each coordinate, a measure of asymmetry that is positive if its long tail is to the right. By Stein's
/// identity E[x²g] = 0 about the mean, and for a Gaussian x² (g + x/σ²) vanishes draw by draw.
std::vector<double> asymmetries(const Scatter& draws) {
  const int n = static_cast<int>(draws.positions.rows());
  std::vector<std::array<double, 4>> sums(n);
  for (int j = 0; j < draws.positions.cols(); ++j) {
    for (int i = 0; i < n; ++i) {
      const double x = draws.positions(i, j);
      const double g = draws.gradients(i, j);
      sums[i] = {sums[i][0] + x * x, sums[i][1] + x * x * x, sums[i][2] + x * g, sums[i][3] + x * x * g};
    }
  }
  std::vector<double> result;
  for (const auto& [xx, xxx, xg, xxg] : sums) {
    const double asymmetry = (xxx / xx - xxg / xg) / std::sqrt(xx / static_cast<double>(draws.positions.cols()));
    result.push_back(std::isfinite(asymmetry) ? asymmetry : 0);
  }
  return result;
}

}  // namespace

Skew::Image Skew::image_of(double z) const {
  const double offset = z - centre;
  const double root = std::sqrt(width * width + offset * offset);
  const double scaled_slope = root + strength * offset;
  const double inverse = 1 / (root * scaled_slope);
  const double inverse_root = inverse * scaled_slope;
  return {.x = z + strength * (root - width),
          .slope = scaled_slope * inverse_root,
          .log_slope_rate = strength * (width * inverse_root) * (width * inverse)};
}

double Skew::z_of(double x) const {
  const double y = x - centre + strength * width;
  const double left = 1 - strength * strength;
  return centre + (y - strength * std::sqrt(y * y + left * width * width)) / left;
}

void Skew::straighten(double& position, double& gradient) const {
  position = z_of(position);
  gradient = image_of(position).pull(gradient);
}

[[clang::minsize]] Skews estimate_skews(const Metric& metric, const Scatter& draws) {
  constexpr double kStep = 0.15;
  constexpr double kStrongest = 0.8;
  constexpr double kWidth = 1.5;  // In standard deviations. A sharper turn causes divergences of its own.
  constexpr double kLeastAsymmetry = 0.1;
  constexpr double kLeastGain = 0.02;
  std::vector<double> asymmetry = asymmetries(draws);
  Skews skews;
  for (int tried = 0; tried < kMostSkews; ++tried) {
    const auto most = std::ranges::max_element(asymmetry, {}, [](double a) { return std::abs(a); });
    if (std::abs(*most) < kLeastAsymmetry) break;
    const int coordinate = static_cast<int>(most - asymmetry.begin());
    const double step = std::copysign(kStep, std::exchange(*most, 0));
    AxisDivergence divergence(metric, draws, coordinate);
    Skew skew{
        .coordinate = coordinate, .centre = draws.mean_position[coordinate], .width = kWidth * divergence.spread()};
    double lowest = 0;
    bool is_clear = false;
    while (std::abs(skew.strength + step) < kStrongest) {
      Skew next = skew;
      next.strength += step;
      const auto [change, error] = divergence.change(next);
      if (!(change < lowest)) break;
      is_clear |= change < -2 * error;
      lowest = change;
      skew = next;
    }
    if (is_clear && lowest < -kLeastGain) skews.push_back(skew);
  }
  return skews;
}

void SkewedDensity::set_skews(Skews skews) {
  skews_ = std::move(skews);
  images_.resize(skews_.size());
}

std::span<const double> SkewedDensity::unskew(std::span<const double> position) {
  if (skews_.empty()) return position;
  // A plain loop: at a model's usual size, a call to memcpy costs more than the copy.
  for (int i = 0; i < length(position); ++i) x_[i] = position[i];
  for (int k = 0; k < length(skews_); ++k) {
    images_[k] = skews_[k].image_of(position[skews_[k].coordinate]);
    x_[skews_[k].coordinate] = images_[k].x;
  }
  return x_;
}

void SkewedDensity::unskew_gradient(std::span<double> gradient) const {
  for (int k = 0; k < length(skews_); ++k) {
    double& entry = gradient[skews_[k].coordinate];
    entry = (entry - images_[k].log_slope_rate) / images_[k].slope;
  }
}

double SkewedDensity::log_jacobian() const {
  double product = 1;
  for (const Skew::Image& image : images_) product *= image.slope;
  return images_.empty() ? 0 : std::log(product);
}

double SkewedDensity::log_density(const double* position, double* gradient) {
  if (skews_.empty()) return density_.log_density(position, gradient);
  const double in_x = density_.log_density(unskew({position, x_.size()}).data(), gradient);
  for (int k = 0; k < length(skews_); ++k)
    gradient[skews_[k].coordinate] = images_[k].pull(gradient[skews_[k].coordinate]);
  return in_x + log_jacobian();
}

}  // namespace cobnut
