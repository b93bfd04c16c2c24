// Levenberg–Marquardt with the true gradient and the Fisher matrix, which is Fisher scoring with
// damping and so serves for losses that are not sums of squares. The damping follows Nielsen (1999).
// A large model's steps come from conjugate gradients, between whose products the search can pause,
// so each stage of an iteration names the stage that follows its solve.
#include "optimize/levenberg_marquardt.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "math/constants.hpp"
#include "optimize/conjugate_gradients.hpp"

namespace cobnut {
namespace {

constexpr int kMostFormed = 100;
constexpr int kMostUnguarded = 30;
constexpr double kLeastDamping = 1e-13;
constexpr double kMostDamping = 1e14;

class LevenbergMarquardt final : public Optimizer {
 public:
  LevenbergMarquardt(Target& target, const Vector& start, const FitOptions& options, bool is_rough)
      : Optimizer(target, start, options, FitMethod::kLevenbergMarquardt, 1000),
        fisher_(target, options.objective),
        is_formed_(start.size() <= kMostFormed),
        scales_by_prior_(!is_formed_ && (is_rough || fisher_.rows() < start.size())),
        damping_(scales_by_prior_ ? 1e3 : 1e-3),
        patience_(is_rough ? 0.1 : 0.01) {}

 private:
  using Stage = FitStatus (LevenbergMarquardt::*)(const Vector& solution);

  [[nodiscard]] bool is_mid_step() const override { return solver_.has_value(); }

  FitStatus improve() override {
    if (!solver_) {
      expand();
      growth_ = 2;
      return solve(damping_, best().gradient, &LevenbergMarquardt::propose);
    }
    if (solver_->step()) return FitStatus::kRunning;
    const Vector solution = solver_->solution();
    solver_.reset();
    return (this->*next_)(solution);
  }

  void expand() {
    fisher_.move_to(best().position);
    if (is_formed_) {
      matrix_ = fisher_.dense();
      scale_ = matrix_.diagonal();
    } else {
      scale_ = scales_by_prior_ ? fisher_.prior_scale() : fisher_.rough_diagonal();
    }
    // The map of a bounded coordinate adds about |gradient| to the Hessian, which F leaves out. With
    // it, steps towards a bound are about 1; it vanishes at the optimum (cf. Coleman & Li 1996).
    bend_ = best().gradient.cwiseAbs().cwiseProduct(bounded());
    for (Eigen::Index i = 0; i < scale_.size(); ++i) {
      scale_[i] += bend_[i];
      // With no prior, nothing else holds back a coordinate that F hardly sees, such as a faint pixel's
      // logarithm. This keeps its steps to about 1 at the first damping, and lets go as that falls.
      if (scale_.size() > kMostUnguarded && fisher_.prior()[i] == 0 && bounded()[i] == 0) {
        scale_[i] += 1e3 * std::abs(best().gradient[i]);
        is_guarded_ = true;
      }
      if (!(scale_[i] > 0)) scale_[i] = 1;
    }
  }

  /// Gives `next` the vector −(F + bend + damping × scale)⁻¹ gradient, or NaN.
  FitStatus solve(double damping, const Vector& gradient, Stage next) {
    const Vector added = bend_ + damping * scale_;
    if (!is_formed_) {
      solver_.emplace(fisher_, gradient, added, scale_, patience_);
      next_ = next;
      return FitStatus::kRunning;
    }
    Matrix damped = matrix_;
    damped.diagonal() += added;
    const std::optional<Cholesky> factor = Cholesky::of(damped);
    return (this->*next)(factor ? factor->solve(-gradient) : Vector::Constant(added.size(), kNaN));
  }

  [[nodiscard]] double gain_of(const Vector& step) const { return -best().gradient.dot(step) / 2; }

  FitStatus propose(const Vector& step) {
    if (!step.allFinite()) return damp_more();
    step_ = std::min(1.0, longest_multiple(step)) * step;
    if (!is_negligible(gain_of(step))) return try_step(false);
    return solve(kLeastDamping, best().gradient, &LevenbergMarquardt::confirm);
  }

