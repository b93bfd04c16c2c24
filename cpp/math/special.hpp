// Scalar special functions. Most are Eigen's, wrapped so that only one file compiles that module.
#pragma once

#include <span>

namespace cobnut::special {

/// ψ⁽ⁿ⁾(x); order 0 is the digamma function.
double polygamma(double order, double x);
/// e^−|x| I₀(x) and e^−|x| I₁(x).
double i0e(double x);
double i1e(double x);
/// ln Φ(x), accurate in both tails.
double log_normal_cdf(double x);
double normal_quantile(double probability);
/// The regularised incomplete gamma functions P(a, x) and Q(a, x), and beta function I_x(a, b).
double gamma_p(double a, double x);
double gamma_q(double a, double x);
double beta_i(double a, double b, double x);
/// (eˣ − 1)/x for order 0, and its derivatives: ∫₀¹ tⁿ eˣᵗ dt.
double exprel(double order, double x);
double log_sum_exp(std::span<const double> values);

}  // namespace cobnut::special
