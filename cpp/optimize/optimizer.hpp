// Resumable searches for the largest value of a target's objective.
#pragma once

#include <cstdint>

#include "math/eigen.hpp"
#include "target/target.hpp"

namespace cobnut {

enum class FitMethod : std::uint8_t { kLevenbergMarquardt, kLbfgs };
enum class FitStatus : std::uint8_t { kRunning, kConverged, kStalled, kOutOfSteps };

struct FitOptions {
  Objective objective = Objective::kFit;
  /// By default Levenberg–Marquardt if every term has curvature rows, and L-BFGS otherwise.
  std::optional<FitMethod> method;
  std::optional<int> max_steps;
  /// The fit has converged when the quadratic model expects the loss to fall by less than this.
  /// That is half the squared distance to the optimum in standard deviations, whatever the units.
  double tolerance = 1e-12;
};

class Optimizer {
 public:
  /// A position with its loss, which is minus the objective, and the loss's gradient.
  struct Point {
    Vector position;
    Vector gradient;
    double loss = 0;
  };

  Optimizer(Target& target, const Vector& start, const FitOptions& options, FitMethod method, int default_max_steps);
  virtual ~Optimizer() = default;

  /// One iteration, or part of a long one; false once the search has ended.
  bool step();

  [[nodiscard]] const Point& best() const { return best_; }
  [[nodiscard]] FitStatus status() const { return status_; }
  [[nodiscard]] FitMethod method() const { return method_; }
  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] int max_steps() const { return max_steps_; }

 protected:
  /// Moves to a lower loss, or says why it cannot.
  virtual FitStatus improve() = 0;
  /// Whether `improve` paused within a long iteration, and will go on with it.
  [[nodiscard]] virtual bool is_mid_step() const { return false; }

  /// The loss is +∞ wherever it or its gradient is not finite.
  Point evaluate(Vector position);
  void accept(Point point) { best_ = std::move(point); }
  [[nodiscard]] bool is_negligible(double expected_gain) const;
  /// What to report when no step helps: rounding in the loss may hide a gain that is too small to matter.
  [[nodiscard]] FitStatus stuck(double expected_gain) const;
  /// The largest multiple of a step that keeps bounded coordinates out of their flat tails.
  [[nodiscard]] double longest_multiple(const Vector& step) const;
  /// 1 for a bounded coordinate, and 0 for the others.
  [[nodiscard]] const Vector& bounded() const { return bounded_; }

 private:
  bool leave_flat_tails();

  Target& target_;
  FitOptions options_;
  FitMethod method_;
  int max_steps_;
  Vector bounded_;
  Point best_;
  FitStatus status_ = FitStatus::kRunning;
  int steps_ = 0;
};

std::unique_ptr<Optimizer> make_optimizer(Target& target, const Vector& start, const FitOptions& options);
std::unique_ptr<Optimizer> levenberg_marquardt(Target& target, const Vector& start, const FitOptions& options);
std::unique_ptr<Optimizer> lbfgs(Target& target, const Vector& start, const FitOptions& options);

/// Searches for the mode of the sampler's own density from a fit. A fit on a bound has infinite
/// coordinates there, and its curvature says nothing about the posterior's width.
std::unique_ptr<Optimizer> mode_search(Target& target, const Vector& fitted);

}  // namespace cobnut
