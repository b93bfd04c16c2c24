// The kernels natively, beside the libraries' own. They are tuned for WebAssembly, where `npm run bench` times them
// through the public API.
#include <benchmark/benchmark.h>

#include "math/eigen.hpp"
#include "math/elementary.hpp"
#include "math/matrix.hpp"
#include "sampler/transition.hpp"

namespace cobnut {
namespace {

using simd::Batch;

template <auto Function>
void elementwise(benchmark::State& state) {
  const Vector in = Vector::LinSpaced(256, 0.1, 20);
  Vector out(in.size());
  while (state.KeepRunningBatch(in.size())) {
    for (int i = 0; i < in.size(); i += simd::kLanes) simd::store(&out[i], Function(simd::load(&in[i])));
    benchmark::DoNotOptimize(out.data());
    benchmark::ClobberMemory();
  }
}

Batch sum_of(const std::pair<Batch, Batch>& pair) { return pair.first + pair.second; }

BENCHMARK(elementwise<[](Batch x) { return simd::exp(x); }>)->Name("exp");
BENCHMARK(elementwise<[](Batch x) { return xsimd::exp(x); }>)->Name("exp/xsimd");
BENCHMARK(elementwise<[](Batch x) { return simd::log(x); }>)->Name("log");
BENCHMARK(elementwise<[](Batch x) { return xsimd::log(x); }>)->Name("log/xsimd");
BENCHMARK(elementwise<[](Batch x) { return sum_of(simd::sincos(x)); }>)->Name("sincos");
BENCHMARK(elementwise<[](Batch x) { return sum_of(xsimd::sincos(x)); }>)->Name("sincos/xsimd");

template <bool ByEigen>
void matrix_product(benchmark::State& state) {
  const int n = static_cast<int>(state.range(0));
  const Matrix a = Matrix::Random(n, n);
  Matrix c(n, n);
  while (state.KeepRunning()) {
    if constexpr (ByEigen) {
      c.noalias() = a * a;
    } else {
      matrix::multiply(a.data(), a.data(), c.data(), n, n, n);
    }
    benchmark::DoNotOptimize(c.data());
  }
}

BENCHMARK(matrix_product<false>)->Name("product")->Arg(11)->Arg(64);
BENCHMARK(matrix_product<true>)->Name("product/Eigen")->Arg(11)->Arg(64);

struct UnitNormal final : Density {
  [[nodiscard]] int dimension() const override { return 10; }
  double log_density(const double* x, double* gradient) override {
    for (int i = 0; i < 10; ++i) gradient[i] = -x[i];
    return matrix::dot(x, gradient, 10) / 2;
  }
};

void nuts_step(benchmark::State& state) {
  UnitNormal density;
  PhaseSpace space(density, identity_metric(10));
  Random random;
  Transition<> transition(space, random);
  transition.begin(space.point_at(std::array<double, 10>{}), 0.1, 10);
  while (state.KeepRunning()) {
    if (!transition.step()) transition.begin(transition.proposal(), 0.1, 10);
  }
}

BENCHMARK(nuts_step);

}  // namespace
}  // namespace cobnut
