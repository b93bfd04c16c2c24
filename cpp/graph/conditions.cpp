// Comparisons, branches and the piecewise functions.
// Compiled for speed.
#include "graph/elementwise.hpp"
#include "graph/map_kernel.hpp"
#include "graph/ops.hpp"

namespace cobnut {
namespace {

using simd::Batch;

Batch truth(Batch::batch_bool_type condition) { return xsimd::select(condition, Batch(1.0), Batch(0.0)); }

/// A tie goes to the first operand.
Expr extremum_rule(const Expr& out, int input, const Expr& seed) {
  const Expr first = equal(out, out.input(0));
  return input == 0 ? where(first, seed, 0) : where(first, 0, seed);
}

}  // namespace

Expr less(const Expr& a, const Expr& b) {
  if (a.equals(0) && b.node().positive) return broadcast_to(a.number(1), broadcast_shapes(a.shape(), b.shape()));
  static const auto primitive =
      define("less", map_kernels<2, 1>([](Batch x, Batch y) { return truth(x < y); }), nullptr);
  return map(primitive, {a, b});
}

Expr less_equal(const Expr& a, const Expr& b) {
  if (a.equals(0) && b.node().positive) return less(a, b);
  static const auto primitive =
      define("less_equal", map_kernels<2, 1>([](Batch x, Batch y) { return truth(x <= y); }), nullptr);
  return map(primitive, {a, b});
}

Expr equal(const Expr& a, const Expr& b) {
  static const auto primitive =
      define("equal", map_kernels<2, 1>([](Batch x, Batch y) { return truth(x == y); }), nullptr);
  return map(primitive, {a, b});
}

Expr where(const Expr& condition, const Expr& yes, const Expr& no) {
  if (condition.is_constant() && condition.is_uniform()) {
    return broadcast_to(condition.at(0) != 0 ? yes : no,
                        broadcast_shapes(condition.shape(), broadcast_shapes(yes.shape(), no.shape())));
  }
  static const auto primitive =
      define("where", map_kernels<3, 2>([](Batch c, Batch x, Batch y) { return xsimd::select(c != Batch(0.0), x, y); }),
             [](const Expr& out, int input, const Expr& seed) {
               if (input == 0) return Expr{};
               return input == 1 ? where(out.input(0), seed, 0) : where(out.input(0), 0, seed);
             });
  return map(primitive, {condition, yes, no});
}

Expr where(const Expr& condition, const Expr& yes, double no) { return where(condition, yes, yes.number(no)); }
Expr where(const Expr& condition, double yes, const Expr& no) { return where(condition, no.number(yes), no); }

// Both keep a NaN in either operand, which the hardware's min and max do not.
Expr minimum(const Expr& a, const Expr& b) {
  static const auto primitive = define(
      "minimum", map_kernels<2, 2>([](Batch x, Batch y) { return xsimd::select((y < x) | xsimd::isnan(y), y, x); }),
      extremum_rule);
  return map(primitive, {a, b});
}

Expr maximum(const Expr& a, const Expr& b) {
  static const auto primitive = define(
      "maximum", map_kernels<2, 2>([](Batch x, Batch y) { return xsimd::select((y > x) | xsimd::isnan(y), y, x); }),
      extremum_rule);
  return map(primitive, {a, b});
}

Expr clamp(const Expr& x, double low, double high) { return minimum(maximum(x, x.number(low)), x.number(high)); }

Expr abs(const Expr& x) {
  static const auto primitive =
      define("abs", map_kernels<1>([](Batch v) { return xsimd::abs(v); }), [](const Expr& out, int, const Expr& seed) {
        const Expr zero = out.number(0);
        return seed * (less(zero, out.input(0)) - less(out.input(0), zero));
      });
  return map(primitive, {x});
}

Expr floor(const Expr& x) {
  static const auto primitive = define("floor", map_kernels<1, 1>([](Batch v) { return xsimd::floor(v); }), nullptr);
  return map(primitive, {x});
}

Expr stop_gradient(const Expr& x) {
  // A program treats it as a view, so the kernel runs only on constants.
  static const auto primitive = define("stop_gradient", map_kernels<1, 1>([](Batch v) { return v; }), nullptr);
  return map(primitive, {x});
}

}  // namespace cobnut
