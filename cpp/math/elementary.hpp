// exp, log and sincos, written for two lanes without fused multiply-add, where they beat xsimd's
// in WebAssembly. Each is a table look-up and a short Taylor series, good to a few units
// in the last place. A lane outside the fast range goes to libm and never changes its neighbour.
#pragma once

#include <cmath>
#include <functional>
#include <utility>

#include "math/constants.hpp"
#include "math/simd.hpp"

namespace cobnut::simd {

/// Table entries per octave, or per turn.
inline constexpr int kTableSize = 256;

struct ElementaryTables {
  double round_magic;  ///< Adding it rounds to an integer, which lands in the low bits.
  double exp_steps, exp_limit, trig_steps, trig_limit;
  /// Steps, split so that a whole multiple of each part but the last is exact.
  std::array<double, 2> ln2, exp_step;
  std::array<double, 3> trig_step;
  std::array<double, 4> exp;
  std::array<double, 5> log;
  std::array<double, 2> sin;
  std::array<double, 3> cos;
  /// The bits of 2^(j/256), less the bits that j adds when it is shifted into the exponent.
  std::array<std::uint64_t, kTableSize> powers;
  /// 1/c and ln c for c = j/256 near 1, with j modulo 256; then the sine and cosine of j/256 turns.
  std::array<std::array<double, 2>, kTableSize> logarithms, circle;
};

/// Not constexpr: V8 rebuilds a vector literal from integers at each use, and a load is faster.
extern const ElementaryTables kElementary;

/// The table entry that each lane's low bits name, passed to `pick`.
template <class Result, class Table, class Pick>
[[gnu::always_inline]] inline Result look_up(const Table& table, Batch shifted, Pick pick) {
  std::array<std::uint64_t, kLanes> lanes;  // NOLINT(*-member-init)
  bits(shifted).store_unaligned(lanes.data());
  return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
    return Result(pick(table[static_cast<std::uint32_t>(lanes[Lane]) % kTableSize])...);
  }(std::make_index_sequence<kLanes>{});
}

template <class Table>
[[gnu::always_inline]] inline std::pair<Batch, Batch> look_up_pair(const Table& table, Batch shifted) {
  return {look_up<Batch>(table, shifted, [](const auto& pair) { return pair[0]; }),
          look_up<Batch>(table, shifted, [](const auto& pair) { return pair[1]; })};
}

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
  const ElementaryTables& t = kElementary;
  const Batch shifted = x * t.exp_steps + t.round_magic;
  const Batch k = shifted - t.round_magic;
  const Batch r = (x - k * t.exp_step[0]) - k * t.exp_step[1];
  const Batch power = from_bits(look_up<Bits>(t.powers, shifted, std::identity{}) + (bits(shifted) << 44));
  const Batch fast = power + power * (r * polynomial(r, t.exp));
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
  const ElementaryTables& t = kElementary;
  const auto [m, e] = mantissa_and_exponent(x);
  const Batch magic(t.round_magic / kTableSize);
  const Batch shifted = m + magic;
  const auto [inverse, logarithm] = look_up_pair(t.logarithms, shifted);
  const Batch r = (m - (shifted - magic)) * inverse;
  const Batch fast = (e * t.ln2[0] + logarithm) + (r + (r * r * polynomial(r, t.log) + e * t.ln2[1]));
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
  const ElementaryTables& t = kElementary;
  const Batch shifted = x * t.trig_steps + t.round_magic;
  const Batch k = shifted - t.round_magic;
  const Batch r = ((x - k * t.trig_step[0]) - k * t.trig_step[1]) - k * t.trig_step[2];
  const auto [s, c] = look_up_pair(t.circle, shifted);
  const Batch r2 = r * r;
  const Batch sin_r = r + r * r2 * polynomial(r2, t.sin);
  const Batch cos_r_less_1 = r2 * polynomial(r2, t.cos);
  const Batch sine = s + (s * cos_r_less_1 + c * sin_r);
  const Batch cosine = c + (c * cos_r_less_1 - s * sin_r);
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
