// Compiled for speed.
#include "variational/particles.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::variational {

Particles::Particles(int dimension)
    : noise(dimension), positions(dimension), slopes(dimension), position_(dimension), gradient_(dimension) {}

void Particles::draw_noise(Random& random, int wanted, bool paired) {
  count = std::min(wanted, kParticles);
  evaluated = 0;
  for (Row& row : noise) {
    for (int p = 0; p < kParticles; ++p) row[p] = paired && p % 2 == 1 ? -row[p - 1] : random.normal();
  }
}

std::span<const double> Particles::position(int particle) {
  for (int i = 0; i < length(positions); ++i) position_[i] = positions[i][particle];
  return position_;
}

double Particles::evaluate_next(Density& density) {
  const int p = evaluated++;
  const double log_density = density.log_density(position(p).data(), gradient_.data());
  double sum = log_density + log_q[p];
  for (const double slope : gradient_) sum += slope;
  const bool finite = std::isfinite(sum);
  log_ratio[p] = finite ? log_density - log_q[p] : -kInfinity;
  for (int i = 0; i < length(slopes); ++i) slopes[i][p] = finite ? gradient_[i] : 0;
  return log_ratio[p];
}

}  // namespace cobnut::variational
