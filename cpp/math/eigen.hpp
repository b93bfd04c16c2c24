// Eigen's types under short names, and the factorisations, which are compiled once.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

namespace cobnut {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

inline std::span<double> span_of(Vector& v) { return {v.data(), static_cast<std::size_t>(v.size())}; }
inline std::span<const double> span_of(const Vector& v) { return {v.data(), static_cast<std::size_t>(v.size())}; }
inline Vector vector_of(std::span<const double> values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

class Random;
/// Independent standard normal entries, and independent signs.
Vector normal_vector(Random& random, Eigen::Index size);
Vector sign_vector(Random& random, Eigen::Index size);

/// A B, Aᵀ B and A Bᵀ.
Matrix product(const Matrix& a, const Matrix& b);
Matrix inner_product(const Matrix& a, const Matrix& b);
Matrix outer_product(const Matrix& a, const Matrix& b);
/// A x, over as many columns of A as x has entries.
Vector combine_columns(const Matrix& a, const Vector& x);
/// Subtracts each row's mean from it, and returns the means. A constant row becomes exactly zero.
Vector centre_rows(Matrix& a);
/// Σ ln x.
double sum_of_logs(const Vector& x);
/// Each row's sum of squares.
Vector row_squares(const Matrix& a);
/// diag(factors) A.
Matrix scaled_rows(Matrix a, const Vector& factors);
/// diag(factors) A diag(factors).
Matrix scaled_both_ways(const Matrix& a, const Vector& factors);

/// Removes from x its parts along the first `columns` orthonormal columns, and returns their sizes.
Vector orthogonalise(const Matrix& basis, Eigen::Index columns, Vector& x);

/// Eigenvalues in ascending order, with their vectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;

  /// The matrix raised to a power.
  [[nodiscard]] Matrix power(double exponent) const;
  /// The pairs whose value is not in [low, high].
  [[nodiscard]] Spectrum outside(double low, double high) const;
};
/// Reads the lower triangle.
Spectrum symmetric_spectrum(const Matrix& symmetric);

/// A = L Lᵀ.
class Cholesky {
 public:
  /// Empty unless the matrix is finite and positive definite.
  static std::optional<Cholesky> of(const Matrix& symmetric);

  /// Lᵀ, whose columns are contiguous rows of L.
  [[nodiscard]] const Matrix& upper() const { return upper_; }
  /// L⁻¹ b, L⁻ᵀ b and A⁻¹ b.
  [[nodiscard]] Vector solve_lower(const Vector& b) const;
  [[nodiscard]] Vector solve_upper(const Vector& b) const;
  [[nodiscard]] Vector solve(const Vector& b) const { return solve_upper(solve_lower(b)); }
  [[nodiscard]] Matrix inverse() const;
  [[nodiscard]] double log_determinant() const;

 private:
  Matrix upper_;
};

/// The square upper-triangular R with RᵀR = AᵀA, for a tall A, which is overwritten.
Matrix triangular_factor(Matrix& tall);

}  // namespace cobnut
