// Distributions of whole numbers. They can be observed, but not sampled.
#include <numeric>

#include "graph/ops.hpp"
#include "model/distribution.hpp"

namespace cobnut {
namespace {

using X = const Expr&;

Support counts(X like, X most = {}) {
  return {.kind = Support::Kind::kIntegers, .lower = like.number(0), .upper = most};
}

Distribution binomial(Arguments& a, X n) {
  const Expr eta = a.raw("logit") ? a.real("logit") : Expr{};
  const Expr p = eta ? logistic(eta) : a.probability("p");
  return {
      .support = counts(n, n),
      .log_density =
          [=](X x) {
            const Expr ways = lgamma(n + 1) - lgamma(x + 1) - lgamma(n - x + 1);
            return ways + (eta ? x * eta - n * softplus(eta) : times_log(x, log(p)) + times_log(n - x, log1p(-p)));
          },
      .log_tail = [=](X x, bool upper) { return log(upper ? beta_i(x + 1, n - x, p) : beta_i(n - x, x + 1, 1 - p)); },
      .rows =
          [=](X) {
            const Expr variance = p * (1 - p);
            return Rows{eta ? informed(n * variance, eta) : informed(where(variance, n / variance, 0), p)};
          },
      .draw = [=](Noise& noise, const Shape& shape) { return noise.binomial(n, p, shape); }};
}

Distribution binomial_with_trials(Arguments& a) {
  const Expr n = a.non_negative("n");
  if (!n.is_constant()) refuse("n must depend on data alone, not on a free variable");
  a.require(equal(n, floor(n)), "n", n, "a whole number");
  return binomial(a, n);
}

Distribution poisson(Arguments& a) {
  const Expr rate = a.raw("log") ? exp(a.real("log")) : a.non_negative("rate");
  return {
      .support = counts(rate),
      .log_density =
          [=](X x) { return (rate.node().positive ? x * log(rate) : times_log(x, log(rate))) - rate - lgamma(x + 1); },
      .log_tail = [=](X x, bool upper) { return log((upper ? gamma_p : gamma_q)(x + 1, rate)); },
      .rows = [=](X) { return Rows{informed(where(rate, 1 / rate, 0), rate)}; },
      .draw = [=](Noise& noise, const Shape& shape) { return noise.poisson(rate, shape); }};
}

Distribution negative_binomial(Arguments& a) {
  const Expr mean = a.scale("mean");
  const Expr phi = a.scale("concentration");
  return {
      .support = counts(mean),
      .log_density =
          [=](X x) {
            const Expr log_total = log(mean + phi);
            return lgamma(x + phi) - lgamma(phi) - lgamma(x + 1) + x * (log(mean) - log_total) -
                   phi * log1p(mean / phi);
          },
      .log_tail =
          [=](X x, bool upper) {
            return log(upper ? beta_i(x + 1, phi, mean / (mean + phi)) : beta_i(phi, x + 1, phi / (mean + phi)));
          },
      .rows =
          [=](X) {
            // The concentration's information has no closed form; this joins its gamma and Poisson limits.
            const Expr share = mean / (mean + phi);
            return Rows{informed(phi * share, log(mean)), informed(square(share) * (polygamma(1, phi) - 1 / phi), phi)};
          },
      .draw = [=](Noise& noise,
                  const Shape& shape) { return noise.poisson(mean / phi * exp(noise.log_gamma(phi, shape)), shape); }};
}

Distribution categorical(Arguments& a) {
  const Expr eta = a.raw("logit") ? a.real("logit", 1) : Expr{};
  const Expr log_p = eta ? eta - unsqueeze(log_sum_exp_last(eta)) : log(a.simplex("p"));
  const Expr p = exp(log_p);
  const int size = p.shape().back();
  std::vector<double> labels(size);
  std::iota(labels.begin(), labels.end(), 0);
  const Expr label = p.graph().constant(labels);
  return {.support = counts(p, p.number(size - 1)),
          .log_density =
              [=](X x) {
                if (!x.is_constant()) return sum_last(where(equal(unsqueeze(x), label), log_p, 0));
                Indices chosen = broadcast_indices(without_last(p.shape()), x.shape());
                const Expr valid = clamp(x, 0, size - 1);
                for (int i = 0; i < length(chosen); ++i) chosen[i] = chosen[i] * size + static_cast<int>(valid.at(i));
                return gather(log_p, std::move(chosen)).with_shape(x.shape());
              },
          .log_tail =
              [=](X x, bool upper) {
                return log(sum_last(p * (upper ? less(unsqueeze(x), label) : less_equal(label, unsqueeze(x)))));
              },
          .rows = [=](X) { return Rows{informed(p, where(p, log_p, 0), size)}; },
          .draw = [=](Noise& noise, const Shape& shape) { return noise.category(p, shape); }};
}

constexpr std::array kDiscrete{
    Family{"Bernoulli", [](Arguments& a) { return binomial(a, a.scope().graph().constant(1)); }},
    Family{"Binomial", binomial_with_trials},
    Family{"Poisson", poisson},
    Family{"NegativeBinomial", negative_binomial},
    Family{"Categorical", categorical},
};

}  // namespace

std::span<const Family> discrete_families() { return kDiscrete; }

}  // namespace cobnut
