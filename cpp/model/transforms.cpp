// The simplex and the correlation factor use the maps of the Stan reference manual, in which the
// Dirichlet and LKJ densities are sums over coordinates.
#include "model/transforms.hpp"

#include <cmath>

#include "graph/ops.hpp"
#include "math/constants.hpp"
#include "math/special.hpp"

namespace cobnut {
namespace {

using Kind = Support::Kind;
constexpr double kSumTolerance = 1e-6;

Expr all_last(const Expr& truth) { return equal(sum_last(truth), truth.number(truth.shape().back())); }
Expr near_one(const Expr& x) { return less(abs(x - 1), x.number(kSumTolerance)); }

/// 0, x[0], x[0] + x[1], …: one entry longer than x.
Expr running_sums(const Expr& x) {
  return cumsum_last(concatenate_last({x.number(0).with_shape(with_last(without_last(x.shape()), {1})), x}));
}

/// Each entry of an array may have both bounds, one or neither.
struct Bounds {
  Bounds(const Support& support, const Expr& like) {
    const auto read = [&](const Expr& bound, Expr& present, Expr& value) {
      present = bound && bound.is_constant() ? less(abs(bound), like.number(kInfinity)) : like.number(bound ? 1 : 0);
      value =
          bound ? where(present, support.flat != nullptr ? support.flat->to_flat(bound) : bound, 0) : like.number(0);
    };
    read(support.lower, has_lower, lower);
    read(support.upper, has_upper, upper);
  }

  [[nodiscard]] Expr choose(const Expr& both, const Expr& lower_only, const Expr& upper_only,
                            const Expr& neither) const {
    return where(has_lower, where(has_upper, both, lower_only), where(has_upper, upper_only, neither));
  }

