// Filon's method: V is interpolated by Legendre polynomials through Gauss's nodes, and the mean of
// P_k(t) exp(i t drift) is i^k j_k(drift). With no drift that is Gauss's own rule.
#include "interferometry/imaging/smearing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/ops.hpp"
#include "interferometry/imaging/quadrants.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kMostChannelNodes = 48;

double legendre(int degree, double t) {
  double before = 0;
  double value = 1;
  for (int k = 0; k < degree; ++k) before = std::exchange(value, ((2 * k + 1) * t * value - k * before) / (k + 1));
  return value;
}

struct ChannelNode {
  double place;
  double weight;  ///< They sum to 1.
};

ChannelNode gauss_node(int index, int nodes) {
  double t = std::cos(kPi * (index + 0.75) / (nodes + 0.5));
  double slope = 1;
  for (int iteration = 0; iteration < 8; ++iteration) {
    slope = nodes * (legendre(nodes - 1, t) - t * legendre(nodes, t)) / (1 - t * t);
    t -= legendre(nodes, t) / slope;
  }
  return {.place = t, .weight = 1 / ((1 - t * t) * slope * slope)};
}

/// From the remainders of Gauss's rule and of interpolation, for exp(i t phase).
int nodes_for(double phase, bool drifts, double tolerance) {
  double error = 1;
  for (int n = 1; n <= kMostChannelNodes; ++n) {
    error *= drifts ? phase / (2 * n - 1) : phase * phase * n / (2.0 * (2 * n + 1) * (2 * n - 1) * (2 * n - 1));
    if (error < tolerance) return n;
  }
  refuse("the image is ", rounded(phase / kPi), " times as wide as the field that the channels' widths leave ",
         "unsmeared, which is past the limit; use a smaller image, or smearing: false");
}

}  // namespace

Complex smeared(const std::function<Complex(const SkyVector&)>& visibility, double radius, const Sampling& sampling,
                const Expr& drift, double tolerance) {
  const auto& [east, north] = sampling.frequency;
  const Expr half_width = sampling.relative_bandwidth / 2;
  if (half_width.equals(0)) return visibility(sampling.frequency);
  const Expr reach = max_last((half_width * sqrt(square(east) + square(north))).flat());
  if (!reach.is_constant())
    refuse("an image cannot be smeared while wavel_scale or north_angle is free; fix them, or give smearing: false");
  const int nodes = nodes_for(2 * kPi * radius * reach.at(0), !drift.equals(0), tolerance);
  std::vector<ChannelNode> rule;
  for (int n = 0; n < nodes; ++n) rule.push_back(gauss_node(n, nodes));

  Graph& graph = east.graph();
  const Shape shape{nodes, std::max(east.size(), north.size())};
  const Expr stretch = 1 + tabulate(graph, nodes, 1, [&](int n, int) { return rule[n].place; }) * half_width;
  const Complex across = visibility(
      {.east = broadcast_to(stretch * east, shape).flat(), .north = broadcast_to(stretch * north, shape).flat()});

  const Expr zero = graph.constant(0);
  Complex mean{.re = zero, .im = zero};
  Complex power{.re = zero + 1, .im = zero};  // (i drift)^k / (2k − 1)!!
  for (int k = 0; k < (drift.equals(0) ? 1 : nodes); ++k) {
    const Expr weights =
        tabulate(graph, 1, nodes, [&](int, int n) { return rule[n].weight * legendre(k, rule[n].place); });
    const auto coefficient = [&](const Expr& part) { return matmul(weights, part.with_shape(shape)).flat(); };
    mean = mean + bessel_lambda(2 * k + 1, square(drift)) * power *
                      Complex{.re = coefficient(across.re), .im = coefficient(across.im)};
    power = power * Complex{.re = zero, .im = drift / (2 * k + 1)};
  }
  return mean;
}

}  // namespace cobnut::interferometry
