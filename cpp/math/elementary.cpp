// Compiled for speed.
#include "math/elementary.hpp"

namespace cobnut::simd {
namespace {

/// ±1/n! for n = first, first + stride, …, with signs that alternate if `sign` is −1.
template <std::size_t N>
constexpr std::array<double, N> inverse_factorials(int first, int stride, double sign) {
  std::array<double, N> series{};
  double numerator = sign;
  for (std::size_t i = 0; i < N; ++i, numerator *= sign) {
    double factorial = 1;
    for (int k = 2; k <= first + static_cast<int>(i) * stride; ++k) factorial *= k;
    series[i] = numerator / factorial;
  }
  return series;
}

}  // namespace

constinit ElementaryTables elementary_tables{
    .round_magic = 0x1.8p52,
    .log2_e = std::numbers::log2e,
    .ln2_high = 0x1.62e42feep-1,
    .ln2_low = 0x1.a39ef35793c76p-33,
    .exp_limit = 707,
    .two_over_pi = 2 / kPi,
    .trig_limit = 1e6,
    .half_pi = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69},
    .exp = inverse_factorials<12>(1, 1, 1),
    .atanh = {2., 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19},
    .sin = inverse_factorials<7>(3, 2, -1),
    .cos = inverse_factorials<8>(2, 2, -1),
};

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
