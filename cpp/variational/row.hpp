// Guides work on eight particles at once. A row holds one quantity for each of them, so the code
// reads as if for one particle, and every operation fills its SIMD registers.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "math/simd.hpp"

namespace cobnut::variational {

inline constexpr int kParticles = 8;

struct Row {
  std::array<double, kParticles> lanes;

  Row() = default;
  [[gnu::always_inline]] Row(double value) {  // NOLINT(google-explicit-constructor,*-member-init)
#pragma GCC unroll 8
    for (int i = 0; i < kParticles; i += simd::kLanes) simd::store(&lanes[i], simd::Batch(value));
  }
  double& operator[](int particle) { return lanes[particle]; }
  double operator[](int particle) const { return lanes[particle]; }
};

/// One row for each coordinate.
using Rows = std::vector<Row>;

template <class Function, class... Arguments>
[[gnu::always_inline]] inline Row each(Function function, const Arguments&... rows) {
  Row result;  // NOLINT(*-member-init)
#pragma GCC unroll 8
  for (int i = 0; i < kParticles; i += simd::kLanes)
    simd::store(&result.lanes[i], function(simd::load(&rows.lanes[i])...));
  return result;
}

[[gnu::always_inline]] inline Row operator+(const Row& a, const Row& b) { return each(std::plus{}, a, b); }
[[gnu::always_inline]] inline Row operator-(const Row& a, const Row& b) { return each(std::minus{}, a, b); }
[[gnu::always_inline]] inline Row operator*(const Row& a, const Row& b) { return each(std::multiplies{}, a, b); }
[[gnu::always_inline]] inline Row operator/(const Row& a, const Row& b) { return each(std::divides{}, a, b); }
[[gnu::always_inline]] inline void operator+=(Row& a, const Row& b) { a = a + b; }
[[gnu::always_inline]] inline Row sqrt(const Row& a) {
  return each([](simd::Batch x) { return xsimd::sqrt(x); }, a);
}
Row exp(const Row& a);
Row log(const Row& a);

/// The sum over the particles.
[[gnu::always_inline]] inline double total(const Row& a) {
  simd::Batch sum = simd::load(a.lanes.data());
#pragma GCC unroll 8
  for (int i = simd::kLanes; i < kParticles; i += simd::kLanes) sum += simd::load(&a.lanes[i]);
  return xsimd::reduce_add(sum);
}

// The three products of a matrix's row with particles: forwards, backwards, and for its gradient.

/// sum += Σ weights[k] rows[k].
void gather(Row& sum, const double* weights, const Row* rows, int count);
/// rows[k] += weights[k] row.
void scatter(const Row& row, const double* weights, Row* rows, int count);
/// sums[k] += total(row rows[k]).
void correlate(const Row& row, const Row* rows, double* sums, int count);

/// ln N(x; 0, I).
Row log_standard_normal(const Rows& x);

}  // namespace cobnut::variational
