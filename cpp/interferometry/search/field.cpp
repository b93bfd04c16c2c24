#include "interferometry/search/field.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::interferometry {
namespace {

constexpr double kDefaultFringes = 40;
constexpr double kMostFringes = 256;
constexpr double kPixelsPerFringe = 4;

/// In cycles per mas.
Offset frequency_of(const Observations& data, int sample) {
  return {kMas * data.u[sample] / data.wavel[sample], kMas * data.v[sample] / data.wavel[sample]};
}

double norm_of(Offset v) { return std::hypot(v[0], v[1]); }
double cross(Offset a, Offset b) { return a[0] * b[1] - a[1] * b[0]; }

/// The median λ/Δλ. Without widths, the spacing of the channels says where the fringes alias; with
/// one channel nothing does, and a broad filter's is assumed.
double resolving_power(const Observations& data) {
  constexpr double kOfBroadFilter = 10;
  std::vector<double> powers;
  for (int i = 0; i < length(data.bandwidth); ++i) {
    if (data.bandwidth[i] > 0) powers.push_back(data.wavel[i] / data.bandwidth[i]);
  }
  if (powers.empty()) {
    std::vector<double> sorted = data.wavel;
    std::ranges::sort(sorted);
    for (int i = 1; i < length(sorted); ++i) {
      if (sorted[i] > sorted[i - 1])
        powers.push_back(std::max(kOfBroadFilter, sorted[i] / (sorted[i] - sorted[i - 1])));
    }
  }
  std::ranges::sort(powers);
  return powers.empty() ? kOfBroadFilter : powers[powers.size() / 2];
}

/// The least shift that turns every fringe by whole cycles, as it can for a mask whose holes lie on
/// a lattice. Such a shift is in the lattice that is dual to any two of the frequencies.
double alias_distance(const Observations& data) {
  constexpr int kMostCycles = 8;
  constexpr double kTolerance = 0.05;
  // The shortest frequency, and then the shortest that is not parallel to it.
  std::array<Offset, 2> pair{};
  for (int which = 0; which < 2; ++which) {
    double least = kInfinity;
    for (int i = 0; i < data.samples(); ++i) {
      const Offset k = frequency_of(data, i);
      const bool is_parallel = which == 1 && std::abs(cross(pair[0], k)) < 0.3 * norm_of(pair[0]) * norm_of(k);
      if (is_parallel || norm_of(k) == 0 || norm_of(k) >= least) continue;
      least = norm_of(k);
      pair[which] = k;
    }
  }
  const auto [a, b] = pair;
  double nearest = kInfinity;
  for (int m = 0; m <= kMostCycles && cross(a, b) != 0; ++m) {
    for (int n = m == 0 ? 1 : -kMostCycles; n <= kMostCycles; ++n) {
      const Offset shift{(m * b[1] - n * a[1]) / cross(a, b), (n * a[0] - m * b[0]) / cross(a, b)};
      int whole = 0;
      for (; whole < data.samples(); ++whole) {
        const Offset k = frequency_of(data, whole);
        if (std::abs(std::remainder(k[0] * shift[0] + k[1] * shift[1], 1.0)) > kTolerance) break;
      }
      if (whole == data.samples()) nearest = std::min(nearest, norm_of(shift));
    }
  }
  return nearest;
}

}  // namespace

Field::Field(const Observations& data, double given_radius, Offset given_low, Offset given_high)
    : radius(given_radius), low(given_low), high(given_high), fringe(kInfinity) {
  for (int i = 0; i < data.samples(); ++i) fringe = std::min(fringe, 1 / norm_of(frequency_of(data, i)));
  if (!std::isfinite(fringe)) refuse("every baseline has zero length, so there is nothing to search");
  if (std::isnan(radius)) radius = std::hypot(std::max(-low[0], high[0]), std::max(-low[1], high[1]));
  if (std::isinf(radius))
    radius = std::min(fringe * std::min(resolving_power(data), kDefaultFringes), alias_distance(data) / 2);
  if (radius > kMostFringes * fringe) {
    refuse("a field of radius ", radius, " mas is past the limit of ", kMostFringes,
           " of the finest fringes, which is ", rounded(kMostFringes * fringe), " mas for these data; lower maxSep");
  }
  for (int axis = 0; axis < 2; ++axis) {
    low[axis] = std::max(low[axis], -radius);
    high[axis] = std::min(high[axis], radius);
  }
  if (low[0] >= high[0] || low[1] >= high[1] || !contains(clamped({})))
    refuse("the priors of dra and ddec allow no position within maxSep, which is ", rounded(radius), " mas");
}

bool Field::contains(Offset at) const {
  const double slack = 1e-12 * radius;
  return at[0] * at[0] + at[1] * at[1] <= radius * (radius + slack) && at[0] >= low[0] - slack &&
         at[0] <= high[0] + slack && at[1] >= low[1] - slack && at[1] <= high[1] + slack;
}

Offset Field::clamped(Offset at) const {
  const double shrink = std::min(1.0, radius / norm_of(at));
  return {std::clamp(shrink * at[0], low[0], high[0]), std::clamp(shrink * at[1], low[1], high[1])};
}

int Field::side() const {
  constexpr int kLeastPixels = 24;
  return 2 * std::max(kLeastPixels, static_cast<int>(std::ceil(kPixelsPerFringe * radius / fringe))) + 1;
}

double Field::pixel_scale() const { return 2 * radius / (side() - 1); }

Offset Field::position(int pixel) const {
  const int half = side() / 2;
  const auto [row, column] = std::div(pixel, side());
  return {(half - column) * pixel_scale(), (half - row) * pixel_scale()};
}

}  // namespace cobnut::interferometry
