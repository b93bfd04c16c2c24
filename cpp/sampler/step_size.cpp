#include "sampler/step_size.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cobnut {

DualAveraging::DualAveraging(double step_size, const DualAveragingOptions& options)
    : options_(options),
      mu_(options.mu.value_or(std::log(10 * step_size))),
      start_(step_size),
      current_(step_size),
      averaged_(step_size) {}

void DualAveraging::recentre(double step_size) {
  mu_ = std::log(step_size);
  start_ = current_ = averaged_ = step_size;
  shortfall_ = 0;
  updates_ = 0;
}

void DualAveraging::update(double acceptance, double target) {
  constexpr double kLogLimit = 200;
  ++updates_;
  ++age_;
  shortfall_ += (target - acceptance - shortfall_) / (age_ + options_.t0);
  const double log_step = std::clamp(mu_ - std::sqrt(age_) / options_.gamma * shortfall_, -kLogLimit, kLogLimit);
  current_ = std::exp(log_step);
  averaged_ = std::exp(std::lerp(std::log(averaged_), log_step, std::pow(updates_, -options_.kappa)));
}

double reasonable_step_size(PhaseSpace& space, PhasePoint& point, Random& random, double step_size) {
  constexpr int kMostDoublings = 120;
  space.draw_momentum(point, random);
  const auto is_accepted = [&](double step) {
    PhasePoint* next = space.leapfrog(point, step);
    const bool accepted = std::isfinite(next->energy) && next->energy - point.energy < std::numbers::ln2;
    space.release(next);
    return accepted;
  };
  const bool grow = is_accepted(step_size);
  for (int i = 0; i < kMostDoublings; ++i) {
    const double next = grow ? 2 * step_size : step_size / 2;
    if (is_accepted(next) != grow) return std::min(step_size, next);
    step_size = next;
  }
  if (grow)
    refuse(
        "the log density is flat however far the sampler moves, so the posterior is improper; give every variable a "
        "proper prior");
  refuse("no step is small enough to move from the current point: the log density is not continuous there");
}

}  // namespace cobnut
