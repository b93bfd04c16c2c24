// Mass matrices. Momenta are N(0, M), so the ideal M is the posterior's precision. A metric never
// changes once made, so its factors cannot go stale.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "math/eigen.hpp"

namespace cobnut {

enum class MassForm : std::uint8_t { kDiagonal, kDense, kLowRank };

/// The most coordinates for which a dense matrix is formed.
inline constexpr int kMostDenseCoordinates = 4096;
void require_dense_size(int coordinates, std::string_view what, std::string_view advice = "");

/// M⁻¹ as plain data. Diagonal: diag(d). Dense: `matrix`.
/// Low rank: D^½ (I + U (diag(λ) − I) Uᵀ) D^½, with D = diag(d) and orthonormal columns U = `matrix`.
struct InverseMass {
  MassForm form = MassForm::kDiagonal;
  Vector diagonal;
  Matrix matrix;
  Vector eigenvalues;
};

class Metric {
 public:
  explicit Metric(InverseMass inverse) : inverse_(std::move(inverse)) {}
  virtual ~Metric() = default;

  [[nodiscard]] const InverseMass& inverse() const { return inverse_; }
  [[nodiscard]] int dimension() const;

  /// M⁻¹p.
  virtual void velocity(const double* momentum, double* out) const = 0;
  /// Turns standard normal noise, in place, into a draw from N(0, M).
  virtual void colour(double* noise) const = 0;
  /// The transpose of that map, so that |whiten(x)|² = xᵀMx.
  [[nodiscard]] virtual Vector whiten(const Vector& offset) const = 0;
  /// ln det M.
  [[nodiscard]] virtual double log_determinant() const = 0;

  /// The inverse of `whiten`: turns standard normal noise into a draw from N(0, M⁻¹).
  [[nodiscard]] Vector unwhiten(Vector noise) const;
  /// M⁻¹ and M in full.
  [[nodiscard]] Matrix covariance() const;
  [[nodiscard]] Matrix precision() const;

 private:
  InverseMass inverse_;
};

using MetricRef = std::shared_ptr<const Metric>;

/// Null unless the matrix is finite and positive definite.
MetricRef make_metric(InverseMass inverse);
MetricRef identity_metric(int dimension);

/// From a user's matrix, or from a single column that is its diagonal; refuses a bad one.
MetricRef metric_from_matrix(const Matrix& matrix, bool is_precision);

}  // namespace cobnut
