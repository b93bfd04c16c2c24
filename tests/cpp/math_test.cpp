#include <catch2/catch_test_macros.hpp>

#include "math/elementary.hpp"
#include "math/matrix.hpp"
#include "math/random.hpp"

namespace cobnut {
namespace {

TEST_CASE("exp, log and sincos are good to a few units in the last place", "[math]") {
  Random random(1);
  double worst = 0;
  const auto compare = [&](simd::Batch got, double exact, double floor = 0) {
    worst = std::max(worst, std::abs(got.first() - exact) / std::max(std::abs(exact), floor));
  };
  for (int i = 0; i < 100'000; ++i) {
    const double x = (2 * random.uniform() - 1) * std::exp(20 * random.uniform() - 13.5);
    compare(simd::exp(x), std::exp(x));
    compare(simd::log(std::exp(x)), std::log(std::exp(x)), kSmallest);
    const auto [sine, cosine] = simd::sincos(1000 * x);
    compare(sine, std::sin(1000 * x), 1e-3);
    compare(cosine, std::cos(1000 * x), 1e-3);
  }
  CHECK(worst < 1e-15);
}

TEST_CASE("Products of every small shape agree with the definition", "[math]") {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto extent = [&] { return 1 + static_cast<int>((trial % 30 == 0 ? 90 : 14) * random.uniform()); };
    const std::array size{extent(), extent(), extent()};
    const auto [rows, inner, columns] = size;
    std::vector<double> a(rows * inner);
    std::vector<double> b(inner * columns);
    std::vector<double> c(rows * columns);
    random.fill_normal(a);
    random.fill_normal(b);
    matrix::multiply(a.data(), b.data(), c.data(), rows, inner, columns);
    double worst = 0;
    for (int i = 0; i < rows * columns; ++i) {
      for (int k = 0; k < inner; ++k) c[i] -= a[i / columns * inner + k] * b[k * columns + i % columns];
      worst = std::max(worst, std::abs(c[i]));
    }
    CAPTURE(size);
    REQUIRE(worst < 1e-12);
  }
}

// tests/web/distributions.test.js holds the WebAssembly build to the same value.
TEST_CASE("A random stream is the same in every build", "[math]") { CHECK(Random(1).uniform() == 0.3476207343725527); }

}  // namespace
}  // namespace cobnut
