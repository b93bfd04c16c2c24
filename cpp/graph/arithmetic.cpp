// The four operations. Their rewriting rules move scalar factors outwards and cancel what is trivial.
// Compiled for speed.
#include <functional>

#include "graph/elementwise.hpp"
#include "graph/map_kernel.hpp"
#include "graph/ops.hpp"

namespace cobnut {
namespace {

Expr commuted(const ElementwiseRef& primitive, const Expr& a, const Expr& b) {
  const bool in_order = std::pair(!a.is_uniform(), a.id()) <= std::pair(!b.is_uniform(), b.id());
  return in_order ? map(primitive, {a, b}) : map(primitive, {b, a});
}

Expr plain_add(const Expr& a, const Expr& b) {
  static const auto primitive =
      define("add", map_kernels<2>(std::plus<>{}), [](const Expr&, int, const Expr& seed) { return seed; });
  return commuted(primitive, a, b);
}

Expr plain_subtract(const Expr& a, const Expr& b) {
  static const auto primitive =
      define("subtract", map_kernels<2>(std::minus<>{}),
             [](const Expr&, int input, const Expr& seed) { return input == 0 ? seed : -seed; });
  return map(primitive, {a, b});
}

Expr plain_multiply(const Expr& a, const Expr& b) {
  static const auto primitive =
      define("multiply", map_kernels<2>(std::multiplies<>{}),
             [](const Expr& out, int input, const Expr& seed) { return seed * out.input(1 - input); });
  return commuted(primitive, a, b);
}

Expr plain_divide(const Expr& a, const Expr& b) {
  static const auto primitive =
      define("divide", map_kernels<2>(std::divides<>{}), [](const Expr& out, int input, const Expr& seed) {
        if (input == 1 && out.input(0).equals(1)) return -(seed * square(out));
        const Expr ratio = seed / out.input(1);
        return input == 0 ? ratio : -(ratio * out);
      });
  return map(primitive, {a, b});
}

/// x, standing for the result of an operation on a and b.
Expr spread(const Expr& x, const Expr& a, const Expr& b) {
  return broadcast_to(x, broadcast_shapes(a.shape(), b.shape()));
}

bool both_constant(const Expr& a, const Expr& b) { return a.is_constant() && b.is_constant(); }

/// a + sign × b.
Expr signed_sum(const Expr& a, const Expr& b, double sign) {
  const auto plain = [](const Expr& x, const Expr& y, double s) {
    return s > 0 ? plain_add(x, y) : plain_subtract(x, y);
  };
  if (both_constant(a, b)) return plain(a, b, sign);
  if (b.equals(0)) return spread(a, a, b);
  if (a.equals(0)) return spread(sign * b, a, b);
  const auto [scale_a, rest_a] = split_scale(a);
  const auto [scale_b, rest_b] = split_scale(b);
  const bool same_rest = rest_a.id() == rest_b.id() && a.shape() == b.shape();
  if (same_rest && (!a.is_uniform() || sign > 0)) return signed_sum(scale_a, scale_b, sign) * rest_a;
  if (scale_a.id() == scale_b.id()) return scale_a * plain(rest_a, rest_b, sign);
  if (scale_b.equals(-1)) return plain(a, rest_b, -sign);
  if (scale_a.equals(-1) && sign > 0) return plain_subtract(b, rest_a);
  return plain(a, b, sign);
}

}  // namespace

Scaled split_scale(const Expr& x) {
  if (x.is("multiply")) {
    // A scalar gives up only a constant factor, or there would be no end to the splitting.
    for (const int side : {0, 1}) {
      const Expr factor = x.input(side);
      if (x.is_uniform() ? factor.is_constant() : factor.is_uniform()) {
        return {.scale = factor.with_shape({}), .rest = x.input(1 - side).with_shape(x.shape())};
      }
    }
  }
  return {.scale = x.number(1), .rest = x};
}

Expr operator+(const Expr& a, const Expr& b) { return signed_sum(a, b, 1); }
Expr operator-(const Expr& a, const Expr& b) { return signed_sum(a, b, -1); }

Expr operator*(const Expr& a, const Expr& b) {
  if (both_constant(a, b)) return plain_multiply(a, b);
  if (a.equals(0) || b.equals(1)) return spread(a, a, b);
  if (b.equals(0) || a.equals(1)) return spread(b, a, b);
  if (a.is_uniform() != b.is_uniform()) {
    const auto [scale, rest] = split_scale(a.is_uniform() ? b : a);
    const Expr factor = (a.is_uniform() ? a : b).with_shape({}) * scale;
    return spread(factor.equals(1) ? rest : plain_multiply(factor, rest), a, b);
  }
  const auto split = [](const Expr& x) {
    return x.is_uniform() && x.is_constant() ? Scaled{.scale = x.with_shape({}), .rest = x.number(1)} : split_scale(x);
  };
  const auto [scale_a, rest_a] = split(a);
  const auto [scale_b, rest_b] = split(b);
  Expr rest = rest_a;
  if (rest_a.equals(1)) {
    rest = rest_b;
  } else if (!rest_b.equals(1)) {
    rest = plain_multiply(rest_a, rest_b);
  }
  const Expr scale = scale_a * scale_b;
  return spread(scale.equals(1) ? rest : plain_multiply(scale, rest), a, b);
}

Expr operator/(const Expr& a, const Expr& b) {
  if (both_constant(a, b)) return plain_divide(a, b);
  if (a.equals(0)) return spread(a, a, b);
  if (b.is_constant() || (b.is_uniform() && !a.is_uniform())) return a * (1 / b);
  if (b.is_uniform()) return plain_divide(a, b);
  // Division is slow, so each array is inverted once and shared by the value and its derivatives.
  const auto [scale, rest] = split_scale(b);
  return a * (1 / scale) * plain_divide(a.number(1), rest);
}

Expr operator+(const Expr& a, double b) { return a + a.number(b); }
Expr operator-(const Expr& a, double b) { return a - a.number(b); }
Expr operator*(const Expr& a, double b) { return a * a.number(b); }
Expr operator/(const Expr& a, double b) { return a / a.number(b); }
Expr operator+(double a, const Expr& b) { return b.number(a) + b; }
Expr operator-(double a, const Expr& b) { return b.number(a) - b; }
Expr operator*(double a, const Expr& b) { return b.number(a) * b; }
Expr operator/(double a, const Expr& b) { return b.number(a) / b; }
Expr operator-(const Expr& a) { return -1 * a; }
Expr square(const Expr& x) { return x * x; }

Expr plus(const Expr& a, const Expr& b) {
  if (a && b) return a + b;
  return a ? a : b;
}

}  // namespace cobnut