  Expr has_lower, has_upper, lower, upper;
};

Constrained to_interval(const Support& support, Expr z) {
  Expr log_jacobian = z.number(0);
  if (support.ordered) {
    const int n = z.shape().back();
    const Expr gaps = slice_last(z, 1, n - 1);
    log_jacobian = sum(gaps);
    z = slice_last(z, 0, 1) + running_sums(exp(gaps));
  }
  const Bounds bounds(support, z);
  const Expr width = bounds.upper - bounds.lower;
  Expr x = bounds.choose(bounds.lower + width * logistic(z), bounds.lower + exp(z), bounds.upper - exp(-z), z);
  Expr each = bounds.choose(log(width) + z - 2 * softplus(z), z, -z, z.number(0));
  if (support.flat != nullptr) {
    x = support.flat->from_flat(x);
    each = each + support.flat->log_slope(x);
  }
  return {.value = x, .log_jacobian = log_jacobian + sum(each)};
}

Expr from_interval(const Support& support, const Expr& x) {
  const Bounds bounds(support, x);
  const Expr u = support.flat != nullptr ? support.flat->to_flat(x) : x;
  const Expr above = log(maximum(u - bounds.lower, x.number(0)));
  const Expr below = log(maximum(bounds.upper - u, x.number(0)));
  Expr z = bounds.choose(above - below, above, -below, u);
  if (!support.ordered) return z;
  const int n = x.shape().back();
  return concatenate_last({slice_last(z, 0, 1), log(slice_last(z, 1, n - 1) - slice_last(z, 0, n - 1))});
}

/// Centres stick-breaking, so that zero coordinates give equal parts.
Expr log_sticks_left(const Expr& like, int n) {
  std::vector<double> values;
  for (int k = n - 1; k > 0; --k) values.push_back(std::log(k));
  return like.graph().constant(values);
}

Constrained to_simplex(const Expr& z, const Shape& shape) {
  const Expr y = z - log_sticks_left(z, shape.back());
  const Expr log_x = concatenate_last({-softplus(-y), z.number(0).with_shape(with_last(without_last(shape), {1}))}) +
                     running_sums(-softplus(y));
  return {.value = exp(log_x), .log_jacobian = sum(log_x)};
}

Expr from_simplex(const Expr& x) {
  const int n = x.shape().back();
  const Expr sums = cumsum_last(x);
  return log(slice_last(x, 0, n - 1)) - log(slice_last(sums, n - 1, 1) - slice_last(sums, 0, n - 1)) +
         log_sticks_left(x, n);
}

Indices strictly_lower(const Shape& shape) {
  const int n = shape.back();
  Indices indices;
  for (int i = 0, end = count(shape); i < end; ++i) {
    if (i % n < i / n % n) indices.push_back(i);
  }
  return indices;
}

/// tanh z are the partial correlations; each takes its share of the length that its row has left.
Constrained to_correlation_factor(const Expr& z, const Shape& shape) {
  Graph& graph = z.graph();
  const int n = shape.back();
  const auto placed = [&](const Expr& x) {
    return scatter_add(x, strictly_lower(shape), count(shape)).with_shape(shape);
  };
  const Expr log_sech2 = 2 * (std::numbers::ln2 - z - softplus(-2 * z));
  const Expr log_left = 0.5 * matmul(placed(log_sech2), triangle_mask(graph, n, 0, 0, 1));
  return {.value = (placed(tanh(z)) + triangle_mask(graph, n, 0, 1, 0)) * exp(log_left),
          .log_jacobian = sum(log_sech2) + sum(gather(log_left, strictly_lower(shape)))};
}

Expr from_correlation_factor(const Expr& x) {
  const Expr left = sqrt(matmul(square(x), triangle_mask(x.graph(), x.shape().back(), 1, 1, 0)));
  const Expr partial = gather(x / left, strictly_lower(x.shape()));
  return 0.5 * (log1p(partial) - log1p(-partial));
}

double period_of(const Support& support) { return support.upper.at(0) - support.lower.at(0); }

/// An angle is the direction of a vector, so it has no edge. The radius has density
/// r exp(−(r − 1)²/2w²)/Z, whose r is the Jacobian of polar coordinates.
Constrained to_angle(const Support& support, const Expr& vector) {
  const double w = support.ring_width;
  const double per_radian = period_of(support) / (2 * kPi);
  const double normaliser =
      w * w * std::exp(-0.5 / (w * w)) + w * std::exp(kLogTwoPi / 2 + special::log_normal_cdf(1 / w));
  const Expr x = entry_last(vector, 0);
  const Expr y = entry_last(vector, 1);
  const Expr angle = per_radian * atan2(y, x);
  return {.value = angle + period_of(support) * less(angle, support.lower),
          .log_jacobian = x.number(x.size() * std::log(per_radian / normaliser)),
          .ring_residual = (sqrt(square(x) + square(y)) - 1) / w};
}

}  // namespace

Expr inside(const Support& support, const Expr& x) {
  const Expr zero = x.number(0);
  if (support.kind == Kind::kSimplex)
    return all_last(support.open ? less(zero, x) : less_equal(zero, x)) * near_one(sum_last(x));
  if (support.kind == Kind::kCorrelationFactor) {
    const Expr above = x * triangle_mask(x.graph(), x.shape().back(), 0, 0, 1);
    return all_last(near_one(sum_last(square(x))) * less(zero, diagonal(x)) * all_last(equal(above, zero)));
  }
  Expr truth = x.number(1).with_shape(x.shape());
  if (support.kind == Kind::kAngle) return truth;
  const auto precedes = support.open ? less : less_equal;
  if (support.lower) truth = truth * precedes(support.lower, x);
  if (support.upper) truth = truth * precedes(x, support.upper);
  if (support.kind == Kind::kIntegers) truth = truth * equal(x, floor(x));
  if (support.ordered) {
    const int n = x.shape().back();
    truth = truth * unsqueeze(all_last(less(slice_last(x, 0, n - 1), slice_last(x, 1, n - 1))));
  }
  return truth;
}

std::string describe(const Support& support, const Shape& shape, int index) {
  if (support.kind == Kind::kSimplex) return "positive and sum to 1";
  if (support.kind == Kind::kCorrelationFactor) return "the lower Cholesky factor of a correlation matrix";
  std::string rule = support.kind == Kind::kIntegers ? "a whole number" : "a number";
  std::string_view joint = " ";
  for (const bool is_lower : {true, false}) {
    const Expr& bound = is_lower ? support.lower : support.upper;
    if (!bound || !bound.is_constant()) continue;
    rule += text(std::exchange(joint, " and "), is_lower ? ">" : "<", support.open ? " " : "= ",
                 broadcast_to(bound, shape).at(index));
  }
  return rule;
}

Shape coordinate_shape(const Support& support, const Shape& shape) {
  if (support.kind == Kind::kAngle) return with_last(shape, {2});
  if (support.kind == Kind::kSimplex) return with_last(without_last(shape), {shape.back() - 1});
  if (support.kind == Kind::kCorrelationFactor) return {length(strictly_lower(shape))};
  return shape;
}

Constrained constrain(const Support& support, const Expr& coordinates, const Shape& shape) {
  if (support.kind == Kind::kAngle) return to_angle(support, coordinates);
  if (support.kind == Kind::kSimplex) return to_simplex(coordinates, shape);
  if (support.kind == Kind::kCorrelationFactor) return to_correlation_factor(coordinates, shape);
  return to_interval(support, coordinates);
}

Expr unconstrain(const Support& support, const Expr& x) {
  if (support.kind == Kind::kAngle) {
    const Expr radians = unsqueeze(x * (2 * kPi / period_of(support)));
    return concatenate_last({cos(radians), sin(radians)});
  }
  Support closed = support;
  closed.open = false;
  const Expr valid = inside(closed, x);
  if (support.kind == Kind::kInterval) return where(valid, from_interval(support, x), kNaN);
  return where(all_last(valid.flat()), support.kind == Kind::kSimplex ? from_simplex(x) : from_correlation_factor(x),
               kNaN);
}

}  // namespace cobnut
