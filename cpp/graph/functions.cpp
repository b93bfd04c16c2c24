// Elementary functions: for each, its kernel and its derivative.
// Compiled for speed.
#include <algorithm>

#include "graph/elementwise.hpp"
#include "graph/map_kernel.hpp"
#include "graph/ops.hpp"
#include "math/elementary.hpp"

namespace cobnut {
namespace {

using simd::Batch;

/// A function of one variable, from its kernel and from its slope in terms of x and its value y.
template <class Function, class Slope>
Expr unary(std::string_view name, const Expr& x, Function function, Slope /*stateless*/) {
  static const auto primitive = define(name, map_kernels<1, 1>(function), [](const Expr& out, int, const Expr& seed) {
    return seed * Slope{}(out.input(0), out);
  });
  return map(primitive, {x});
}

Expr integer_power(const Expr& x, int exponent) {
  if (exponent < 0) return 1 / integer_power(x, -exponent);
  if (exponent == 0) return x.number(1).with_shape(x.shape());
  const Expr even = square(integer_power(x, exponent / 2));
  return exponent % 2 == 1 ? even * x : even;
}

Expr operand_of(const Expr& x) { return x.input(0).with_shape(x.shape()); }

}  // namespace

Expr sqrt(const Expr& x) {
  return unary("sqrt", x, [](Batch v) { return xsimd::sqrt(v); }, [](const Expr&, const Expr& y) { return 0.5 / y; });
}

Expr exp(const Expr& x) {
  return unary("exp", x, [](Batch v) { return simd::exp(v); }, [](const Expr&, const Expr& y) { return y; });
}

Expr expm1(const Expr& x) {
  return unary("expm1", x, [](Batch v) { return xsimd::expm1(v); }, [](const Expr& v, const Expr&) { return exp(v); });
}

Expr log(const Expr& x) {
  if (x.is("exp")) return operand_of(x);
  if (x.is("sqrt")) return 0.5 * log(operand_of(x));
  if (x.is("logistic")) return -softplus(-operand_of(x));
  if (x.is("multiply") && !x.is_uniform()) {
    const auto [scale, rest] = split_scale(x);
    if (!scale.equals(1) && (scale.node().positive || rest.node().positive)) return log(scale) + log(rest);
  }
  return unary("log", x, [](Batch v) { return simd::log(v); }, [](const Expr& v, const Expr&) { return 1 / v; });
}

Expr log1p(const Expr& x) {
  if (const auto [scale, rest] = split_scale(x); scale.equals(-1) && rest.is("logistic"))
    return -softplus(operand_of(rest));
  return unary(
      "log1p", x, [](Batch v) { return simd::log1p(v); }, [](const Expr& v, const Expr&) { return 1 / (1 + v); });
}

Expr pow(const Expr& base, const Expr& exponent) {
  if (!base.is_constant() && exponent.is_constant() && exponent.is_uniform()) {
    const double n = exponent.at(0);
    const Expr x = broadcast_to(base, broadcast_shapes(base.shape(), exponent.shape()));
    if (n == 0.5) return sqrt(x);
    if (n == std::round(n) && std::abs(n) <= 16) return integer_power(x, static_cast<int>(n));
  }
  if (base.node().positive && !(base.is_constant() && exponent.is_constant())) return exp(exponent * log(base));
  static const auto primitive =
      define("pow", scalar_kernels<2>([](double a, double b) { return std::pow(a, b); }),
             [](const Expr& out, int input, const Expr& seed) {
               const Expr a = out.input(0);
               const Expr b = out.input(1);
               return seed * (input == 0 ? times_log(b, pow(a, b - 1)) : times_log(out, log(a)));
             });
  return map(primitive, {base, exponent});
}

Expr sin(const Expr& x) {
  return unary(
      "sin", x, [](Batch v) { return simd::sincos(v).first; }, [](const Expr& v, const Expr&) { return cos(v); });
}

Expr cos(const Expr& x) {
  return unary(
      "cos", x, [](Batch v) { return simd::sincos(v).second; }, [](const Expr& v, const Expr&) { return -sin(v); });
}

Expr tan(const Expr& x) { return sin(x) / cos(x); }

Expr asin(const Expr& x) {
  return unary(
      "asin", x, [](Batch v) { return xsimd::asin(v); },
      [](const Expr& v, const Expr&) { return 1 / sqrt((1 - v) * (1 + v)); });
}

Expr acos(const Expr& x) {
  return unary(
      "acos", x, [](Batch v) { return xsimd::acos(v); },
      [](const Expr& v, const Expr&) { return -1 / sqrt((1 - v) * (1 + v)); });
}

Expr atan(const Expr& x) {
  return unary(
      "atan", x, [](Batch v) { return xsimd::atan(v); },
      [](const Expr& v, const Expr&) { return 1 / (1 + square(v)); });
}

Expr atan2(const Expr& y, const Expr& x) {
  // libm's, since xsimd's is NaN at the origin.
  static const auto primitive = define("atan2", scalar_kernels<2>([](double a, double b) { return std::atan2(a, b); }),
                                       [](const Expr& out, int input, const Expr& seed) {
                                         return seed * (input == 0 ? out.input(1) : -out.input(0)) /
                                                (square(out.input(0)) + square(out.input(1)));
                                       });
  return map(primitive, {y, x});
}

Expr tanh(const Expr& x) {
  return unary(
      "tanh", x, [](Batch v) { return xsimd::tanh(v); }, [](const Expr&, const Expr& y) { return 1 - square(y); });
}

Expr logistic(const Expr& x) {
  return unary(
      "logistic", x, [](Batch v) { return 1.0 / (1.0 + simd::exp(-v)); },
      [](const Expr&, const Expr& y) { return y * (1 - y); });
}

Expr logit(const Expr& x) { return log(x) - log1p(-x); }

Expr softplus(const Expr& x) {
  return unary(
      "softplus", x,
      [](Batch v) { return xsimd::select(v > Batch(0.0), v, Batch(0.0)) + simd::log1p(simd::exp(-xsimd::abs(v))); },
      [](const Expr& v, const Expr&) { return logistic(v); });
}

Expr log_add_exp(const Exprs& terms) {
  Expr largest = terms[0].number(-kLargest);  // Finite, so that terms of −∞ give −∞ and not NaN.
  for (const Expr& term : terms) largest = maximum(largest, term);
  largest = stop_gradient(largest);
  Expr total;
  for (const Expr& term : terms) total = plus(total, exp(term - largest));
  return largest + log(total);
}

Expr times_log(const Expr& weight, const Expr& logarithm) {
  const bool finite =
      logarithm.is_constant() && std::ranges::all_of(logarithm.values(), [](double v) { return std::isfinite(v); });
  if (finite || weight.node().positive) return weight * logarithm;
  return weight * where(weight, logarithm, 0);
}

}  // namespace cobnut
