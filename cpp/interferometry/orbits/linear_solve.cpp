// The inner loops of the search over period, eccentricity and phase.
// Compiled for speed.
#include <algorithm>
#include <cmath>

#include "interferometry/orbits/kepler.hpp"
#include "interferometry/orbits/linear_fit.hpp"

namespace cobnut::interferometry {
namespace {

/// Normal equations, of which the lower triangle is filled.
template <int N>
struct NormalEquations {
  std::array<std::array<double, N>, N> matrix{};
  std::array<double, N> right{};

  /// Overwrites `right` with the solution by LDLᵀ, and returns the block's part of the score.
  [[gnu::always_inline]] double solve(int size, double chi2, double ridge) {
    double determinant = 1;
    std::array<double, N> reciprocal{};
#pragma GCC unroll 4
    for (int j = 0; j < N; ++j) {
      const double pivot = std::max(matrix[j][j], 0.0) + ridge;
      reciprocal[j] = 1 / pivot;
      determinant *= pivot;
      chi2 -= right[j] * right[j] * reciprocal[j];
      for (int i = j + 1; i < N; ++i) {
        const double factor = matrix[i][j] * reciprocal[j];
        for (int k = j + 1; k <= i; ++k) matrix[i][k] -= factor * matrix[k][j];
        right[i] -= factor * right[j];
      }
    }
#pragma GCC unroll 4
    for (int j = N - 1; j >= 0; --j) {
      for (int i = j + 1; i < N; ++i) right[j] -= matrix[i][j] * right[i];
      right[j] *= reciprocal[j];
    }
    // This is χ²/2 for a good fit, and grows only as a logarithm if the errors are too small.
    return 0.5 * (size * std::log(1 + std::max(chi2, 0.0) / size) + std::log(determinant));
  }
};

}  // namespace

void fill_plane_points(std::span<const double> mean_anomalies, double eccentricity, std::span<PlanePoint> out) {
  const double minor = std::sqrt(1 - eccentricity * eccentricity);
  for (int first = 0; first < length(out); first += simd::kLanes) {
    const int lanes = std::min(simd::kLanes, length(out) - first);
    std::array<double, simd::kLanes> sines{};
    std::array<double, simd::kLanes> cosines{};
    std::copy_n(&mean_anomalies[first], lanes, sines.data());
    const auto [sine, cosine] = simd::sincos(solve_kepler(simd::load(sines.data()), simd::Batch(eccentricity)));
    simd::store(sines.data(), minor * sine);
    simd::store(cosines.data(), cosine);
    for (int i = 0; i < lanes; ++i) {
      const double per_radius = 1 / (1 - eccentricity * cosines[i]);
      out[first + i] = {cosines[i] - eccentricity, sines[i], minor * minor * cosines[i] * per_radius,
                        -sines[i] * per_radius};
    }
  }
}

LinearSolution LinearFit::solve(const PlanePoint* points, const unsigned* places, unsigned shift, unsigned mask) const {
  LinearSolution solution;
  if (sky_.size > 0) {
    NormalEquations<4> sky;
    auto& m = sky.matrix;
    for (const PositionRow& row : positions_) {
      const PlanePoint& p = points[(*places++ + shift) & mask];
      const double xx = p.x * p.x;
      const double xy = p.x * p.y;
      const double yy = p.y * p.y;
      m[0][0] += row.ee * xx;
      m[1][0] += row.ee * xy;
      m[1][1] += row.ee * yy;
      m[2][0] += row.en * xx;
      m[2][1] += row.en * xy;
      m[3][1] += row.en * yy;
      m[2][2] += row.nn * xx;
      m[3][2] += row.nn * xy;
      m[3][3] += row.nn * yy;
      sky.right[0] += row.east * p.x;
      sky.right[1] += row.east * p.y;
      sky.right[2] += row.north * p.x;
      sky.right[3] += row.north * p.y;
    }
    m[3][0] = m[2][1];
    const double score = sky.solve(sky_.size, sky_.chi2, sky_.ridge);
    solution = {.score = score, .b = sky.right[0], .g = sky.right[1], .a = sky.right[2], .f = sky.right[3]};
  }
  std::array<NormalEquations<2>, 2> stars{};
  for (const Series& series : series_) {
    NormalEquations<2> sums = stars[series.star];
    double along = 0;
    double across = 0;
    for (int i = series.first; i < series.end; ++i) {
      const auto [weight, value] = velocities_[i];
      const PlanePoint& p = points[(places[i] + shift) & mask];
      along += weight * p.along;
      across += weight * p.across;
      sums.matrix[0][0] += weight * p.along * p.along;
      sums.matrix[1][0] += weight * p.along * p.across;
      sums.matrix[1][1] += weight * p.across * p.across;
      sums.right[0] += weight * p.along * value;
      sums.right[1] += weight * p.across * value;
    }
    // Taking out the means eliminates the series' offset.
    sums.matrix[0][0] -= along / series.weight * along;
    sums.matrix[1][0] -= along / series.weight * across;
    sums.matrix[1][1] -= across / series.weight * across;
    stars[series.star] = sums;
  }
  for (const int star : {0, 1}) {
    if (stars_[star].size == 0) continue;
    solution.score += stars[star].solve(stars_[star].size, stars_[star].chi2, stars_[star].ridge);
    solution.amplitudes[star] = stars[star].right;
  }
  return solution;
}

}  // namespace cobnut::interferometry
