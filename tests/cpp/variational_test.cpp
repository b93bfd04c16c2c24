#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "diagnostics/pareto.hpp"
#include "target/function_target.hpp"
#include "variational/inference.hpp"

namespace cobnut::variational {
namespace {

/// Low-rank for the guide of that name, and dense for the others.
Frame random_frame(GuideKind kind, int n, Random& random) {
  Matrix root(n, n);
  Vector centre(n);
  random.fill_normal({root.data(), static_cast<std::size_t>(root.size())});
  random.fill_normal(span_of(centre));
  Matrix covariance = outer_product(root, root);
  for (int i = 0; i < n; ++i) covariance(i, i) += 1;
  if (kind != GuideKind::kLowRank) return {centre, make_metric({.form = MassForm::kDense, .matrix = covariance})};
  const int rank = (n + 1) / 2;
  const Spectrum spectrum = symmetric_spectrum(covariance);
  return {centre, make_metric({.form = MassForm::kLowRank,
                               .diagonal = covariance.diagonal(),
                               .matrix = spectrum.vectors.leftCols(rank),
                               .eigenvalues = spectrum.values.tail(rank)})};
}

Rows moved(Rows rows, int coordinate, double step) {
  rows[coordinate] += step;
  return rows;
}

Rows drawn_from(Guide& guide, Rows noise) {
  guide.draw(noise);
  return noise;
}

/// ln p = Σ sin z.
Row wavy_log_density(const Rows& z) {
  Row sum = 0;
  for (const Row& row : z) {
    for (int p = 0; p < kParticles; ++p) sum[p] += std::sin(row[p]);
  }
  return sum;
}

bool agrees(double actual, double expected, double tolerance) {
  return std::abs(actual - expected) <= tolerance * (1 + std::abs(expected));
}

}  // namespace

TEST_CASE("guides at random weights match numerical derivatives", "[variational]") {
  constexpr double kStep = 1e-6;
  const GuideKind kind =
      GENERATE(GuideKind::kBnaf, GuideKind::kIaf, GuideKind::kMvn, GuideKind::kDiagonal, GuideKind::kLowRank);
  const int n = GENERATE(1, 2, 4);
  CAPTURE(static_cast<int>(kind), n);
  Random random(n, static_cast<int>(kind));
  Guide guide(kind, random_frame(kind, n, random));
  const std::vector<double> rates = guide.rates();
  for (int i = 0; i < length(rates); ++i) guide.parameters()[i] = 0.15 * rates[i] * random.normal();
  guide.refresh();
  Particles particles(n);
  particles.draw_noise(random, kParticles, false);
  const Rows& noise = particles.noise;
  Rows z = noise;
  const Row log_q = guide.draw(z);

  SECTION("ln q holds the log determinant of the Jacobian") {
    for (int p = 0; p < kParticles; ++p) {
      Matrix jacobian(n, n);
      for (int j = 0; j < n; ++j) {
        const Rows ahead = drawn_from(guide, moved(noise, j, kStep));
        const Rows behind = drawn_from(guide, moved(noise, j, -kStep));
        for (int i = 0; i < n; ++i) jacobian(i, j) = (ahead[i][p] - behind[i][p]) / (2 * kStep);
      }
      const Matrix factor = triangular_factor(jacobian);
      double expected = log_standard_normal(noise)[p];
      for (int i = 0; i < n; ++i) expected -= std::log(factor(i, i));
      CHECK(agrees(log_q[p], expected, 1e-6));
    }
  }

  SECTION("the inverse undoes a draw") {
    const Row inverted = guide.invert(z);
    for (int p = 0; p < kParticles; ++p) {
      CHECK(agrees(inverted[p], log_q[p], 1e-9));
      for (int i = 0; i < n; ++i) CHECK(agrees(z[i][p], noise[i][p], 1e-9));
    }
  }

  SECTION("points 50 deviations out are reached") {
    Rows far = noise;
    for (Row& row : far) row = 50 * row;
    Rows back = far;
    const Row far_log_q = guide.invert(back);
    const Row far_log_noise = log_standard_normal(back);
    guide.draw(back);
    for (int p = 0; p < kParticles; ++p) {
      CHECK(std::isfinite(far_log_q[p]));
      // A flow may need enormous noise to get there, and its rounding error comes back with it.
      const double radius = std::sqrt(-2 * far_log_noise[p]);
      for (int i = 0; i < n; ++i) {
        CAPTURE(radius, back[i][p], far[i][p]);
        CHECK(agrees(back[i][p], far[i][p], 1e-8 + 1e-14 * radius));
      }
    }
  }

  SECTION("the path gradient is that of ln p − ln q, moving the draws but not q") {
    Row weights = 0;
    for (double& weight : weights.lanes) weight = random.uniform();
    Rows slopes = z;
    for (Row& row : slopes) {
      for (double& slope : row.lanes) slope = std::cos(slope);
    }
    std::vector<double> gradient(rates.size());
    guide.add_path_gradient(noise, slopes, weights, gradient);
    for (int i = 0; i < length(gradient); ++i) {
      const auto objective = [&](double step) {
        const double held = std::exchange(guide.parameters()[i], guide.parameters()[i] + step);
        guide.refresh();
        Rows draws = drawn_from(guide, noise);
        guide.parameters()[i] = held;
        guide.refresh();
        const Row log_p = wavy_log_density(draws);
        return total(weights * (log_p - guide.invert(draws)));
      };
      CAPTURE(i);
      CHECK(agrees(gradient[i], (objective(1e-5) - objective(-1e-5)) / 2e-5, 1e-5));
    }
  }
}

TEST_CASE("k̂ tells a perfect guide from a hopeless one", "[variational]") {
  constexpr int kDraws = 20000;
  const auto assessed = [](std::vector<double> log_ratios) { return assess(log_ratios); };
  std::vector<double> log_ratios(kDraws, 3);
  CHECK(assessed(log_ratios).khat == -kInfinity);
  CHECK(agrees(assessed(log_ratios).efficiency, 1, 1e-9));
  log_ratios[7] = 2000;
  CHECK(assessed(log_ratios).khat == kInfinity);
  log_ratios[7] = kNaN;
  CHECK(!(assessed(log_ratios).khat <= 0.7));
  CHECK(assessed(std::vector<double>(kDraws, -kInfinity)).khat == kInfinity);
  CHECK(agrees(pareto_threshold(100), 0.5, 1e-12));
  CHECK(pareto_threshold(kDraws) == 0.7);

  Random random(1);
  for (const double shape : {0.2, 0.5, 0.9}) {
    // The weights u^−k have a Pareto tail of shape k, and k̂ has the standard error (1 + k)/√tail.
    for (double& log_ratio : log_ratios) log_ratio = -shape * std::log(random.uniform());
    for (int i = 0; i < kDraws; i += 100) log_ratios[i] = -kInfinity;
    const Quality quality = assessed(log_ratios);
    CHECK(std::abs(quality.khat - shape) < 4.5 * (1 + shape) / std::sqrt(pareto_tail_length(kDraws)));
    for (const double shift : {-1500, 1500}) {
      std::vector<double> shifted = log_ratios;
      for (double& log_ratio : shifted) log_ratio += shift;
      const Quality other = assessed(shifted);
      CHECK(agrees(other.khat, quality.khat, 1e-8));
      CHECK(agrees(other.efficiency, quality.efficiency, 1e-8));
      CHECK(agrees(other.log_evidence - shift, quality.log_evidence, 1e-8));
    }
  }
}

TEST_CASE("every guide runs from end to end", "[variational]") {
  const int kind = GENERATE(0, 1, 2, 3, 4, 5);
  const int n = static_cast<GuideKind>(kind) == GuideKind::kLowRank ? kMostFullRank + 1 : 3;
  FunctionTarget target({{.name = "x", .shape = {n}}}, [n](const double* x, double* gradient) {
    double log_density = 0;
    for (int i = 0; i < n; ++i) {
      log_density -= (i + 1) * x[i] * x[i] / 2;
      if (gradient) gradient[i] = -(i + 1) * x[i];
    }
    return log_density;
  });
  Inference inference(target, {.starts = std::vector<Values>(static_cast<GuideKind>(kind) == GuideKind::kMvn ? 2 : 1),
                               .guide = static_cast<GuideKind>(kind),
                               .training = {.steps = 30, .particles = 11},
                               .draws = 9,
                               .resample = true});
  while (inference.step()) continue;
  CHECK(length(inference.take_draws().values) == 9 * n);
  CHECK(agrees(inference.outcome().quality.elbo, (n * kLogTwoPi - std::lgamma(n + 1)) / 2, 1e-4));
}

}  // namespace cobnut::variational
