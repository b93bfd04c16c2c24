// Distributions of vectors and matrices, and mixtures.
#include <algorithm>

#include "graph/ops.hpp"
#include "math/constants.hpp"
#include "model/builtins.hpp"
#include "model/distribution.hpp"

namespace cobnut {
namespace {

using X = const Expr&;
using Kind = Support::Kind;

/// L⁻¹x along the last axis. Vectors that share one factor are solved together.
Expr whitened(X factor, X x) {
  const int n = x.shape().back();
  if (factor.rank() > 2) return entry_last(solve_lower(factor, unsqueeze(x)), 0);
  return transpose(solve_lower(factor, transpose(x.with_shape({x.size() / n, n})))).with_shape(x.shape());
}

Distribution multivariate_normal(Arguments& a) {
  const bool given_factor = static_cast<bool>(a.raw("cholesky"));
  const Expr matrix = a.real(given_factor ? "cholesky" : "covariance", 2);
  const int n = matrix.shape().back();
  if (n == 0 || matrix.shape().end()[-2] != n)
    refuse("the matrix must be square, not shape ", to_string(matrix.shape()));
  const Expr factor = given_factor ? matrix : checked_cholesky(matrix);
  if (given_factor) {
    const Expr zero = factor.number(0);
    a.require(less(zero, diagonal(factor)), "the diagonal of cholesky", diagonal(factor), "positive", true);
    a.require(equal(factor * triangle_mask(factor.graph(), n, 0, 0, 1), zero), "cholesky", factor,
              "0 above the diagonal");
  }
  const Expr mean = a.real("mean", a.scope().evaluate(a.raw("mean")).rank() == 0 ? 0 : 1);
  if (mean.rank() > 0 && mean.shape().back() != n)
    refuse("the mean has ", mean.shape().back(), " entries, but the matrix has ", n, " rows");
  return {
      .log_density =
          [=](X x) {
            return -0.5 * sum_last(square(whitened(factor, x - mean))) -
                   (sum_last(log(diagonal(factor))) + n * kLogTwoPi / 2);
          },
      .rows =
          [=](X x) {
            // ½ tr(Σ⁻¹dΣ Σ⁻¹dΣ) is the sum of squares of L⁻¹dL, with the diagonal counted twice.
            const Expr fixed = stop_gradient(factor);
            return Rows{{.value = whitened(fixed, x - mean), .per_item = n},
                        informed(triangle_mask(x.graph(), n, 1, 2, 0), solve_lower(fixed, factor), n * n)};
          },
      .residual = [=](X x) { return whitened(factor, x - mean); },
      .draw = [=](Noise& noise,
                  const Shape& shape) { return mean + entry_last(matmul(factor, unsqueeze(noise.normal(shape))), 0); },
      .location = mean,
      .event = {n},
      .separable = false};
}

Distribution dirichlet(Arguments& a) {
  const Expr alpha = a.positive("alpha", 1);
  if (alpha.shape().back() < 2) refuse("alpha needs at least 2 entries");
  return {.support = {.kind = Kind::kSimplex, .open = true},
          .log_density =
              [=](X x) {
                return sum_last(times_log(alpha - 1, log(x))) + (lgamma(sum_last(alpha)) - sum_last(lgamma(alpha)));
              },
          .rows = [=](X x) { return dirichlet_rows(alpha, log(x)); },
          .draw =
              [=](Noise& noise, const Shape& shape) {
                const Expr parts = noise.log_gamma(alpha, shape);
                return exp(parts - unsqueeze(log_sum_exp_last(parts)));
              },
          .event = {alpha.shape().back()}};
}

/// Lewandowski, Kurowicka & Joe (2009): the partial correlations of column j are independent, each
/// Beta(β, β) on (−1, 1) with β = η + (n − 2 − j)/2.
Distribution lkj_cholesky(Arguments& a) {
  const int n = whole_number(a.any("n"), "n");
  if (n < 2 || count({n, n}) == 0) refuse("n must be at least 2, but is ", n);
  const Expr eta = unsqueeze(a.positive("eta"));
  std::vector<double> rows_below;
  std::vector<double> of_each_entry;
  for (int i = 0; i < n; ++i) {
    rows_below.push_back(n - 1 - i);
    for (int j = 0; j < i; ++j) of_each_entry.push_back((n - 2 - j) / 2.0);
  }
  const Expr below = eta.graph().constant(rows_below);
  const Expr entry_beta = eta + eta.graph().constant(of_each_entry);
  const Expr log_normaliser = sum_last((2 * entry_beta - 1) * std::numbers::ln2 + log_beta(entry_beta, entry_beta));
  const Support support{.kind = Kind::kCorrelationFactor};
  const auto log_density = [=](X x) { return sum_last((below + 2 * eta - 2) * log(diagonal(x))) - log_normaliser; };
  return {.support = support,
          .log_density = log_density,
          .draw =
              [=](Noise& noise, const Shape& shape) {
                const Shape entries = with_last(without_last(shape, 2), {n * (n - 1) / 2});
                const Expr first = noise.log_gamma(entry_beta, entries);
                return constrain(support, 0.5 * (first - noise.log_gamma(entry_beta, entries)).flat(), shape).value;
              },
          .event = {n, n}};
}

Support hull(const std::vector<Distribution>& parts) {
  Support support = parts[0].support;
  support.flat = nullptr;
  for (const Distribution& part : parts) {
    const Support& other = part.support;
    if (other.kind != support.kind || part.event != parts[0].event ||
        (other.kind == Kind::kAngle && other.upper.id() != support.upper.id())) {
      refuse("the components ", parts[0].name, " and ", part.name, " describe different kinds of value");
    }
    if (!part.draw) refuse("the component ", part.name, " is improper");
    support.lower = support.lower && other.lower ? minimum(support.lower, other.lower) : Expr{};
    support.upper = support.upper && other.upper ? maximum(support.upper, other.upper) : Expr{};
    support.open &= other.open;
  }
  return support;
}

Distribution mixture(Arguments& a) {
  const Expr weights = a.simplex("weights");
  std::vector<Distribution> parts;
  for (const Value& component : a.raw("components").list()) {
    parts.push_back(make_distribution(a.scope(), component));
    a.include(parts.back());
  }
  if (length(parts) != weights.shape().back())
    refuse("there are ", weights.shape().back(), " weights for ", length(parts), " components");
  const auto mixed = [=](const std::function<Expr(const Distribution&)>& of_part) {
    Exprs terms;
    for (const Distribution& part : parts) terms.push_back(of_part(part) + log(entry_last(weights, length(terms))));
    return log_add_exp(terms);
  };
  Distribution result{
      .support = hull(parts),
      .log_density = [=](X x) { return mixed([&](const Distribution& part) { return guarded_log_density(part, x); }); },
      .draw =
          [=](Noise& noise, const Shape& shape) {
            const Shape batch = without_last(shape, length(parts[0].event));
            const Expr chosen =
                noise.category(weights, batch).with_shape(with_last(batch, Shape(parts[0].event.size(), 1)));
            Expr value = parts[0].draw(noise, shape);
            for (int k = 1; k < length(parts); ++k)
              value = where(equal(chosen, chosen.number(k)), parts[k].draw(noise, shape), value);
            return value;
          },
      .event = parts[0].event,
      .separable = parts[0].event.empty() && parts[0].separable};
  if (std::ranges::all_of(parts, [](const Distribution& part) { return part.log_tail != nullptr; })) {
    result.log_tail = [=](X x, bool upper) {
      return mixed([&](const Distribution& part) { return log_tail_anywhere(part, x, upper); });
    };
  }
  return result;
}

constexpr std::array kComposite{
    Family{"MultivariateNormal", multivariate_normal},
    Family{"Dirichlet", dirichlet},
    Family{"LKJCholesky", lkj_cholesky},
    Family{"Mixture", mixture},
};

}  // namespace

std::span<const Family> composite_families() { return kComposite; }

// The information about α is diag ψ′(α) − ψ′(Σα) 11ᵀ, whose square root has the same form.
Rows dirichlet_rows(const Expr& concentration, const Expr& log_x) {
  const int n = concentration.shape().back();
  const Expr whole = unsqueeze(sum_last(concentration));
  const Expr trigamma = polygamma(1, concentration);
  const Expr harmonic = unsqueeze(sum_last(1 / trigamma));
  const Expr shrink = (1 - sqrt(maximum(1 - harmonic * polygamma(1, whole), whole.number(0)))) / harmonic;
  return {informed(trigamma, concentration - stop_gradient(shrink / trigamma) * whole, n),
          informed(concentration, log_x, n)};
}

}  // namespace cobnut