  FitStatus confirm(const Vector& undamped) { return try_step(is_negligible(gain_of(undamped))); }

  FitStatus try_step(bool is_last) {
    const Vector image = is_formed_ ? combine_columns(matrix_, step_) : fisher_.times(step_);
    expected_ = 2 * gain_of(step_) - step_.dot(image + bend_.cwiseProduct(step_)) / 2;
    trial_ = evaluate(best().position + step_);
    const double fall = best().loss - trial_.loss;
    if (expected_ < 1e-7) noise_ = std::max(noise_, std::abs(fall));
    if (is_last) {
      if (fall > 0) take(trial_);
      return FitStatus::kConverged;
    }
    if (is_formed_ || fall > expected_ / 2 || trial_.loss == kInfinity) return take_straight();
    // The rows bend along the step, by about the change in their slope over its first half. A second
    // solve follows the bend (geodesic acceleration, Transtrum & Sethna 2012).
    const Vector along = fisher_.forward(step_);
    fisher_.move_to(best().position + step_ / 2);
    const Vector bent = fisher_.forward(step_) - along;
    fisher_.move_to(best().position);
    return solve(damping_, fisher_.backward(bent), &LevenbergMarquardt::try_turn);
  }

  FitStatus try_turn(const Vector& turn) {
    if (!(longest_multiple(step_ + turn) > 0.5)) return take_straight();
    const Point turned = evaluate(best().position + step_ + turn);
    return turned.loss < std::min(trial_.loss, best().loss) ? take(turned) : take_straight();
  }

  FitStatus take_straight() {
    if (!(trial_.loss < best().loss)) return damp_more();
    // Where F overstates the curvature the slope has hardly changed, and its secant shows how far to go.
    const double slope = best().gradient.dot(step_);
    const double multiple = slope / (slope - trial_.gradient.dot(step_));
    const Vector origin = best().position;
    take(trial_);
    if (multiple > 1.5 || multiple < 0) {
      Point further =
          evaluate(origin + std::min({multiple < 0 ? kInfinity : multiple, 8.0, longest_multiple(step_)}) * step_);
      if (further.loss < best().loss) accept(std::move(further));
    }
    return FitStatus::kRunning;
  }

  FitStatus take(const Point& point) {
    const double agreement = (best().loss - point.loss) / expected_;
    damping_ = std::max(kLeastDamping, damping_ * std::max(0.1, 1 - std::pow(2 * agreement - 1, 3)));
    accept(point);
    return FitStatus::kRunning;
  }

  FitStatus damp_more() {
    damping_ *= std::exchange(growth_, 2 * growth_);
    if (damping_ < kMostDamping) return solve(damping_, best().gradient, &LevenbergMarquardt::propose);
    damping_ = 1e-3;
    // Undamped, F would promise a gain from making dark pixels darker than black.
    return solve(is_guarded_ ? 1e-6 : kLeastDamping, best().gradient, &LevenbergMarquardt::give_up);
  }

  FitStatus give_up(const Vector& undamped) {
    const double gain = gain_of(undamped);
    return gain < std::min(10 * noise_, 0.01) ? FitStatus::kConverged : stuck(gain);
  }

  Fisher fisher_;
  bool is_formed_;
  bool scales_by_prior_;
  bool is_guarded_ = false;
  double damping_;
  double patience_;
  double growth_ = 2;
  /// The most that the loss has changed over a step too short to change it, as it does in single precision.
  double noise_ = 0;
  Matrix matrix_;
  Vector scale_, bend_;
  std::optional<ConjugateGradients> solver_;
  Stage next_ = nullptr;
  /// The step being tried, the fall in the loss that F expects of it, and where it lands.
  Vector step_;
  double expected_ = 0;
  Point trial_;
};

}  // namespace

std::unique_ptr<Optimizer> levenberg_marquardt(Target& target, const Vector& start, const FitOptions& options) {
  return std::make_unique<LevenbergMarquardt>(target, start, options, false);
}

std::unique_ptr<Optimizer> rough_field_search(Target& target, const Vector& start, const FitOptions& options) {
  return std::make_unique<LevenbergMarquardt>(target, start, options, true);
}

}  // namespace cobnut
