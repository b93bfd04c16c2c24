// Compiled for speed.
#include "math/elementary.hpp"

#include <bit>

namespace cobnut::simd {
namespace {

[[gnu::cold]] ElementaryTables make_tables() noexcept {
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  constexpr int kQuarter = kTableSize / 4;
  ElementaryTables t{.round_magic = 0x1.8p52,
                     .exp_steps = kTableSize * std::numbers::log2e,
                     .exp_limit = 707,
                     .trig_steps = kTableSize / (2 * kPi),
                     .trig_limit = 1e6,
                     .ln2 = {kLn2High, kLn2Low},
                     .exp_step = {kLn2High / kTableSize, kLn2Low / kTableSize},
                     .trig_step = {0x1.921fb54p-6, 0x1.10b461p-36, 0x1.a62633145c06ep-64},
                     .exp = {1, 1. / 2, 1. / 6, 1. / 24},
                     .log = {-1. / 2, 1. / 3, -1. / 4, 1. / 5, -1. / 6},
                     .sin = {-1. / 6, 1. / 120},
                     .cos = {-1. / 2, 1. / 24, -1. / 720}};
  for (int j = 0; j < kTableSize; ++j) {
    const double fraction = static_cast<double>(j) / kTableSize;
    t.powers[j] = std::bit_cast<std::uint64_t>(std::exp2(fraction)) - (static_cast<std::uint64_t>(j) << 44);
    const double c = fraction < 0.5 ? 1 + fraction : fraction;
    t.logarithms[j] = {1 / c, std::log(c)};
    // By quarter turns from the first quadrant, so that the zeros are exact.
    if (j < kQuarter) t.circle[j] = {std::sin(2 * kPi * fraction), std::sin(2 * kPi * (0.25 - fraction))};
    if (j >= kQuarter) t.circle[j] = {t.circle[j - kQuarter][1], -t.circle[j - kQuarter][0]};
  }
  return t;
}

}  // namespace

const ElementaryTables kElementary = make_tables();

double sum_of_logs(const double* x, int count) {
  constexpr int kGroup = 4 * kLanes;
  constexpr double kSafe = 0x1p250;  // Four such factors and a mantissa cannot overflow.
  Batch product(1.0);
  Batch exponent(0.0);
  int i = 0;
  for (; i + kGroup <= count; i += kGroup) {
    const Batch a = load(x + i);
    const Batch b = load(x + i + kLanes);
    const Batch c = load(x + i + 2 * kLanes);
    const Batch d = load(x + i + 3 * kLanes);
    const Batch least = xsimd::min(xsimd::min(a, b), xsimd::min(c, d));
    if (!xsimd::all((least > Batch(1 / kSafe)) & ((a + b) + (c + d) < Batch(kSafe)))) break;
    const auto [m, e] = mantissa_and_exponent(product * ((a * b) * (c * d)));
    product = m;
    exponent += e;
  }
  double total = i == 0 ? 0 : xsimd::reduce_add(simd::log(product) + exponent * std::numbers::ln2);
  for (; i < count; ++i) total += std::log(x[i]);
  return total;
}

}  // namespace cobnut::simd
