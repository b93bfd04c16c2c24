// Compiled for speed.
#include "interferometry/orbits/kepler.hpp"

#include <algorithm>
#include <tuple>

#include "graph/elementwise.hpp"
#include "graph/ops.hpp"

namespace cobnut::interferometry {

using simd::Batch;

namespace {

/// x^(2/3) to about 1e-5, which is all that the starter needs: a third of the exponent, and two Newton steps.
[[gnu::always_inline]] inline Batch rough_two_thirds_power(Batch x) {
  constexpr std::uint64_t kInverseCubeRootOfOne = 0x553ef0ff289dd796;
  simd::Bits third = (simd::bits(x) >> 2) + (simd::bits(x) >> 4);
  third += third >> 4;
  third += third >> 8;
  third += third >> 16;
  Batch y = simd::from_bits(simd::Bits(kInverseCubeRootOfOne) - third);
  const Batch share = x * (1.0 / 3);
  for (int step = 0; step < 2; ++step) y = y * (4.0 / 3) - (share * y) * (y * (y * y));
  return x * y;
}

/// The mean anomaly brought into [0, π], with Markley's cubic starter for it.
struct Start {
  Batch turns, mean, anomaly;
};

[[gnu::always_inline]] inline Start start_kepler(Batch mean_anomaly, Batch e) {
  const Batch turns = 2 * kPi * xsimd::nearbyint(mean_anomaly * (0.5 / kPi));
  const Batch m = xsimd::abs(mean_anomaly - turns);
  const Batch alpha = 3 * kPi * kPi / (kPi * kPi - 6) + (kPi - m) * (1.6 * kPi / (kPi * kPi - 6) / (1.0 + e));
  const Batch d = 3.0 * (1.0 - e) + alpha * e;
  const Batch q = 2.0 * alpha * d * (1.0 - e) - m * m;
  const Batch r = 3.0 * alpha * d * (d - 1.0 + e) * m + m * m * m;
  const Batch w = rough_two_thirds_power(r + xsimd::sqrt(q * q * q + r * r));
  const Batch sum = w * w + w * q + q * q;
  return {turns, m, (2.0 * r * w + m * sum) / (d * sum)};
}

[[gnu::always_inline]] inline Batch finish_kepler(Batch mean_anomaly, Batch e, const Start& start, Batch sine,
                                                  Batch cosine) {
  const Batch f2 = e * sine;
  const Batch f3 = e * cosine;
  const Batch f0 = start.mean - start.anomaly + f2;
  const Batch f1 = 1.0 - f3;
  const Batch third = f0 * f1 / (f1 * f1 + 0.5 * f0 * f2);
  const Batch fourth = f0 / (f1 + third * (0.5 * f2 + third * f3 * (1.0 / 6)));
  const Batch fifth = f0 / (f1 + fourth * (0.5 * f2 + fourth * (f3 * (1.0 / 6) - fourth * f2 * (1.0 / 24))));
  return xsimd::select((e >= Batch(0.0)) & (e < Batch(1.0)),
                       start.turns + xsimd::copysign(start.anomaly + fifth, mean_anomaly - start.turns), Batch(kNaN));
}

/// `stride` is 1 for an array, and 0 for one number.
Batch load_operand(const double* from, int stride, int index) {
  return stride == 0 ? Batch(*from) : simd::load(from + index);
}

// Markley (1995), Celestial Mechanics 63, 101: a cubic starter and one fifth-order correction reach machine precision
// with no iteration. Each is a long chain of dependent operations, so a block goes through them stage by stage.
[[gnu::noinline]] void solve_all(const double* means, int mean_stride, const double* eccentricities, int stride,
                                 double* out, int count) {
  constexpr int kBatches = 8;
  for (int first = 0; first < count; first += kBatches * simd::kLanes) {
    const int batches = std::min(kBatches, (count - first + simd::kLanes - 1) / simd::kLanes);
    const auto mean = [&](int j) { return load_operand(means, mean_stride, first + j * simd::kLanes); };
    const auto e = [&](int j) { return load_operand(eccentricities, stride, first + j * simd::kLanes); };
    std::array<Start, kBatches> starts;          // NOLINT(*-member-init)
    std::array<Batch, kBatches> sines, cosines;  // NOLINT(*-member-init)
    for (int j = 0; j < batches; ++j) starts[j] = start_kepler(mean(j), e(j));
    for (int j = 0; j < batches; ++j) std::tie(sines[j], cosines[j]) = simd::sincos(starts[j].anomaly);
    for (int j = 0; j < batches; ++j)
      simd::store(out + first + j * simd::kLanes, finish_kepler(mean(j), e(j), starts[j], sines[j], cosines[j]));
  }
}

template <int MeanStride, int EccentricityStride>
void kepler_kernel(const Step& step) {
  solve_all(step.in[0], MeanStride, step.in[1], EccentricityStride, step.out, step.count);
}

}  // namespace

Batch solve_kepler(Batch mean_anomaly, Batch eccentricity) {
  std::array<double, simd::kLanes> means{};
  std::array<double, simd::kLanes> lanes{};
  simd::store(means.data(), mean_anomaly);
  simd::store(lanes.data(), eccentricity);
  solve_all(means.data(), 1, lanes.data(), 1, lanes.data(), simd::kLanes);
  return simd::load(lanes.data());
}

Expr eccentric_anomaly(const Expr& mean_anomaly, const Expr& eccentricity) {
  const Kernel scalar = [](const Step& step) { *step.out = solve_kepler(*step.in[0], *step.in[1]).first(); };
  static const auto primitive =
      define("kepler", {kepler_kernel<1, 1>, kepler_kernel<0, 1>, kepler_kernel<1, 0>, scalar},
             [](const Expr& out, int input, const Expr& seed) {
               const Expr per_mean = seed / (1 - out.input(1) * cos(out));
               return input == 0 ? per_mean : per_mean * sin(out);
             });
  return eccentricity.equals(0) ? mean_anomaly : map(primitive, {mean_anomaly, eccentricity});
}

}  // namespace cobnut::interferometry
