// L-BFGS (Nocedal & Wright 2006, algorithm 7.4) with a bisection search for the weak Wolfe conditions
// (Lewis & Overton 2013), which also backs away from points where the loss is not finite.
#include <algorithm>
#include <deque>

#include "math/constants.hpp"
#include "optimize/optimizer.hpp"

namespace cobnut {
namespace {

class Lbfgs final : public Optimizer {
 public:
  Lbfgs(Target& target, const Vector& start, const FitOptions& options)
      : Optimizer(target, start, options, FitMethod::kLbfgs, 20000), diagonal_(Vector::Ones(start.size())) {}

 private:
  struct Pair {
    Vector step;
    Vector change;
    double curvature;
  };

  FitStatus improve() override {
    // The model knows only the directions it has seen, so one small estimate proves little.
    constexpr int kQuietSteps = 5;
    if (best().gradient.isZero(0)) return FitStatus::kConverged;
    const Vector direction = search_direction();
    const double expected_gain = -best().gradient.dot(direction) / 2;
    quiet_ = !history_.empty() && is_negligible(expected_gain) ? quiet_ + 1 : 0;
    if (quiet_ >= kQuietSteps) return FitStatus::kConverged;

    std::optional<Point> next = line_search(direction);
    if (!next) {
      if (history_.empty()) return stuck(std::min(expected_gain, gain_before_restart_));
      gain_before_restart_ = expected_gain;
      history_.clear();
      return FitStatus::kRunning;
    }
    if (best().loss - next->loss > 1e-6) gain_before_restart_ = kInfinity;
    remember({.step = next->position - best().position, .change = next->gradient - best().gradient});
    accept(std::move(*next));
    return FitStatus::kRunning;
  }

  /// Also updates the diagonal first guess, so that the parameters' units do not matter (Gilbert &
  /// Lemaréchal 1989, equation 4.9).
  void remember(Pair pair) {
    constexpr int kMemory = 30;
    pair.curvature = pair.step.dot(pair.change);
    if (!(pair.curvature > 0)) return;
    const Eigen::ArrayXd stiffness = diagonal_.dot(pair.change.cwiseAbs2()) / pair.curvature / diagonal_.array();
    const Eigen::ArrayXd pushed = stiffness * pair.step.array();
    const Vector updated = (stiffness + pair.change.array().square() / pair.curvature -
                            pushed.square() / (pushed * pair.step.array()).sum())
                               .inverse();
    if (updated.allFinite() && (updated.array() > 0).all()) diagonal_ = updated;
    history_.push_back(std::move(pair));
    if (length(history_) > kMemory) history_.pop_front();
  }

  [[nodiscard]] Vector search_direction() const {
    Vector direction = -best().gradient;
    std::vector<double> shares(history_.size());
    for (int i = length(history_) - 1; i >= 0; --i) {
      shares[i] = history_[i].step.dot(direction) / history_[i].curvature;
      direction -= shares[i] * history_[i].change;
    }
    direction.array() *= diagonal_.array();
    for (int i = 0; i < length(history_); ++i)
      direction += (shares[i] - history_[i].change.dot(direction) / history_[i].curvature) * history_[i].step;
    return direction;
  }

  std::optional<Point> line_search(const Vector& direction) {
    constexpr int kMostTrials = 60;
    const double slope = best().gradient.dot(direction);
    const double longest = longest_multiple(direction);
    double low = 0;
    double high = kInfinity;
    double multiple = std::min(steps() == 1 ? 1 / direction.norm() : 1, longest);
    std::optional<Point> found;
    for (int trial = 0; trial < kMostTrials && slope < 0; ++trial) {
      Point point = evaluate(best().position + multiple * direction);
      if (point.loss < best().loss && point.loss <= best().loss + 1e-4 * multiple * slope) {
        const bool flattened = point.gradient.dot(direction) >= 0.9 * slope;
        found = std::move(point);
        if (flattened || multiple >= longest) break;
        low = multiple;
      } else {
        high = multiple;
      }
      multiple = high == kInfinity ? std::min(4 * multiple, longest) : std::lerp(low, high, low == 0 ? 0.25 : 0.5);
    }
    return found;
  }

  std::deque<Pair> history_;
  Vector diagonal_;
  int quiet_ = 0;
  double gain_before_restart_ = kInfinity;
};

}  // namespace

std::unique_ptr<Optimizer> lbfgs(Target& target, const Vector& start, const FitOptions& options) {
  return std::make_unique<Lbfgs>(target, start, options);
}

}  // namespace cobnut
