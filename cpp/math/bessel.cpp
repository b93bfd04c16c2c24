// Compiled for speed.
#include "math/bessel.hpp"

#include <algorithm>

#include "math/elementary.hpp"
#include "math/special.hpp"

namespace cobnut::simd {
namespace {

constexpr int kMostTerms = 48;

/// Hankel's expansion (DLMF 10.17.1): the coefficients a_k(ν) of x^−k.
template <std::size_t N>
constexpr std::array<double, N> hankel_series(int order) {
  std::array<double, N> a{1};
  for (std::size_t k = 1; k < N; ++k) {
    const double odd = 2.0 * static_cast<double>(k) - 1;
    a[k] = a[k - 1] * (4.0 * order * order - odd * odd) / (4 * (odd + 1));
  }
  return a;
}

/// Λ_ν by upward recurrence from the two lowest orders, which is stable for x > ν.
Batch lambda_by_recurrence(int twice_order, Batch q) {
  const Batch x = xsimd::sqrt(q);
  const bool half_integer = twice_order % 2 == 1;
  Batch below(0.0);
  Batch value(0.0);
  if (half_integer) {
    std::tie(value, below) = simd::sincos(x);
    value /= x;
  } else {
    if (twice_order > 2) below = each_lane(x, [](double v) { return ::j0(v); });
    value = 2.0 * each_lane(x, [](double v) { return ::j1(v); }) / x;
  }
  for (int twice = half_integer ? 1 : 2; twice < twice_order; twice += 2) {
    below = std::exchange(value, (value - below) * (twice * (twice + 2.0)) / q);
  }
  return value;
}

double largest_of(const double* x, int count) {
  Batch even(0.0);
  Batch odd(0.0);
  int i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even = xsimd::max(even, load(x + i));
    odd = xsimd::max(odd, load(x + i + kLanes));
  }
  double largest = xsimd::reduce_max(xsimd::max(even, odd));
  for (; i < count; ++i) largest = std::max(largest, x[i]);
  return largest;
}

}  // namespace

void bessel_lambda(int twice_order, const double* q, double* out, int count) {
  const double order = twice_order / 2.0;
  const double series_limit = std::max(36.0, order * order);
  const double largest = largest_of(q, count);
  const bool all_small = largest <= series_limit;

  // The series of ₀F₁(; ν + 1; −q/4), cut where it is exact for the largest argument.
  std::array<double, kMostTerms> c;  // NOLINT(*-member-init): filled as far as it is read
  c[0] = 1;
  int last = 0;
  for (double term = 1; (last % 2 == 0 || std::abs(term) > 2e-16) && last + 1 < kMostTerms;) {
    ++last;
    const double ratio = -0.25 / (last * (last + order));
    c[last] = c[last - 1] * ratio;
    term *= ratio * (all_small ? largest : series_limit);
  }

  for (int i = 0; i < count; i += 4 * kLanes) {
    // Odd and even powers apart, for eight chains in all: Horner's rule waits on each product.
    std::array<Batch, 4> squared{};
    std::array<Batch, 4> odd{};
    std::array<Batch, 4> even{};
    for (int j = 0; j < 4; ++j) {
      squared[j] = load(q + i + j * kLanes) * load(q + i + j * kLanes);
      odd[j] = Batch(c[last]);
      even[j] = Batch(c[last - 1]);
    }
#pragma clang loop unroll(disable)
    for (int k = last - 2; k > 0; k -= 2) {
      for (int j = 0; j < 4; ++j) odd[j] = odd[j] * squared[j] + c[k];
      for (int j = 0; j < 4; ++j) even[j] = even[j] * squared[j] + c[k - 1];
    }
    for (int j = 0; j < 4; ++j) even[j] += odd[j] * load(q + i + j * kLanes);
    if (!all_small) {
      for (int j = 0; j < 4; ++j) {
        const Batch x = load(q + i + j * kLanes);
        const auto large = x > Batch(series_limit);
        if (xsimd::any(large)) even[j] = xsimd::select(large, lambda_by_recurrence(twice_order, x), even[j]);
      }
    }
    for (int j = 0; j < 4; ++j) store(out + i + j * kLanes, even[j]);
  }
}

void scaled_bessel_i(int order, const double* x, double* out, int count) {
  constexpr double kAsymptotic = 50;
  static constexpr std::array kSeries{hankel_series<13>(0), hankel_series<13>(1)};
  for (int i = 0; i < count; i += kLanes) {
    const Batch v = load(x + i);
    const Batch inverse = 1.0 / v;
    Batch value = polynomial(-inverse, kSeries[order]) * xsimd::sqrt(inverse * (0.5 / kPi));
    if (const auto large = v > Batch(kAsymptotic); !xsimd::all(large)) {
      value = xsimd::select(large, value, each_lane(v, order == 0 ? special::i0e : special::i1e));
    }
    store(out + i, value);
  }
}

}  // namespace cobnut::simd
