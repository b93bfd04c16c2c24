// Guides, one for each start, taken together; and what importance weights say of them.
#pragma once

#include <memory>

#include "variational/guide.hpp"
#include "variational/particles.hpp"

namespace cobnut::variational {

struct Mixture {
  std::vector<std::unique_ptr<Guide>> guides;
  std::vector<double> weights;

  /// Fills a row of particles, and returns the guide that each came from.
  std::array<int, kParticles> draw(Particles& particles, Random& random) const;
  /// ln Σ weight q.
  [[nodiscard]] Row log_density(const Rows& positions) const;
};

struct Quality {
  double elbo = 0;
  double log_evidence = 0;
  /// −∞ if the guide is exact, and +∞ if the weights have no tail that can be fitted.
  double khat = 0;
  /// The weights' effective sample size, as a share of the draws.
  double efficiency = 0;

  [[nodiscard]] bool is_nearly_even() const { return efficiency > 0.99 && khat < kInfinity; }
};

/// From ln p − ln q of some draws, which become their smoothed and normalised log weights.
Quality assess(std::span<double> log_ratios);

/// How many copies of each draw to keep, `count` in all, by systematic resampling.
std::vector<int> resample(std::span<const double> log_weights, int count, Random& random);

}  // namespace cobnut::variational
