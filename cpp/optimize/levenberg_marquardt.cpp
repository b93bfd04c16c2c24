// Levenberg–Marquardt with the true gradient and the Fisher matrix, which is Fisher scoring with
// damping and so serves for losses that are not sums of squares. The damping follows Nielsen (1999).
#include <algorithm>
#include <cmath>
#include <utility>

#include "math/constants.hpp"
#include "metric/fisher.hpp"
#include "optimize/optimizer.hpp"

namespace cobnut {
namespace {

constexpr int kMostFormed = 100;
constexpr double kLeastDamping = 1e-13;
constexpr double kMostDamping = 1e14;

class LevenbergMarquardt final : public Optimizer {
 public:
  LevenbergMarquardt(Target& target, const Vector& start, const FitOptions& options)
      : Optimizer(target, start, options, FitMethod::kLevenbergMarquardt, 1000),
        fisher_(target, options.objective),
        is_formed_(start.size() <= kMostFormed),
        damping_(is_formed_ || fisher_.rows() >= start.size() ? 1e-3 : 1e3) {}

 private:
  FitStatus improve() override {
    expand();
    for (double growth = 2; damping_ < kMostDamping; damping_ *= growth, growth *= 2) {
      Vector step = solve(damping_);
      if (!step.allFinite()) continue;
      const bool finished = is_negligible(gain_of(step)) && is_negligible(gain_of(solve(kLeastDamping)));
      step *= std::min(1.0, longest_multiple(step));
      if (try_step(step) || finished) return finished ? FitStatus::kConverged : FitStatus::kRunning;
    }
    damping_ = 1e-3;
    return stuck(gain_of(solve(kLeastDamping)));
  }

  void expand() {
    fisher_.move_to(best().position);
    if (is_formed_) {
      matrix_ = fisher_.dense();
      scale_ = matrix_.diagonal();
    } else {
      scale_ = fisher_.rows() < fisher_.dimension() ? fisher_.prior_scale() : fisher_.rough_diagonal();
    }
    // The map of a bounded coordinate adds about |gradient| to the Hessian, which F leaves out. With
    // it, steps towards a bound are about 1; it vanishes at the optimum (cf. Coleman & Li 1996).
    bend_ = best().gradient.cwiseAbs().cwiseProduct(bounded());
    for (Eigen::Index i = 0; i < scale_.size(); ++i) {
      scale_[i] += bend_[i];
      if (!(scale_[i] > 0)) scale_[i] = 1;
    }
  }

  [[nodiscard]] double gain_of(const Vector& step) const { return -best().gradient.dot(step) / 2; }

  bool try_step(const Vector& step) {
    const double slope = best().gradient.dot(step);
    const double before = best().loss;
    Point trial = evaluate(best().position + step);
    if (!(trial.loss < before)) return false;
    const double expected = -slope - step.dot(times(step) + bend_.cwiseProduct(step)) / 2;
    const double agreement = (before - trial.loss) / expected;
    damping_ = std::max(kLeastDamping, damping_ * std::max(0.1, 1 - std::pow(2 * agreement - 1, 3)));
    // Where F overstates the curvature the slope has hardly changed, and its secant shows how far to go.
    if (const double multiple = slope / (slope - trial.gradient.dot(step)); multiple > 1.5 || multiple < 0) {
      Point further = evaluate(best().position +
                               std::min({multiple < 0 ? kInfinity : multiple, 8.0, longest_multiple(step)}) * step);
      if (further.loss < trial.loss) trial = std::move(further);
    }
    accept(std::move(trial));
    return true;
  }

  Vector times(const Vector& v) { return is_formed_ ? combine_columns(matrix_, v) : fisher_.times(v); }

  /// −(F + bend + damping × scale)⁻¹ gradient, or NaN.
  Vector solve(double damping) {
    const Vector added = bend_ + damping * scale_;
    if (!is_formed_) return conjugate_gradients(added);
    Matrix damped = matrix_;
    damped.diagonal() += added;
    const std::optional<Cholesky> factor = Cholesky::of(damped);
    return factor ? factor->solve(-best().gradient) : Vector::Constant(added.size(), kNaN);
  }

  /// It stops when the quadratic model has nearly stopped falling (Nash & Sofer 1990).
  Vector conjugate_gradients(const Vector& added) {
    constexpr int kMostIterations = 250;
    constexpr int kWindow = 8;
    Vector step = Vector::Zero(added.size());
    Vector residual = -best().gradient;
    Vector direction = residual.cwiseQuotient(scale_);
    double size = residual.dot(direction);
    const double first_size = size;
    std::vector<double> gains;
    for (int i = 0; i < kMostIterations && size > 1e-24 * first_size; ++i) {
      const Vector image = fisher_.times(direction) + added.cwiseProduct(direction);
      const double distance = size / direction.dot(image);
      step += distance * direction;
      residual -= distance * image;
      gains.push_back(gain_of(step));
      if (i >= kWindow && gains[i] - gains[i - kWindow] < 0.01 * gains[i]) break;
      const Vector scaled = residual.cwiseQuotient(scale_);
      const double previous = std::exchange(size, residual.dot(scaled));
      direction = scaled + size / previous * direction;
    }
    return step;
  }

  Fisher fisher_;
  bool is_formed_;
  double damping_;
  Matrix matrix_;
  Vector scale_, bend_;
};

}  // namespace

std::unique_ptr<Optimizer> levenberg_marquardt(Target& target, const Vector& start, const FitOptions& options) {
  return std::make_unique<LevenbergMarquardt>(target, start, options);
}

}  // namespace cobnut
