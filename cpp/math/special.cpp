// Compiled for speed.
#include "math/special.hpp"

#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "math/constants.hpp"

namespace cobnut::special {

double polygamma(double order, double x) {
  // Eigen's recurrences take |x| steps, and no model needs these poles and their far side.
  if (order > 0 && !(x > -1e3)) return kNaN;
  return Eigen::numext::polygamma(order, x);
}

double i0e(double x) { return Eigen::numext::bessel_i0e(x); }
double i1e(double x) { return Eigen::numext::bessel_i1e(x); }

double log_normal_cdf(double x) {
  const double tail = 0.5 * std::erfc(std::abs(x) / std::numbers::sqrt2);
  if (x > 0) return std::log1p(-tail);
  if (x > -30) return std::log(tail);
  // Abramowitz & Stegun 26.2.12.
  double series = 1;
  for (int k = 13; k > 0; k -= 2) series = 1 - k * series / (x * x);
  return -0.5 * (x * x + kLogTwoPi) - std::log(-x) + std::log(series);
}

double normal_quantile(double probability) { return Eigen::numext::ndtri(probability); }

double gamma_p(double a, double x) { return x == kInfinity ? 1 : Eigen::numext::igamma(a, x); }
double gamma_q(double a, double x) { return x == kInfinity ? 0 : Eigen::numext::igammac(a, x); }
double beta_i(double a, double b, double x) { return Eigen::numext::betainc(a, b, x); }

double exprel(double order, double x) {
  if (std::abs(x) < 0.5 && (order > 0 || x == 0)) {
    double total = 0;
    double power = 1;
    for (int k = 0; k < 16; power *= x / ++k) total += power / (order + k + 1);
    return total;
  }
  double value = std::expm1(x) / x;
  for (int n = 1; n <= order; ++n) value = (std::exp(x) - n * value) / x;
  return value;
}

double log_sum_exp(std::span<const double> values) {
  const double largest = *std::ranges::max_element(values);
  if (std::isinf(largest)) return largest;
  double total = 0;
  for (const double value : values) total += std::exp(value - largest);
  return largest + std::log(total);
}

}  // namespace cobnut::special
