// Compiled for speed.
#include "interferometry/orbits/kepler.hpp"

#include "graph/elementwise.hpp"
#include "graph/map_kernel.hpp"
#include "graph/ops.hpp"

namespace cobnut::interferometry {

using simd::Batch;

// Markley (1995), Celestial Mechanics 63, 101: a cubic starter and one fifth-order correction reach
// machine precision with no iteration, so both lanes do the same work.
Batch solve_kepler(Batch mean_anomaly, Batch eccentricity) {
  const Batch e = eccentricity;
  const Batch turns = 2 * kPi * xsimd::nearbyint(mean_anomaly * (0.5 / kPi));
  const Batch m = xsimd::abs(mean_anomaly - turns);
  const Batch alpha = (3 * kPi * kPi + 1.6 * kPi * (kPi - m) / (1.0 + e)) * (1 / (kPi * kPi - 6));
  const Batch d = 3.0 * (1.0 - e) + alpha * e;
  const Batch q = 2.0 * alpha * d * (1.0 - e) - m * m;
  const Batch r = 3.0 * alpha * d * (d - 1.0 + e) * m + m * m * m;
  const Batch w = simd::exp(simd::log(r + xsimd::sqrt(q * q * q + r * r)) * (2.0 / 3));
  const Batch start = (2.0 * r * w / (w * w + w * q + q * q) + m) / d;

  const auto [sine, cosine] = simd::sincos(start);
  const Batch f2 = e * sine;
  const Batch f3 = e * cosine;
  const Batch f0 = m - start + f2;
  const Batch f1 = 1.0 - f3;
  const Batch third = f0 * f1 / (f1 * f1 + 0.5 * f0 * f2);
  const Batch fourth = f0 / (f1 + third * (0.5 * f2 + third * f3 * (1.0 / 6)));
  const Batch fifth = f0 / (f1 + fourth * (0.5 * f2 + fourth * (f3 * (1.0 / 6) - fourth * f2 * (1.0 / 24))));
  return xsimd::select((e >= Batch(0.0)) & (e < Batch(1.0)),
                       turns + xsimd::copysign(start + fifth, mean_anomaly - turns), Batch(kNaN));
}

Expr eccentric_anomaly(const Expr& mean_anomaly, const Expr& eccentricity) {
  static const auto primitive = define("kepler", map_kernels<2, 1>([](Batch m, Batch e) { return solve_kepler(m, e); }),
                                       [](const Expr& out, int input, const Expr& seed) {
                                         const Expr per_mean = seed / (1 - out.input(1) * cos(out));
                                         return input == 0 ? per_mean : per_mean * sin(out);
                                       });
  return eccentricity.equals(0) ? mean_anomaly : map(primitive, {mean_anomaly, eccentricity});
}

}  // namespace cobnut::interferometry
