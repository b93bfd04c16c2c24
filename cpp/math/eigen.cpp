// Compiled for speed.
#include "math/eigen.hpp"

#include <Eigen/Eigenvalues>

#include "math/elementary.hpp"
#include "math/matrix.hpp"
#include "math/random.hpp"

#if defined(__wasm__) && !defined(EIGEN_VECTORIZE_SSE4_2)
#error "Eigen vectorises in WebAssembly only with -msimd128 -msse4.2"
#endif

namespace cobnut {
namespace {
int narrow(Eigen::Index index) { return static_cast<int>(index); }
}  // namespace

Vector normal_vector(Random& random, Eigen::Index size) {
  Vector result(size);
  random.fill_normal(span_of(result));
  return result;
}

Vector sign_vector(Random& random, Eigen::Index size) {
  Vector result(size);
  for (double& sign : span_of(result)) sign = random.uniform() < 0.5 ? 1 : -1;
  return result;
}

// A column-major matrix is the row-major form of its transpose, so (A B)ᵀ = Bᵀ Aᵀ serves.
Matrix product(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.cols());
  matrix::multiply(b.data(), a.data(), c.data(), narrow(b.cols()), narrow(b.rows()), narrow(a.rows()));
  return c;
}

Matrix inner_product(const Matrix& a, const Matrix& b) { return product(a.transpose(), b); }
Matrix outer_product(const Matrix& a, const Matrix& b) { return product(a, b.transpose()); }

Vector combine_columns(const Matrix& a, const Vector& x) {
  Vector y(a.rows());
  matrix::multiply(x.data(), a.data(), y.data(), 1, narrow(x.size()), narrow(a.rows()));
  return y;
}

// Subtracting one column first also keeps a large mean from costing digits.
Vector centre_rows(Matrix& a) {
  if (a.cols() == 0) return Vector::Zero(a.rows());
  const auto subtract = [&](const Vector& offset) {
    for (Eigen::Index j = 0; j < a.cols(); ++j) {
      for (Eigen::Index i = 0; i < a.rows(); ++i) a(i, j) -= offset[i];
    }
  };
  const Vector first = a.col(0);
  subtract(first);
  const Vector rest = combine_columns(a, Vector::Constant(a.cols(), 1.0 / narrow(a.cols())));
  subtract(rest);
  return first + rest;
}

double sum_of_logs(const Vector& x) { return simd::sum_of_logs(x.data(), narrow(x.size())); }

Vector row_squares(const Matrix& a) {
  Vector total = Vector::Zero(a.rows());
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    for (Eigen::Index i = 0; i < a.rows(); ++i) total[i] += a(i, j) * a(i, j);
  }
  return total;
}

Matrix scaled_rows(Matrix a, const Vector& factors) {
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    for (Eigen::Index i = 0; i < a.rows(); ++i) a(i, j) *= factors[i];
  }
  return a;
}

Matrix scaled_both_ways(const Matrix& a, const Vector& factors) {
  Matrix result = scaled_rows(a, factors);
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    for (Eigen::Index i = 0; i < a.rows(); ++i) result(i, j) *= factors[j];
  }
  return result;
}

// Gram–Schmidt twice is enough (Giraud, Langou & Rozložník 2005).
Vector orthogonalise(const Matrix& basis, Eigen::Index columns, Vector& x) {
  Vector total = Vector::Zero(columns);
  Vector along(columns);
  for (int pass = 0; pass < 2; ++pass) {
    matrix::multiply(basis.data(), x.data(), along.data(), narrow(columns), narrow(basis.rows()), 1);
    x -= combine_columns(basis, along);
    total += along;
  }
  return total;
}

Spectrum Spectrum::outside(double low, double high) const {
  Spectrum kept = *this;
  Eigen::Index size = 0;
  for (Eigen::Index j = 0; j < values.size(); ++j) {
    if (values[j] >= low && values[j] <= high) continue;
    kept.values[size] = values[j];
    kept.vectors.col(size++) = vectors.col(j);
  }
  kept.values.conservativeResize(size);
  kept.vectors.conservativeResize(vectors.rows(), size);
  return kept;
}

Matrix Spectrum::power(double exponent) const {
  const Vector powers = values.unaryExpr([&](double v) { return std::pow(v, exponent); });
  return outer_product(vectors * powers.asDiagonal(), vectors);
}

Spectrum symmetric_spectrum(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {.values = solver.eigenvalues(), .vectors = solver.eigenvectors()};
}

std::optional<Cholesky> Cholesky::of(const Matrix& symmetric) {
  Cholesky result;
  result.upper_.resize(symmetric.rows(), symmetric.rows());
  matrix::cholesky(symmetric.data(), result.upper_.data(), narrow(symmetric.rows()));
  if (!result.upper_.allFinite()) return std::nullopt;
  return result;
}

Vector Cholesky::solve_lower(const Vector& b) const {
  Vector x(b.size());
  matrix::solve_lower(upper_.data(), b.data(), x.data(), narrow(b.size()), 1, false);
  return x;
}

Vector Cholesky::solve_upper(const Vector& b) const {
  Vector x(b.size());
  matrix::solve_lower(upper_.data(), b.data(), x.data(), narrow(b.size()), 1, true);
  return x;
}

Matrix Cholesky::inverse() const {
  const int n = narrow(upper_.rows());
  const Matrix identity = Matrix::Identity(n, n);
  Matrix inverse_upper(n, n);
  matrix::solve_lower(upper_.data(), identity.data(), inverse_upper.data(), n, n, false);
  return outer_product(inverse_upper, inverse_upper);
}

double Cholesky::log_determinant() const { return 2 * sum_of_logs(upper_.diagonal()); }

// Modified Gram–Schmidt, whose R is as accurate as Householder's (Björck & Paige 1992).
Matrix triangular_factor(Matrix& tall) {
  Matrix r = Matrix::Zero(tall.cols(), tall.cols());
  for (Eigen::Index j = 0; j < tall.cols(); ++j) {
    r(j, j) = tall.col(j).norm();
    if (r(j, j) == 0) continue;
    tall.col(j) /= r(j, j);
    for (Eigen::Index k = j + 1; k < tall.cols(); ++k) {
      r(j, k) = tall.col(j).dot(tall.col(k));
      tall.col(k) -= r(j, k) * tall.col(j);
    }
  }
  return r;
}

}  // namespace cobnut
