#include "variational/mixture.hpp"

#include <algorithm>
#include <cmath>

#include "diagnostics/pareto.hpp"
#include "math/special.hpp"

namespace cobnut::variational {

std::array<int, kParticles> Mixture::draw(Particles& particles, Random& random) const {
  std::array<int, kParticles> chosen{};
  particles.draw_noise(random, kParticles, false);
  if (guides.size() == 1) {
    particles.positions = particles.noise;
    particles.log_q = guides[0]->draw(particles.positions);
    return chosen;
  }
  for (int& guide : chosen) {
    for (double left = random.uniform(); guide + 1 < length(guides) && (left -= weights[guide]) > 0;) ++guide;
  }
  for (int guide = 0; guide < length(guides); ++guide) {
    Rows drawn = particles.noise;
    guides[guide]->draw(drawn);
    for (int p = 0; p < kParticles; ++p) {
      for (int i = 0; chosen[p] == guide && i < length(drawn); ++i) particles.positions[i][p] = drawn[i][p];
    }
  }
  particles.log_q = log_density(particles.positions);
  return chosen;
}

Row Mixture::log_density(const Rows& positions) const {
  Row result = -kInfinity;
  for (int guide = 0; guide < length(guides); ++guide) {
    if (weights[guide] == 0) continue;
    Rows noise = positions;
    const Row log_q = guides[guide]->invert(noise);
    for (int p = 0; p < kParticles; ++p) {
      // Far enough from a flow, its inverse overflows.
      if (std::isfinite(log_q[p]))
        result[p] = special::log_sum_exp(std::array{result[p], std::log(weights[guide]) + log_q[p]});
    }
  }
  return result;
}

Quality assess(std::span<double> log_ratios) {
  // Weights that agree this well differ by rounding, and its pattern is no tail.
  constexpr double kEqualWeights = 1e-3;
  // A density with no maximum climbs until rounding makes all weights equal.
  constexpr double kLostInRounding = 1e13;
  ElboSum elbo;
  for (const double log_ratio : log_ratios) elbo.add(log_ratio);
  Quality quality{.elbo = elbo.value(), .log_evidence = -kInfinity, .khat = kInfinity};
  if (quality.elbo == -kInfinity) return quality;
  const auto [least, most] = std::ranges::minmax(log_ratios);
  quality.log_evidence = special::log_sum_exp(log_ratios) - std::log(log_ratios.size());
  quality.khat = smooth_weights(log_ratios);
  if (most - least < kEqualWeights)
    quality.khat = std::abs(quality.log_evidence) < kLostInRounding ? -kInfinity : kInfinity;
  quality.efficiency = effective_count(log_ratios) / length(log_ratios);
  return quality;
}

std::vector<int> resample(std::span<const double> log_weights, int count, Random& random) {
  std::vector<int> copies;
  double reached = random.uniform();
  int taken = 0;
  for (const double log_weight : log_weights) {
    reached += count * std::exp(log_weight);
    copies.push_back(std::min(count, static_cast<int>(reached)) - taken);
    taken += copies.back();
  }
  *std::ranges::max_element(copies) += count - taken;  // Rounding may leave one over.
  return copies;
}

}  // namespace cobnut::variational
