// Compiled for speed.
#include "math/random.hpp"

#include <cmath>
#include <utility>

#include "math/constants.hpp"

namespace cobnut {
namespace {

/// SplitMix64 (Steele, Lea & Flood 2014).
std::uint64_t split_mix(std::uint64_t& state) {
  std::uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

constexpr double kCountDirectly = 16;

}  // namespace

Random::Random(std::uint64_t seed, std::uint64_t stream) {
  // The first word fixes the seed and the next then fixes the stream, so no two pairs collide.
  state_[0] = split_mix(seed);
  stream ^= split_mix(seed);
  for (int i = 1; i < 4; ++i) state_[i] = split_mix(stream);
  for (int i = 0; i < 8; ++i) next();
}

// Marsaglia's polar method.
double Random::normal() {
  if (std::exchange(has_spare_, false)) return spare_normal_;
  for (;;) {
    const double x = 2 * uniform() - 1;
    const double y = 2 * uniform() - 1;
    if (const double r2 = x * x + y * y; r2 < 1) {
      const double scale = std::sqrt(-2 * std::log(r2) / r2);
      spare_normal_ = y * scale;
      has_spare_ = true;
      return x * scale;
    }
  }
}

void Random::fill_normal(std::span<double> out) {
  for (double& value : out) value = normal();
}

// Marsaglia & Tsang (2000).
double Random::log_gamma(double shape) {
  if (!(shape > 0 && shape < kInfinity)) return kNaN;
  if (shape < 1) {
    const double boost = std::log(uniform()) / shape;
    return log_gamma(shape + 1) + boost;
  }
  const double d = shape - 1.0 / 3;
  for (;;) {
    const double x = normal();
    const double t = x / std::sqrt(9 * d);
    if (t <= -1) continue;
    const double log_v = 3 * std::log1p(t);
    if (std::log(uniform()) < x * x / 2 + d * (log_v - std::expm1(log_v))) return std::log(d) + log_v;
  }
}

// This and the binomial halve the problem with an order statistic (Devroye 1986, chapter X).
double Random::poisson(double rate) {
  if (!(rate >= 0 && rate < kInfinity)) return kNaN;
  double count = 0;
  while (rate > kCountDirectly) {
    const double events = std::floor(rate * 0.875);
    const double arrival = std::exp(log_gamma(events));
    if (arrival >= rate) return count + binomial(events - 1, rate / arrival);
    count += events;
    rate -= arrival;
  }
  const double limit = std::exp(-rate);
  double product = uniform();
  while (product > limit) {
    product *= uniform();
    ++count;
  }
  return count;
}

double Random::binomial(double trials, double probability) {
  if (!(probability >= 0 && probability <= 1 && trials >= 0 && trials < kInfinity)) return kNaN;
  double count = 0;
  while (trials > kCountDirectly) {
    const double rank = std::ceil(trials / 2);
    const double below = log_gamma(rank);
    const double median = 1 / (1 + std::exp(log_gamma(trials + 1 - rank) - below));
    if (median < probability) {
      count += rank;
      trials -= rank;
      probability = (probability - median) / (1 - median);
    } else {
      trials = rank - 1;
      probability /= median;
    }
  }
  for (int i = 0; i < trials; ++i) count += uniform() < probability ? 1 : 0;
  return count;
}

// Best & Fisher (1979), with the limits in which its envelope loses all precision.
double Random::von_mises(double kappa) {
  if (!(kappa >= 0)) return kNaN;
  if (kappa < 1e-8) return kPi * (2 * uniform() - 1);
  if (kappa > 1e8) return normal() / std::sqrt(kappa);
  const double r = (1 + std::sqrt(1 + 4 * kappa * kappa)) / (2 * kappa);
  for (;;) {
    const double z = std::cos(kPi * uniform());
    const double f = (1 + r * z) / (r + z);
    const double c = kappa * (r - f);
    if (std::log(c / uniform()) + 1 >= c) return std::copysign(std::acos(f), uniform() - 0.5);
  }
}

}  // namespace cobnut
