#include "optimize/optimizer.hpp"

#include "math/constants.hpp"

namespace cobnut {
namespace {

/// A gain above this is never put down to rounding, or a loss that falls without end would seem to converge.
constexpr double kLargestRounding = 1e-3;

}  // namespace

Optimizer::Optimizer(Target& target, const Vector& start, const FitOptions& options, FitMethod method,
                     int default_max_steps)
    : target_(target),
      options_(options),
      method_(method),
      max_steps_(options.max_steps.value_or(default_max_steps)),
      bounded_(start.size()),
      best_(evaluate(start)) {
  std::ranges::copy(target.bounded(), bounded_.data());
  if (best_.loss == kInfinity) refuse("the log density or its gradient is not finite at the starting point");
}

bool Optimizer::step() {
  const bool is_new = !is_mid_step();
  if (status_ == FitStatus::kRunning && is_new && steps_ >= max_steps_) status_ = FitStatus::kOutOfSteps;
  if (status_ != FitStatus::kRunning) return false;
  if (is_new) ++steps_;
  status_ = improve();
  if (status_ != FitStatus::kRunning && leave_flat_tails()) status_ = FitStatus::kRunning;
  return status_ == FitStatus::kRunning;
}

Optimizer::Point Optimizer::evaluate(Vector position) {
  Point point{.position = std::move(position), .gradient = Vector(bounded_.size())};
  point.loss = -target_.objective(options_.objective, point.position.data(), point.gradient.data());
  point.gradient = -point.gradient;
  if (!std::isfinite(point.loss) || !point.gradient.allFinite()) point.loss = kInfinity;
  return point;
}

bool Optimizer::is_negligible(double expected_gain) const {
  return expected_gain < std::max(options_.tolerance, std::min(1e-15 * std::abs(best_.loss), kLargestRounding));
}

FitStatus Optimizer::stuck(double expected_gain) const {
  return expected_gain < std::max(1e-6, std::min(1e-13 * std::abs(best_.loss), kLargestRounding))
             ? FitStatus::kConverged
             : FitStatus::kStalled;
}

double Optimizer::longest_multiple(const Vector& step) const {
  constexpr double kLongestMove = 2;
  return kLongestMove / step.cwiseProduct(bounded_).cwiseAbs().maxCoeff();
}

// Far along a bounded coordinate the loss is flat whether or not the optimum is on the bound.
bool Optimizer::leave_flat_tails() {
  constexpr double kFlat = 10;
  constexpr int kMostProbes = 50;
  for (int i = 0, probes = 0; i < bounded_.size() && probes < kMostProbes; ++i) {
    const double z = best_.position[i];
    if (bounded_[i] == 0 || std::abs(z) < kFlat || z * best_.gradient[i] < 0) continue;
    ++probes;
    for (const double inside : {0.5 * kFlat, kFlat}) {
      Vector moved = best_.position;
      moved[i] = std::copysign(inside, z);
      if (Point probe = evaluate(moved); probe.loss < best_.loss - 1e-9) {
        accept(std::move(probe));
        return true;
      }
    }
  }
  return false;
}

std::unique_ptr<Optimizer> make_optimizer(Target& target, const Vector& start, const FitOptions& options) {
  const Traits traits = target.traits();
  if (options.method.value_or(traits.has_all_rows() ? FitMethod::kLevenbergMarquardt : FitMethod::kLbfgs) ==
      FitMethod::kLbfgs)
    return lbfgs(target, start, options);
  if (!traits.has_curvature) refuse("method 'lm' needs curvature rows, which this model does not have; use 'lbfgs'");
  return levenberg_marquardt(target, start, options);
}

std::unique_ptr<Optimizer> mode_search(Target& target, const Vector& fitted) {
  return make_optimizer(target, fitted, {.objective = Objective::kPosterior, .tolerance = 1e-10});
}

}  // namespace cobnut
