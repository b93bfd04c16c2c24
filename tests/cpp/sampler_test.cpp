// One-step invariance: a transition from exact draws gives exact draws, and those are independent.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "sampler/transition.hpp"

namespace cobnut {
namespace {

constexpr double kZLimit = 4.5;

struct UnequalScales final : Density {
  [[nodiscard]] int dimension() const override { return 2; }
  double log_density(const double* x, double* gradient) override {
    gradient[0] = -x[0];
    gradient[1] = -x[1] / 9;
    return (x[0] * gradient[0] + x[1] * gradient[1]) / 2;
  }
};

/// The largest |z| of the three second moments after one transition from each exact draw.
template <class Rules>
double largest_z(double step_size, int draws) {
  UnequalScales density;
  PhaseSpace space(density, identity_metric(2));
  Random random(1);
  Transition<Rules> transition(space, random);
  std::array<double, 3> sums{};
  int moved = 0;
  for (int i = 0; i < draws; ++i) {
    const std::array start{random.normal(), 3 * random.normal()};
    transition.begin(space.point_at(start), step_size, 10);
    while (transition.step()) continue;
    const double* x = transition.proposal()->position;
    moved += static_cast<int>(x[0] != start[0]);
    sums[0] += (x[0] * x[0] - 1) / std::numbers::sqrt2;
    sums[1] += (x[1] * x[1] / 9 - 1) / std::numbers::sqrt2;
    sums[2] += x[0] * x[1] / 3;
  }
  CHECK(moved > draws / 2);
  return std::max({std::abs(sums[0]), std::abs(sums[1]), std::abs(sums[2])}) / std::sqrt(draws);
}

struct IgnoresWeights : MultinomialRules {
  static Weight weigh(const PhasePoint& /*leaf*/, double /*error*/, double /*ratio*/) { return {.scaled = 1}; }
};

struct CapsWeights : MultinomialRules {
  static Weight weigh(const PhasePoint& /*leaf*/, double /*error*/, double ratio) {
    return {.scaled = std::min(1.0, ratio)};
  }
};

struct BiasedInsideSubtrees : MultinomialRules {
  static bool prefers_second(double first, double second, double uniform, bool /*top*/) {
    return MultinomialRules::prefers_second(first, second, uniform, true);
  }
};

TEST_CASE("A transition leaves exact draws exact", "[sampler]") {
  CHECK(largest_z<MultinomialRules>(GENERATE(0.3, 1.2), 100'000) < kZLimit);
}

TEST_CASE("The invariance test catches biased trees", "[sampler]") {
  CHECK(largest_z<IgnoresWeights>(1.2, 30'000) > kZLimit);
  CHECK(largest_z<CapsWeights>(1.2, 30'000) > kZLimit);
  CHECK(largest_z<BiasedInsideSubtrees>(0.3, 30'000) > kZLimit);
}

TEST_CASE("Every form of metric colours noise with the factor of its own matrix", "[sampler]") {
  Matrix direction(3, 1);
  direction << 0.6, 0, -0.8;
  const MetricRef low_rank = make_metric({.form = MassForm::kLowRank,
                                          .diagonal = Eigen::Vector3d(1, 4, 0.25),
                                          .matrix = direction,
                                          .eigenvalues = Vector::Constant(1, 30)});
  const MetricRef dense = make_metric({.form = MassForm::kDense, .matrix = low_rank->covariance()});
  for (const MetricRef& metric : {low_rank, dense, make_metric({.diagonal = Eigen::Vector3d(1, 4, 0.25)})}) {
    Matrix factor = Matrix::Identity(3, 3);
    for (int j = 0; j < 3; ++j) metric->colour(factor.col(j).data());
    CHECK(product(outer_product(factor, factor), metric->covariance()).isIdentity(1e-12));
  }
  CHECK(std::abs(low_rank->log_determinant() - dense->log_determinant()) < 1e-12);
}

}  // namespace
}  // namespace cobnut
