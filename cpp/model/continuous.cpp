// Distributions of one real number. Each gives its density, tails, Fisher rows and draws.
#include "graph/ops.hpp"
#include "math/constants.hpp"
#include "model/distribution.hpp"

namespace cobnut {
namespace {

using X = const Expr&;
using Kind = Support::Kind;
constexpr double kLn2 = std::numbers::ln2;

Rows location_scale_rows(X x, X mu, X sigma, double location_information, double scale_information) {
  return {{.value = std::sqrt(location_information) * stop_gradient(1 / sigma) * (x - mu)},
          informed(x.number(scale_information), log(sigma))};
}

Distribution normal(X mu, X sigma) {
  return {.log_density = [=](X x) { return -0.5 * square((x - mu) / sigma) - (log(sigma) + kLogTwoPi / 2); },
          .log_tail = [=](X x, bool upper) { return log_normal_cdf((upper ? mu - x : x - mu) / sigma); },
          .rows = [=](X x) { return location_scale_rows(x, mu, sigma, 1, 2); },
          .residual = [=](X x) { return (x - mu) / sigma; },
          .draw = [=](Noise& noise, const Shape& shape) { return mu + sigma * noise.normal(shape); },
          .location = mu,
          .spread = sigma};
}

Distribution cauchy(X mu, X sigma) {
  return {
      .log_density = [=](X x) { return -log(1 + square((x - mu) / sigma)) - (log(sigma) + std::log(kPi)); },
      .log_tail = [=](X x, bool upper) { return log(atan2(sigma, upper ? x - mu : mu - x) / kPi); },
      .rows = [=](X x) { return location_scale_rows(x, mu, sigma, 0.5, 0.5); },
      .draw = [=](Noise& noise, const Shape& shape) { return mu + sigma * tan(kPi * (noise.uniform(shape) - 0.5)); },
      .location = mu,
      .spread = sigma};
}

/// |X| for an X that is symmetric about 0; `information` is that of ln σ.
Distribution folded(Distribution (*family)(X, X), X sigma, double information) {
  const Distribution whole = family(sigma.number(0), sigma);
  return {.support = {.lower = sigma.number(0)},
          .log_density = [=](X x) { return whole.log_density(x) + kLn2; },
          .log_tail =
              [=](X x, bool upper) {
                const Expr above = whole.log_tail(x, true) + kLn2;
                return upper ? above : log(-expm1(above));
              },
          .rows =
              [=](X x) {
                return Rows{informed(x.number(information), x.is_constant() ? log(sigma) : log(sigma) - log(x))};
              },
          .draw = [=](Noise& noise, const Shape& shape) { return abs(whole.draw(noise, shape)); }};
}

Distribution log_normal(Arguments& a) {
  const Expr mu = a.real("mu");
  const Distribution base = normal(mu, a.scale("sigma"));
  return {.support = {.lower = mu.number(0), .open = true},
          .log_density = [=](X x) { return base.log_density(log(x)) - log(x); },
          .log_tail = [=](X x, bool upper) { return base.log_tail(log(x), upper); },
          .rows = [=](X x) { return base.rows(log(x)); },
          .residual = [=](X x) { return base.residual(log(x)); },
          .draw = [=](Noise& noise, const Shape& shape) { return exp(base.draw(noise, shape)); },
          .location = mu,
          .spread = base.spread};
}

Distribution student_t(Arguments& a) {
  const Expr nu = a.positive("nu");
  const Expr mu = a.real("mu");
  const Expr sigma = a.scale("sigma");
  const Expr one = nu.number(1);
  return {.log_density = [=](X x) { return student_t_log_density(nu, one, square((x - mu) / sigma)) - log(sigma); },
          .log_tail =
              [=](X x, bool upper) {
                // Near the centre the incomplete beta function has infinite slope; its series has none.
                const Expr t = (upper ? mu - x : x - mu) / sigma;
                const Expr far = 0.5 * beta_i(nu / 2, one / 2, nu / (nu + square(t)));
                const Expr central = 0.5 + t * exp(student_t_log_density(nu, one, square(t) / 3));
                return log(where(less(abs(t), one * 1e-3), central, where(less(t, one * 0), far, 1 - far)));
              },
          .rows =
              [=](X x) {
                Rows rows = student_t_shape_rows(nu, one, log(sigma));
                rows.push_back(informed((nu + 1) / (nu + 3) / square(sigma), x - mu));
                return rows;
              },
          .draw =
              [=](Noise& noise, const Shape& shape) {
                const Expr z = noise.normal(shape);
                return mu + sigma * z * noise.student_factor(nu, shape);
              },
          .location = mu,
          .spread = sigma};
}

/// The shape and the logarithm of the mean are orthogonal parameters.
Distribution gamma(X shape, X rate) {
  return {
      .support = {.lower = rate.number(0), .open = !shape.equals(1)},
      .log_density = [=](X x) { return times_log(shape - 1, log(x)) - rate * x + (shape * log(rate) - lgamma(shape)); },
      .log_tail =
          [=](X x, bool upper) {
            if (shape.equals(1)) return upper ? -rate * x : log(-expm1(-rate * x));
            return log((upper ? gamma_q : gamma_p)(shape, rate * x));
          },
      .rows =
          [=](X x) {
            const Expr log_mean = log(shape) - log(rate);
            return Rows{informed(shape, x.is_constant() ? log_mean : log_mean - log(x)),
                        informed(polygamma(1, shape) - 1 / shape, shape)};
          },
      .draw = [=](Noise& noise, const Shape& size) { return exp(noise.log_gamma(shape, size)) / rate; }};
}

Distribution inverse_gamma(Arguments& a) {
  const Expr shape = a.positive("shape");
  const Distribution base = gamma(shape, a.scale("scale"));
  const auto inverse = [](X x) { return exp(-log(x)); };
  return {.support = {.lower = shape.number(0), .open = true},
          .log_density = [=](X x) { return base.log_density(inverse(x)) - 2 * log(x); },
          .log_tail = [=](X x, bool upper) { return base.log_tail(1 / x, !upper); },
          .rows = [=](X x) { return base.rows(inverse(x)); },
          .draw = [=](Noise& noise, const Shape& size) { return 1 / base.draw(noise, size); }};
}

Distribution beta(Arguments& arguments) {
  const Expr a = arguments.positive("a");
  const Expr b = arguments.positive("b");
  const auto pair = [](X first, X second) {
    const Shape shape = broadcast_shapes(first.shape(), second.shape());
    return concatenate_last({unsqueeze(broadcast_to(first, shape)), unsqueeze(broadcast_to(second, shape))});
  };
  return {.support = {.lower = a.number(0), .upper = a.number(1), .open = true},
          .log_density = [=](X x) { return times_log(a - 1, log(x)) + times_log(b - 1, log1p(-x)) - log_beta(a, b); },
          .log_tail = [=](X x, bool upper) { return log(upper ? beta_i(b, a, 1 - x) : beta_i(a, b, x)); },
          .rows = [=](X x) { return dirichlet_rows(pair(a, b), pair(log(x), log1p(-x))); },
          .draw =
              [=](Noise& noise, const Shape& shape) {
                const Expr first = noise.log_gamma(a, shape);
                return logistic(first - noise.log_gamma(b, shape));
              }};
}

constexpr FlatCoordinate kLinear{
    .to_flat = [](X x) { return x; }, .from_flat = [](X u) { return u; }, .log_slope = [](X x) { return x.number(0); }};
constexpr FlatCoordinate kLogarithmic{.to_flat = log, .from_flat = exp, .log_slope = log};
constexpr FlatCoordinate kCosine{.to_flat = [](X x) { return -cos(kDegree * x); },
                                 .from_flat = [](X u) { return acos(-u) / kDegree; },
                                 .log_slope = [](X x) { return -log(kDegree * sin(kDegree * x)); }};

/// Uniform in a flat coordinate.
Distribution flat_in(const FlatCoordinate& flat, Arguments& a, X low) {
  const Expr high = a.real("high");
  a.require(less(low, high), "high", high, "above low", true);
  const Expr start = flat.to_flat(low);
  const Expr end = flat.to_flat(high);
  return {.support = {.lower = low, .upper = high, .flat = &flat},
          .log_density = [=](X x) { return broadcast_to(-flat.log_slope(x) - log(end - start), x.shape()); },
          .log_tail =
              [=](X x, bool upper) {
                return log((upper ? end - flat.to_flat(x) : flat.to_flat(x) - start) / (end - start));
              },
          .rows = [=](X x) { return x.is_constant() ? Rows{{.value = log(end - start)}} : Rows{}; },
          .draw = [=](Noise& noise,
                      const Shape& shape) { return flat.from_flat(start + (end - start) * noise.uniform(shape)); }};
}

Distribution isotropic_inclination(Arguments& a) {
  for (const char* name : {"low", "high"}) {
    const Expr bound = a.real(name);
    a.require(less_equal(abs(bound - 90), bound.number(90)), name, bound, "between 0 and 180 degrees");
  }
  return flat_in(kCosine, a, a.real("low"));
}

/// A von Mises density of `turns` × the angle, whose unit is `unit` radians.
Distribution circular(X mu, X kappa, double unit, int turns, const Support& support) {
  const double rate = turns * unit;
  const Expr lower = support.lower;
  return {.support = support,
          .log_density =
              [=](X x) {
                return -2 * kappa * square(sin(0.5 * rate * (x - mu))) -
                       (log(scaled_bessel_i(0, kappa)) + kLogTwoPi - std::log(unit));
              },
          .rows =
              [=](X x) {
                const Expr resultant = scaled_bessel_i(1, kappa) / scaled_bessel_i(0, kappa);
                return Rows{informed(rate * rate * kappa * (x.is_constant() ? resultant : x.number(1)), x - mu),
                            informed(1 - where(kappa, resultant / kappa, 0.5) - square(resultant), kappa)};
              },
          .draw =
              [=](Noise& noise, const Shape& shape) {
                const Expr branch = floor(turns * noise.uniform(shape));
                const Expr angle = mu + (noise.von_mises(kappa, shape) + 2 * kPi * branch) / rate;
                return angle - 2 * kPi / unit * floor((angle - lower) * (unit / (2 * kPi)));
              },
          .separable = false};
}

Distribution von_mises(Arguments& a) {
  constexpr double kRingWidth = 0.15;  // Narrow enough that chains never meet the cusp at the origin.
  const Expr mu = a.real("mu");
  return circular(mu, a.non_negative("kappa"), 1, 1,
                  {.kind = Kind::kAngle, .lower = mu.number(-kPi), .upper = mu.number(kPi), .ring_width = kRingWidth});
}

Distribution angle_vector(Arguments& a) {
  const Expr zero = a.scope().graph().constant(0);
  if (static_cast<bool>(a.raw("mean")) != static_cast<bool>(a.raw("kappa")))
    refuse("give both mean and kappa, or neither");
  const Expr mean = a.raw("mean") ? a.real("mean") : zero;
  const Expr kappa = a.raw("kappa") ? a.non_negative("kappa") : zero;
  const double width = a.raw("ringWidth").number_or(0.25);
  a.require(zero.number(width > 0 && width < kInfinity ? 1 : 0), "ringWidth", zero.number(width), "positive");
  return circular(mean, kappa, kDegree, a.raw("axial").flag() ? 2 : 1,
                  {.kind = Kind::kAngle, .lower = zero, .upper = zero + 360, .ring_width = width});
}

template <Distribution (*Family)(X, X)>
Distribution location_scale(Arguments& a) {
  const Expr mu = a.real("mu");
  return Family(mu, a.scale("sigma"));
}

constexpr std::array kContinuous{
    Family{"Normal", location_scale<normal>},
    Family{"Cauchy", location_scale<cauchy>},
    Family{"HalfNormal", [](Arguments& a) { return folded(normal, a.scale("sigma"), 2); }},
    Family{"HalfCauchy", [](Arguments& a) { return folded(cauchy, a.scale("sigma"), 0.5); }},
    Family{"LogNormal", log_normal},
    Family{"StudentT", student_t},
    Family{"Exponential", [](Arguments& a) { return gamma(a.scope().graph().constant(1), a.scale("rate")); }},
    Family{"Gamma",
           [](Arguments& a) {
             const Expr shape = a.positive("shape");
             return gamma(shape, a.scale("rate"));
           }},
    Family{"InverseGamma", inverse_gamma},
    Family{"Beta", beta},
    Family{"Uniform", [](Arguments& a) { return flat_in(kLinear, a, a.real("low")); }},
    Family{"LogUniform", [](Arguments& a) { return flat_in(kLogarithmic, a, a.scale("low")); }},
    Family{"IsotropicInclination", isotropic_inclination},
    Family{
        "Flat",
        [](Arguments&) { return Distribution{.log_density = [](X x) { return x.number(0).with_shape(x.shape()); }}; }},
    Family{"VonMises", von_mises},
    Family{"AngleVector", angle_vector},
};

}  // namespace

std::span<const Family> continuous_families() { return kContinuous; }

Expr log_beta(const Expr& a, const Expr& b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }

Expr student_t_log_density(const Expr& nu, const Expr& dimension, const Expr& squared_residual) {
  const Expr half = (nu + dimension) / 2;
  return (lgamma(half) - lgamma(nu / 2) - dimension / 2 * log(kPi * nu)) - half * log(1 + squared_residual / nu);
}

// Lange, Little & Taylor (1989), appendix B; the rows are the Cholesky factor of the 2 × 2 block.
Rows student_t_shape_rows(const Expr& nu, const Expr& dimension, const Expr& log_scale) {
  const Expr total = nu + dimension;
  const Expr of_scale = 2 * dimension * nu / (total + 2);
  const Expr cross = -2 * dimension / (total * (total + 2));
  const Expr of_nu =
      (polygamma(1, nu / 2) - polygamma(1, total / 2)) / 4 - dimension * (total + 4) / (2 * nu * total * (total + 2));
  return {informed(of_scale, log_scale + stop_gradient(cross / of_scale) * nu),
          informed(of_nu - square(cross) / of_scale, nu)};
}

}  // namespace cobnut
