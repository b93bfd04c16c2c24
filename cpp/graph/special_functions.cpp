// Special functions: for each, its kernel and its derivative.
// Compiled for speed.
#include <cmath>

#include "graph/elementwise.hpp"
#include "graph/map_kernel.hpp"
#include "graph/ops.hpp"
#include "math/bessel.hpp"
#include "math/constants.hpp"
#include "math/special.hpp"

namespace cobnut {
namespace {

int order_of(const Expr& out) { return out.node().primitive->parameters()[0]; }

/// Kernels for a family of array functions that is indexed by the primitive's one parameter.
template <void (*Function)(int, const double*, double*, int)>
KernelTable family_kernels() {
  return {[](const Step& step) { Function(step.primitive->parameters()[0], step.in[0], step.out, step.count); },
          [](const Step& step) {
            std::array<double, kPadding> padded{};
            padded.fill(*step.in[0]);
            Function(step.primitive->parameters()[0], padded.data(), padded.data(), 1);
            *step.out = padded[0];
          }};
}

/// The incomplete gamma and beta functions have no closed derivative in a shape parameter. A central
/// difference is good to about 1e-9, and an error in a gradient costs a sampler only efficiency.
Expr shape_slope(const Expr& out, int input) {
  constexpr double kRelativeStep = 1e-5;
  const auto at = [&](double factor) {
    Exprs operands;
    for (int i = 0; i < length(out.node().inputs); ++i) operands.push_back(out.input(i) * (i == input ? factor : 1));
    return map(out.node().primitive, operands);
  };
  return (at(1 + kRelativeStep) - at(1 - kRelativeStep)) / (2 * kRelativeStep * out.input(input));
}

template <int Sign>
Expr gamma_rule(const Expr& out, int input, const Expr& seed) {
  if (input == 0) return seed * shape_slope(out, 0);
  const Expr a = out.input(0);
  const Expr x = out.input(1);
  return Sign * seed * exp(times_log(a - 1, log(x)) - x - lgamma(a));
}

}  // namespace

Expr lgamma(const Expr& x) {
  static const auto primitive =
      define("lgamma", scalar_kernels<1>([](double v) { return std::lgamma(v); }),
             [](const Expr& out, int, const Expr& seed) { return seed * polygamma(0, out.input(0)); });
  return map(primitive, {x});
}

Expr polygamma(int order, const Expr& x) {
  static const auto primitive =
      define("polygamma", scalar_kernels<2>([](double n, double v) { return special::polygamma(n, v); }),
             [](const Expr& out, int, const Expr& seed) {
               return seed * polygamma(static_cast<int>(out.input(0).at(0)) + 1, out.input(1));
             });
  return map(primitive, {x.number(order), x});
}

Expr erf(const Expr& x) {
  static const auto primitive = define("erf", scalar_kernels<1>([](double v) { return std::erf(v); }),
                                       [](const Expr& out, int, const Expr& seed) {
                                         return seed * (2 * std::numbers::inv_sqrtpi) * exp(-square(out.input(0)));
                                       });
  return map(primitive, {x});
}

Expr log_normal_cdf(const Expr& x) {
  static const auto primitive =
      define("log_normal_cdf", scalar_kernels<1>([](double v) { return special::log_normal_cdf(v); }),
             [](const Expr& out, int, const Expr& seed) {
               return seed * exp(-0.5 * (square(out.input(0)) + kLogTwoPi) - out);
             });
  return map(primitive, {x});
}

Expr exprel(const Expr& x, int order) {
  static const auto primitive =
      define("exprel", scalar_kernels<2>([](double n, double v) { return special::exprel(n, v); }),
             [](const Expr& out, int, const Expr& seed) {
               return seed * exprel(out.input(1), static_cast<int>(out.input(0).at(0)) + 1);
             });
  return map(primitive, {x.number(order), x});
}

// Derivatives hold for x ≥ 0, which is all that concentrations need.
Expr scaled_bessel_i(int order, const Expr& x) {
  const auto rule = [](const Expr& out, int, const Expr& seed) {
    const Expr v = out.input(0);
    const Expr other = scaled_bessel_i(1 - order_of(out), v);
    return seed * (order_of(out) == 0 ? other - out : other - out - where(v, out / v, 0.5));
  };
  return map(define("scaled_bessel_i", family_kernels<simd::scaled_bessel_i>(), rule, {order}), {x});
}

Expr bessel_lambda(int twice_order, const Expr& x_squared) {
  const auto rule = [](const Expr& out, int, const Expr& seed) {
    return seed * (-0.5 / (order_of(out) + 2)) * bessel_lambda(order_of(out) + 2, out.input(0));
  };
  return map(define("bessel_lambda", family_kernels<simd::bessel_lambda>(), rule, {twice_order}), {x_squared});
}

Expr gamma_p(const Expr& a, const Expr& x) {
  static const auto primitive =
      define("gamma_p", scalar_kernels<2>([](double s, double v) { return special::gamma_p(s, v); }), gamma_rule<1>);
  return map(primitive, {a, x});
}

Expr gamma_q(const Expr& a, const Expr& x) {
  static const auto primitive =
      define("gamma_q", scalar_kernels<2>([](double s, double v) { return special::gamma_q(s, v); }), gamma_rule<-1>);
  return map(primitive, {a, x});
}

Expr beta_i(const Expr& a, const Expr& b, const Expr& x) {
  static const auto primitive =
      define("beta_i", scalar_kernels<3>([](double p, double q, double v) { return special::beta_i(p, q, v); }),
             [](const Expr& out, int input, const Expr& seed) {
               if (input < 2) return seed * shape_slope(out, input);
               const Expr p = out.input(0);
               const Expr q = out.input(1);
               const Expr v = out.input(2);
               return seed * exp(times_log(p - 1, log(v)) + times_log(q - 1, log1p(-v)) + lgamma(p + q) - lgamma(p) -
                                 lgamma(q));
             });
  return map(primitive, {a, b, x});
}

}  // namespace cobnut
