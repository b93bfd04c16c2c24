#include "interferometry/imaging/resolution.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::interferometry {
namespace {

/// Σ (operator/error)² over each sample's two columns; equal for data that are not modes.
std::vector<double> sample_weights(const Observations& data) {
  const int n = data.samples();
  std::vector<double> weights(n, data.has_modes() ? 0 : 1);
  for (int i = 0; i < length(data.operator_); ++i) {
    const double entry = data.operator_[i] / data.errors[i / (2 * n)];
    weights[i % n] += entry * entry;
  }
  return weights;
}

}  // namespace

Resolution resolution_of(const std::vector<Observations>& datasets) {
  double pp = 0;
  double qq = 0;
  double pq = 0;
  double used = 0;
  double lowest = kInfinity;
  double highest = 0;
  for (const Observations& data : datasets) {
    const std::vector<double> weights = sample_weights(data);
    const double negligible = 1e-3 * std::ranges::max(weights);
    for (int i = 0; i < data.samples(); ++i) {
      const double p = kMas * data.u[i] / data.wavel[i];
      const double q = kMas * data.v[i] / data.wavel[i];
      const double frequency = std::sqrt(p * p + q * q);
      if (weights[i] <= negligible || frequency == 0) continue;
      pp += p * p;
      qq += q * q;
      pq += p * q;
      ++used;
      lowest = std::min(lowest, frequency);
      highest = std::max(highest, frequency);
    }
  }
  if (used == 0) refuse("every baseline of the data has zero length");
  const double spread = std::sqrt((pp - qq) * (pp - qq) + 4 * pq * pq);
  const auto fwhm = [&](double sign) {
    return std::sqrt(4 * std::numbers::ln2 * used / std::max(0.0, pp + qq + sign * spread)) / kPi;
  };
  return {.major = fwhm(-1),
          .minor = fwhm(1),
          .position_angle = std::fmod(90 + std::atan2(2 * pq, qq - pp) / (2 * kDegree), 180),
          .nyquist = 1 / (2 * highest),
          .widest = 1 / lowest};
}

}  // namespace cobnut::interferometry
