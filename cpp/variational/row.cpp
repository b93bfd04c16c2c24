// Compiled for speed.
#include "variational/row.hpp"

#include "math/elementary.hpp"

namespace cobnut::variational {

Row exp(const Row& a) {
  return each([](simd::Batch x) { return simd::exp(x); }, a);
}

Row log(const Row& a) {
  return each([](simd::Batch x) { return simd::log(x); }, a);
}

void gather(Row& sum, const double* weights, const Row* rows, int count) {
  Row result = sum;
  for (int k = 0; k < count; ++k) result += weights[k] * rows[k];
  sum = result;
}

void scatter(const Row& row, const double* weights, Row* rows, int count) {
  const Row held = row;
  for (int k = 0; k < count; ++k) rows[k] += weights[k] * held;
}

void correlate(const Row& row, const Row* rows, double* sums, int count) {
  const Row held = row;
  for (int k = 0; k < count; ++k) sums[k] += total(held * rows[k]);
}

Row log_standard_normal(const Rows& x) {
  Row sum = kLogTwoPi * static_cast<double>(x.size());
  for (const Row& row : x) sum += row * row;
  return -0.5 * sum;
}

}  // namespace cobnut::variational
