#include "interferometry/imaging/climb.hpp"

#include <algorithm>
#include <cmath>

#include "math/constants.hpp"
#include "optimize/levenberg_marquardt.hpp"

namespace cobnut::interferometry {

Climb::Climb(Target& target, const Values& init, Goal goal, int max_steps, double tolerance)
    : target_(target), goal_(goal) {
  Random random;
  search_ = rough_field_search(target, vector_of(starting_point(target, init, random, true)),
                               {.objective = Objective::kPosterior, .max_steps = max_steps, .tolerance = tolerance});
}

bool Climb::step() {
  if (directions_) return directions_->step();
  if (search_->step()) return true;
  if (goal_ == Goal::kMode) return false;
  fisher_.emplace(target_, Objective::kPosterior).move_to(search_->best().position);
  directions_.emplace(*fisher_, fisher_->prior_scale(), Lanczos::kMostDirections, goal_ == Goal::kMass ? 1 : 4);
  return true;
}

double Climb::log_evidence() {
  const double volume = (target_.dimension() * kLogTwoPi - directions_->log_determinant()) / 2;
  return std::isnan(volume) ? -kInfinity : volume - search_->best().loss;
}

MetricRef Climb::mass() {
  // Every prior here is proper, so only rounding beside a visibility null can make F look singular.
  Spectrum spectrum = directions_->spectrum();
  for (double& value : span_of(spectrum.values)) value = std::clamp(value, 1.0, 1e12);
  return mass_from_directions(target_, directions_->scale(), std::move(spectrum)).metric;
}

}  // namespace cobnut::interferometry
