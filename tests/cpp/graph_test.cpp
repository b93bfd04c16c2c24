// One property, checked for every primitive: both derivative rules agree with finite differences.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <functional>
#include <set>

#include "graph/differentiate.hpp"
#include "graph/groups.hpp"
#include "graph/ops.hpp"
#include "graph/program.hpp"
#include "interferometry/imaging/gridding.hpp"
#include "interferometry/likelihood/closure_phasor.hpp"
#include "interferometry/orbits/kepler.hpp"
#include "math/matrix.hpp"
#include "math/random.hpp"

namespace cobnut {
namespace {

using X = const Expr&;

/// A function of two arrays whose entries lie between 0.2 and 0.8.
struct Case {
  const char* name;
  std::function<Expr(X, X)> build;
  double tolerance = 1e-6;
  double step = 1e-6;
};

template <Expr (*Function)(X)>
Expr of_first(X a, X /*b*/) {
  return Function(a);
}

const std::vector<Case> kElementwise{
    {"add", [](X a, X b) { return a + b; }},
    {"subtract", [](X a, X b) { return a - b; }},
    {"multiply", [](X a, X b) { return a * b; }},
    {"divide", [](X a, X b) { return a / b; }},
    {"fused arithmetic", [](X a, X b) { return (a * b - sin(a) * cos(a)) * (b - a * a) + a; }},
    {"where", [](X a, X b) { return where(less(a, b), sqrt(b - a), a * less_equal(b, a) + equal(a, b)); }},
    {"minimum", minimum},
    {"maximum", maximum},
    {"abs", [](X a, X b) { return abs(a - b); }},
    {"floor", [](X a, X b) { return floor(3 * a) * b; }},
    {"sqrt", of_first<sqrt>},
    {"exp", of_first<exp>},
    {"expm1", of_first<expm1>},
    {"log", of_first<log>},
    {"log1p", of_first<log1p>},
    {"pow", [](X a, X b) { return pow(a, b); }},
    {"sin", of_first<sin>},
    {"cos", of_first<cos>},
    {"asin", of_first<asin>},
    {"acos", of_first<acos>},
    {"atan", of_first<atan>},
    {"atan2", [](X a, X b) { return atan2(a, b - 0.5); }},
    {"tanh", of_first<tanh>},
    {"logistic", of_first<logistic>},
    {"softplus", of_first<softplus>},
    {"log_add_exp", [](X a, X b) { return log_add_exp({a, b}); }},
    {"lgamma", of_first<lgamma>},
    {"polygamma", [](X a, X) { return polygamma(1, a + 1); }},
    {"erf", of_first<erf>},
    {"log_normal_cdf", [](X a, X) { return log_normal_cdf(10 - 60 * a); }},
    {"exprel", [](X a, X) { return exprel(4 * a - 2); }},
    {"scaled_bessel_i", [](X a, X b) { return scaled_bessel_i(0, 100 * a) + scaled_bessel_i(1, 100 * b); }},
    {"bessel_lambda", [](X a, X b) { return bessel_lambda(1, 90 * a) + bessel_lambda(2, 90 * b); }},
    {"gamma_p", [](X a, X b) { return gamma_p(3 * a, 3 * b); }},
    {"gamma_q", [](X a, X b) { return gamma_q(3 * a, 3 * b); }},
    {"beta_i", [](X a, X b) { return beta_i(3 * a, 1 + b, a * b); }},
    {"kepler", [](X a, X b) { return interferometry::eccentric_anomaly(20 * a, b); }},
    {"sum", [](X a, X b) { return sum(exp(a + b)); }},
    {"dot", [](X a, X b) { return sum(a * b); }},
    {"sum_of_softplus", [](X a, X b) { return sum(softplus(60 * (a - b))); }},
    {"sum_of_logs", [](X a, X b) { return sum(log(a + b)); }},
};

Expr squares(X x) { return x.with_shape({4, 3, 3}); }
Expr definite(X x) { return squares(x) + triangle_mask(x.graph(), 3, 0, 3, 0); }

Expr fixed_matrix(X like) {
  std::vector<double> entries(36);
  Random(1).fill_normal(entries);
  return like.graph().constant(entries, {6, 6});
}

/// These take arrays of 36 entries.
const std::vector<Case> kStructured{
    {"fill", [](X a, X b) { return concatenate({sum(a).with_shape({5}), b}); }},
    {"slice", [](X a, X b) { return slice(a, 3, 20) * slice(b, 10, 20) + slice(a, 0, 20); }},
    {"gather", [](X a, X) { return gather(a, {5, 5, 0, 35, 7}); }},
    {"scatter_add", [](X a, X) { return scatter_add(slice(a, 0, 5), {2, 2, 0, 6, 2}, 8); }},
    {"runs of scatter_add", [](X a, X) { return sum_last(a.with_shape({3, 12})); }},
    {"max_last", [](X a, X) { return max_last(a.with_shape({4, 9})); }},
    {"batched product", [](X a, X b) { return matmul(squares(a), squares(b)); }},
    {"narrow product", [](X a, X b) { return matmul(a.with_shape({2, 18}), b.with_shape({18, 2})); }},
    {"tiled product", [](X a, X b) { return matmul(a.with_shape({4, 9}), b.with_shape({9, 4})); }},
    {"vector products",
     [](X a, X b) {
       return matmul(a.with_shape({6, 6}), slice(b, 0, 6)) + matmul(slice(a, 0, 6), b.with_shape({6, 6}));
     }},
    {"single_product",
     [](X a, X b) {
       return constant_product(fixed_matrix(a), a.with_shape({6, 6}), true) +
              constant_product(b.with_shape({6, 6}), fixed_matrix(a), true);
     },
     1e-4, 1e-1},
    {"cholesky", [](X a, X) { return cholesky(definite(a)); }},
    {"solve_lower", [](X a, X b) { return solve_lower(definite(a), squares(b)); }},
    {"solve_lower, transposed", [](X a, X b) { return solve_lower(definite(a), squares(b), true); }},
    {"solve", [](X a, X b) { return solve(definite(a), squares(b)); }},
    {"recurrence", [](X a, X b) { return linear_recurrence({1}, {a}, b); }},
    {"recurrence with lags", [](X a, X b) { return linear_recurrence({1, 3}, {a, -a * b}, b); }},
    {"closure_phasor",
     [](X a, X b) {
       const auto [re, im] =
           interferometry::closure_phasor({.re = a, .im = b - 0.5}, {0, 1, 2, 0, 4, 5, 9, 4, 2}, {0.1, 2, -1});
       return concatenate({re, im});
     }},
    {"interpolate",
     [](X a, X) {
       const std::array columns{5.2, 6.4};
       const std::array rows{6.1, 5.5};
       const Expr lattice = concatenate({a, sin(a), cos(a), exp(a)});
       const auto [re, im] = interferometry::Interpolation(columns, rows, 12)({.re = lattice, .im = square(lattice)});
       return concatenate({re, im});
     }},
};

/// Checks Jv and wᵀJ at a random point, and notes which primitives' rules that exercised.
void check_derivatives(const Case& given, const Shape& first, const Shape& second, bool of_gradient,
                       std::set<std::string>& checked) {
  CAPTURE(given.name, first, second, of_gradient);
  Graph graph;
  const Exprs inputs{graph.input(first), graph.input(second)};
  const Exprs changes{graph.input(first), graph.input(second)};
  Expr out = given.build(inputs[0], inputs[1]);
  // Some primitives arise only as the adjoints of others.
  if (of_gradient) out = concatenate(gradient(sum(square(out + 1)), inputs));
  for (const int id : graph.ancestors({out})) {
    if (graph.node(id).primitive) checked.emplace(graph.node(id).primitive->name());
  }
  const Expr weights = graph.input(out.shape());
  Program value({inputs}, {out});
  Program derivatives({inputs, changes, {weights}},
                      {push_forward(out, inputs, changes), concatenate(pull_back(out, weights, inputs))});

  Random random(first.size(), second.size());
  std::vector<double> x(value.input().size());
  std::vector<double> v(x.size());
  std::vector<double> w(out.size());
  for (double& entry : x) entry = 0.2 + 0.6 * random.uniform();
  random.fill_normal(v);
  random.fill_normal(w);
  derivatives.run(x);
  derivatives.run(v, 1);
  derivatives.run(w, 2);

  std::vector<double> slope(w.size());
  for (const double step : {given.step, -given.step}) {
    for (int i = 0; i < length(x); ++i) value.input()[i] = x[i] + step * v[i];
    value.run();
    for (int i = 0; i < length(w); ++i) slope[i] += value.output(0)[i] / (2 * step);
  }
  const double allowed = given.tolerance * (1 + std::sqrt(matrix::dot(slope.data(), slope.data(), length(w))));
  for (int i = 0; i < length(w); ++i) REQUIRE(std::abs(derivatives.output(0)[i] - slope[i]) < allowed);
  const double pulled = matrix::dot(derivatives.output(1).data(), v.data(), length(v));
  REQUIRE(std::abs(pulled - matrix::dot(w.data(), slope.data(), length(w))) < allowed);
}

TEST_CASE("Forward and reverse derivatives agree with finite differences", "[graph]") {
  std::set<std::string> checked;
  // Scalars and arrays take different kernels, and 301 entries take two blocks and a part of a register.
  const std::vector<std::pair<Shape, Shape>> shapes{{{}, {}}, {{5}, {}}, {{}, {5}}, {{2, 1}, {3}}, {{301}, {301}}};
  for (const Case& each : kElementwise) {
    for (const auto& [first, second] : shapes) check_derivatives(each, first, second, false, checked);
  }
  for (const Case& each : kStructured) {
    for (const bool of_gradient : {false, true}) check_derivatives(each, {36}, {36}, of_gradient, checked);
  }
  for (const char* name :
       {"fill", "concatenate", "single_product", "recurrence_transposed", "spread_to_legs", "spread"}) {
    CAPTURE(name);
    CHECK(checked.contains(name));
  }
}

TEST_CASE("Work done by groups gives the same value and gradient", "[graph]") {
  constexpr int kRows = 300;
  Graph graph;
  const Exprs inputs{graph.input({12, 2}), graph.input({5}), graph.input({})};
  Random random(1);
  Indices first, second, crossed;
  std::vector<double> dose, time;
  for (int row = 0; row < kRows; ++row) {
    const int group = static_cast<int>(random.next() % 11);  // The last group has no rows.
    first.push_back(2 * group);
    second.push_back(2 * group + 1);
    crossed.push_back(row % 5);
    dose.push_back(1 + group);
    time.push_back(random.uniform());
  }
  const Expr rate = exp(inputs[2] + gather(inputs[0], first));
  const Expr level = graph.constant(dose) * rate / sqrt(gather(inputs[0], second));
  const Expr plain = sum(level * exp(-rate * graph.constant(time)) * sin(gather(inputs[1], crossed) + rate));
  const Expr grouped = by_groups(plain);
  const auto long_nodes = [&](X root) {
    return std::ranges::count(graph.ancestors({root}), kRows, [&](int id) { return graph.node(id).size; });
  };
  CHECK(long_nodes(grouped) <= long_nodes(plain) - 6);

  Program program({inputs}, {concatenate({plain, concatenate(gradient(plain, inputs))}),
                             concatenate({grouped, concatenate(gradient(grouped, inputs))})});
  for (double& entry : program.input()) entry = random.uniform();
  program.input()[23] = -1;  // Its square root is never used.
  program.run();
  for (int i = 0; i < length(program.output(0)); ++i)
    CHECK(std::abs(program.output(1)[i] - program.output(0)[i]) <= 1e-11 * (1 + std::abs(program.output(0)[i])));
}

TEST_CASE("stop_gradient keeps the value and drops the derivative", "[graph]") {
  Graph graph;
  const Expr x = graph.input({});
  const Expr y = stop_gradient(x) * x;
  Program program({{x}}, {y, gradient(y, {x})[0], push_forward(y, {x}, {x.number(1)})});
  program.run(std::array{3.0});
  CHECK(program.output(0)[0] == 9);
  CHECK(program.output(1)[0] == 3);
  CHECK(program.output(2)[0] == 3);
}

}  // namespace
}  // namespace cobnut
