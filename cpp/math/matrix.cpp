// Compiled for speed.
#include "math/matrix.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>

#include "math/constants.hpp"
#include "math/simd.hpp"

namespace cobnut::matrix {
namespace {

using simd::Batch;
using simd::kLanes;
using simd::load;
using simd::store;
using View = Eigen::Map<Eigen::MatrixXd>;
using ConstView = Eigen::Map<const Eigen::MatrixXd>;

/// Σ term(i) on four accumulators, which hides the latency of addition.
template <class Wide, class Single>
[[gnu::always_inline]] inline double accumulate(int count, Wide wide, Single single) {
  std::array<Batch, 4> total{0.0, 0.0, 0.0, 0.0};
  int i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    for (int j = 0; j < 4; ++j) total[j] += wide(i + j * kLanes);
  }
  for (; i + kLanes <= count; i += kLanes) total[0] += wide(i);
  double result = xsimd::reduce_add((total[0] + total[1]) + (total[2] + total[3]));
  for (; i < count; ++i) result += single(i);
  return result;
}

void subtract_multiple(double* y, double factor, const double* x, int count) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) store(y + i, load(y + i) - factor * load(x + i));
  for (; i < count; ++i) y[i] -= factor * x[i];
}

bool small_cholesky(const double* a, double* factor, int n) {
  for (int j = 0; j < n; ++j) {
    double* pivot_row = factor + j * n;
    const double pivot = a[j * n + j] - dot(pivot_row, pivot_row, j);
    if (!(pivot > 0)) return false;
    pivot_row[j] = std::sqrt(pivot);
    const double inverse = 1 / pivot_row[j];
    for (int i = j + 1; i < n; ++i) {
      factor[i * n + j] = (a[i * n + j] - dot(factor + i * n, pivot_row, j)) * inverse;
      pivot_row[i] = 0;
    }
  }
  return true;
}

bool large_cholesky(const double* a, double* factor, int n) {
  const Eigen::LLT<Eigen::MatrixXd> llt(ConstView(a, n, n).transpose());
  View(factor, n, n) = llt.matrixU();
  return llt.info() == Eigen::Success;
}

}  // namespace

double sum(const double* x, int count) {
  return accumulate(count, [=](int i) { return load(x + i); }, [=](int i) { return x[i]; });
}

double dot(const double* x, const double* y, int count) {
  return accumulate(count, [=](int i) { return load(x + i) * load(y + i); }, [=](int i) { return x[i] * y[i]; });
}

void cholesky(const double* a, double* factor, int n) {
  constexpr int kWorthBlocking = 128;
  const bool found = n < kWorthBlocking ? small_cholesky(a, factor, n) : large_cholesky(a, factor, n);
  if (!found) std::fill_n(factor, n * n, kNaN);
}

void solve_lower(const double* lower, const double* b, double* x, int n, int columns, bool transposed) {
  if (!transposed) {
    for (int i = 0; i < n; ++i) {
      double* row = x + i * columns;
      multiply(lower + i * n, x, row, 1, i, columns);
      const double inverse = 1 / lower[i * n + i];
      for (int j = 0; j < columns; ++j) row[j] = (b[i * columns + j] - row[j]) * inverse;
    }
    return;
  }
  if (x != b) std::copy_n(b, n * columns, x);
  for (int i = n - 1; i >= 0; --i) {
    double* row = x + i * columns;
    const double inverse = 1 / lower[i * n + i];
    for (int j = 0; j < columns; ++j) row[j] *= inverse;
    if (columns == 1) {
      subtract_multiple(x, row[0], lower + i * n, i);
      continue;
    }
    for (int k = 0; k < i; ++k) subtract_multiple(x + k * columns, lower[i * n + k], row, columns);
  }
}

void solve(const double* a, const double* b, double* x, int n, int columns) {
  const Eigen::PartialPivLU<Eigen::MatrixXd> lu(Eigen::MatrixXd(ConstView(a, n, n).transpose()));
  const Eigen::MatrixXd solution = lu.solve(Eigen::MatrixXd(ConstView(b, columns, n).transpose()));
  View(x, columns, n) = solution.transpose();
  // An exactly singular matrix gives infinities, which could pass for a value further on.
  if (!solution.allFinite()) std::fill_n(x, n * columns, kNaN);
}

}  // namespace cobnut::matrix
