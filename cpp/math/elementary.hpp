// exp, log and sincos, written for two lanes without fused multiply-add, where they beat xsimd's
// (tests/bench/kernels.cpp). Each is a range reduction and a Taylor series, good to a few units in
// the last place. A lane outside the fast range goes to libm and never changes its neighbour.
#pragma once

#include <cmath>
#include <utility>

#include "math/constants.hpp"
#include "math/simd.hpp"

namespace cobnut::simd {

struct ElementaryTables {
  double round_magic;  ///< Adding it rounds to an integer, which lands in the low bits.
  double log2_e, ln2_high, ln2_low, exp_limit;
  double two_over_pi, trig_limit;
  std::array<double, 3> half_pi;  ///< Split so that k times the first two parts is exact.
  std::array<double, 12> exp;
  std::array<double, 10> atanh;
  std::array<double, 7> sin;
  std::array<double, 8> cos;
};

/// Not const: V8 rebuilds a vector literal from integers at each use, and a load is faster.
extern ElementaryTables elementary_tables;

/// Σ c[i] x^i as two interleaved Horner chains, which halves the latency.
template <std::size_t N>
[[gnu::always_inline]] inline Batch polynomial(Batch x, const std::array<double, N>& c) {
  const Batch x2 = x * x;
  Batch high(c[N - 1]);
  Batch low(c[N - 2]);
#pragma GCC unroll 16
  for (int i = static_cast<int>(N) - 3; i >= 0; i -= 2) {
    high = high * x2 + c[i];
    if (i > 0) low = low * x2 + c[i - 1];
  }
  return N % 2 == 0 ? high * x + low : low * x + high;
}

[[gnu::always_inline]] inline Batch exp(Batch x) {
  const ElementaryTables& t = elementary_tables;
  const Batch shifted = x * t.log2_e + t.round_magic;
  const Batch k = shifted - t.round_magic;
  const Batch r = (x - k * t.ln2_high) - k * t.ln2_low;
  const Batch mantissa = r * polynomial(r, t.exp) + t.exp[0];
  const Batch fast = from_bits(bits(mantissa) + (bits(shifted) << 52));
  const auto in_range = xsimd::abs(x) < Batch(t.exp_limit);
  if (xsimd::all(in_range)) [[likely]] {
    return fast;
  }
  return xsimd::select(in_range, fast, each_lane(x, [](double v) { return std::exp(v); }));
}

/// x = m 2^e with m in [√½, √2), for positive normal x.
[[gnu::always_inline]] inline std::pair<Batch, Batch> mantissa_and_exponent(Batch x) {
  constexpr std::uint64_t kSqrtHalf = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kOne = 0x3ff0000000000000;
  constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
  const Bits biased = (bits(x) + Bits(kOne - kSqrtHalf)) >> 52;
  return {from_bits(bits(x) - (biased << 52) + Bits(kOne)), from_bits(biased | Bits(kTwoTo52)) - (0x1p52 + 1023)};
}

inline auto is_positive_normal(Batch x) { return (x >= Batch(kSmallest)) & (x <= Batch(kLargest)); }

[[gnu::always_inline]] inline Batch log(Batch x) {
  const ElementaryTables& t = elementary_tables;
  const auto [m, e] = mantissa_and_exponent(x);
  const Batch s = (m - t.exp[0]) / (m + t.exp[0]);  // ln m = 2 atanh s
  const Batch fast = e * t.ln2_high + (s * polynomial(s * s, t.atanh) + e * t.ln2_low);
  const auto in_range = is_positive_normal(x);
  if (xsimd::all(in_range)) [[likely]] {
    return fast;
  }
  return xsimd::select(in_range, fast, each_lane(x, [](double v) { return std::log(v); }));
}

[[gnu::always_inline]] inline Batch log1p(Batch x) {
  const Batch u = x + 1.0;
  const Batch lost_in_rounding = (x - (u - 1.0)) / u;
  return simd::log(u) + xsimd::select(is_positive_normal(u), lost_in_rounding, Batch(0.0));
}

[[gnu::always_inline]] inline std::pair<Batch, Batch> sincos(Batch x) {
  const ElementaryTables& t = elementary_tables;
  const Batch shifted = x * t.two_over_pi + t.round_magic;
  const Batch k = shifted - t.round_magic;
  const Batch r = ((x - k * t.half_pi[0]) - k * t.half_pi[1]) - k * t.half_pi[2];
  const Batch r2 = r * r;
  const Bits s = bits(r + r * r2 * polynomial(r2, t.sin));
  const Bits c = bits(r2 * polynomial(r2, t.cos) + t.exp[0]);
  // Bit 0 of k swaps the two; bit 1 negates the sine, and bit 1 of k + 1 the cosine.
  const Bits odd = bits(shifted) << 63;
  const Bits sign = (bits(shifted) >> 1) << 63;
  const Bits swap = (s ^ c) & (Bits(0) - (odd >> 63));
  const Batch sine = from_bits(s ^ swap ^ sign);
  const Batch cosine = from_bits(c ^ swap ^ sign ^ odd);
  const auto in_range = xsimd::abs(x) < Batch(t.trig_limit);
  if (xsimd::all(in_range)) [[likely]] {
    return {sine, cosine};
  }
  return {xsimd::select(in_range, sine, each_lane(x, [](double v) { return std::sin(v); })),
          xsimd::select(in_range, cosine, each_lane(x, [](double v) { return std::cos(v); }))};
}

/// Σ ln x[i], as the logarithm of a running product whose exponent is kept apart.
double sum_of_logs(const double* x, int count);

}  // namespace cobnut::simd
