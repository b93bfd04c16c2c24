// Compiled for speed.
#include "metric/metric.hpp"

#include "math/error.hpp"
#include "math/matrix.hpp"

namespace cobnut {
namespace {

using View = Eigen::Map<Vector>;
using ConstView = Eigen::Map<const Vector>;

class DiagonalMetric final : public Metric {
 public:
  explicit DiagonalMetric(InverseMass inverse)
      : Metric(std::move(inverse)), root_mass_(this->inverse().diagonal.cwiseSqrt().cwiseInverse()) {}
  void velocity(const double* momentum, double* out) const override {
    View(out, root_mass_.size()) = inverse().diagonal.cwiseProduct(ConstView(momentum, root_mass_.size()));
  }
  void colour(double* noise) const override { View(noise, root_mass_.size()).array() *= root_mass_.array(); }
  [[nodiscard]] Vector whiten(const Vector& offset) const override { return offset.cwiseProduct(root_mass_); }
  [[nodiscard]] double log_determinant() const override { return 2 * sum_of_logs(root_mass_); }

 private:
  Vector root_mass_;
};

/// With M⁻¹ = LLᵀ, a momentum is L⁻ᵀε.
class DenseMetric final : public Metric {
 public:
  DenseMetric(InverseMass inverse, Cholesky factor)
      : Metric(std::move(inverse)), factor_(std::move(factor)), n_(dimension()) {}
  void velocity(const double* momentum, double* out) const override {
    matrix::multiply(inverse().matrix.data(), momentum, out, n_, n_, 1);
  }
  void colour(double* noise) const override { matrix::solve_lower(factor_.upper().data(), noise, noise, n_, 1, true); }
  [[nodiscard]] Vector whiten(const Vector& offset) const override { return factor_.solve_lower(offset); }
  [[nodiscard]] double log_determinant() const override { return -factor_.log_determinant(); }

 private:
  Cholesky factor_;
  int n_;
};

class LowRankMetric final : public Metric {
 public:
  explicit LowRankMetric(InverseMass inverse)
      : Metric(std::move(inverse)),
        scale_(this->inverse().diagonal.cwiseSqrt()),
        stretch_(this->inverse().eigenvalues.array() - 1),
        shrink_(this->inverse().eigenvalues.cwiseSqrt().cwiseInverse().array() - 1),
        along_(stretch_.size()) {
    // The two products with U would cost more than one with the whole matrix.
    if (2 * stretch_.size() > scale_.size() && scale_.size() <= kMostDenseCoordinates) {
      const Matrix columns = scaled_rows(this->inverse().matrix, scale_);
      whole_ = product(columns, scaled_rows(columns.transpose(), stretch_));
      for (int i = 0; i < scale_.size(); ++i) whole_(i, i) += this->inverse().diagonal[i];
    }
  }

  void velocity(const double* momentum, double* out) const override {
    if (const int n = static_cast<int>(whole_.rows()); n > 0)
      return matrix::multiply(whole_.data(), momentum, out, n, n, 1);
    View result(out, scale_.size());
    result = scale_.cwiseProduct(ConstView(momentum, scale_.size()));
    correct(stretch_, out);
    result.array() *= scale_.array();
  }
  void colour(double* noise) const override {
    correct(shrink_, noise);
    View(noise, scale_.size()).array() /= scale_.array();
  }
  [[nodiscard]] Vector whiten(const Vector& offset) const override {
    Vector result = offset.cwiseQuotient(scale_);
    correct(shrink_, result.data());
    return result;
  }
  [[nodiscard]] double log_determinant() const override {
    return -sum_of_logs(inverse().diagonal) - sum_of_logs(inverse().eigenvalues);
  }

 private:
  /// x += U diag(weights) Uᵀ x.
  void correct(const Vector& weights, double* x) const {
    const double* basis = inverse().matrix.data();
    const int rank = static_cast<int>(weights.size());
    const int n = static_cast<int>(scale_.size());
    matrix::multiply(basis, x, along_.data(), rank, n, 1);
    for (int k = 0; k < rank; ++k) along_[k] *= weights[k];
    matrix::add_rows(along_.data(), basis, x, rank, n);
  }

  Vector scale_, stretch_, shrink_;
  mutable Vector along_;
  Matrix whole_;
};

bool all_positive(const Vector& values) { return values.allFinite() && (values.array() > 0).all(); }

template <class Column>
Matrix by_columns(int n, Column column) {
  require_dense_size(n, "a dense matrix");
  Matrix result(n, n);
  for (int j = 0; j < n; ++j) result.col(j) = column(Vector::Unit(n, j));
  return (result + result.transpose()) / 2;
}

}  // namespace

void require_dense_size(int coordinates, std::string_view what, std::string_view advice) {
  if (coordinates > kMostDenseCoordinates)
    refuse(what, " of ", coordinates, " coordinates is past the limit of ", kMostDenseCoordinates, advice);
}

int Metric::dimension() const {
  return static_cast<int>(inverse_.form == MassForm::kDense ? inverse_.matrix.rows() : inverse_.diagonal.size());
}

Vector Metric::unwhiten(Vector noise) const {
  Vector result(noise.size());
  colour(noise.data());
  velocity(noise.data(), result.data());
  return result;
}

Matrix Metric::covariance() const {
  if (inverse_.form == MassForm::kDense) return inverse_.matrix;
  return by_columns(dimension(), [&](const Vector& unit) {
    Vector column(unit.size());
    velocity(unit.data(), column.data());
    return column;
  });
}

Matrix Metric::precision() const {
  return by_columns(dimension(), [&](const Vector& unit) {
    Vector column = whiten(unit);
    colour(column.data());
    return column;
  });
}

MetricRef make_metric(InverseMass inverse) {
  if (inverse.form == MassForm::kDense) {
    std::optional<Cholesky> factor = Cholesky::of(inverse.matrix);
    return factor ? std::make_shared<DenseMetric>(std::move(inverse), std::move(*factor)) : nullptr;
  }
  if (!all_positive(inverse.diagonal) || !all_positive(inverse.eigenvalues) || !inverse.matrix.allFinite())
    return nullptr;
  if (inverse.form == MassForm::kDiagonal) return std::make_shared<DiagonalMetric>(std::move(inverse));
  return std::make_shared<LowRankMetric>(std::move(inverse));
}

MetricRef identity_metric(int dimension) { return make_metric({.diagonal = Vector::Ones(dimension)}); }

MetricRef metric_from_matrix(const Matrix& matrix, bool is_precision) {
  const bool is_diagonal = matrix.cols() == 1;
  const Vector diagonal = is_diagonal ? Vector(matrix.col(0)) : Vector(matrix.diagonal());
  for (int i = 0; i < diagonal.size(); ++i) {
    if (!(diagonal[i] > 0 && std::isfinite(diagonal[i])))
      refuse("the matrix is not positive definite: diagonal entry ", i, " is ", diagonal[i]);
  }
  if (is_diagonal) return make_metric({.diagonal = is_precision ? Vector(diagonal.cwiseInverse()) : diagonal});
  for (int i = 0; i < diagonal.size(); ++i) {
    for (int j = 0; j < i; ++j) {
      if (std::abs(matrix(i, j) - matrix(j, i)) <= 1e-6 * std::sqrt(diagonal[i] * diagonal[j])) continue;
      refuse("the matrix is not symmetric: entry [", i, ",", j, "] is ", matrix(i, j), " and its mirror image is ",
             matrix(j, i));
    }
  }
  const Matrix symmetric = (matrix + matrix.transpose()) / 2;
  const std::optional<Cholesky> factor = Cholesky::of(symmetric);
  MetricRef metric =
      factor ? make_metric({.form = MassForm::kDense, .matrix = is_precision ? factor->inverse() : symmetric})
             : nullptr;
  if (!metric) refuse("the matrix is not positive definite");
  return metric;
}

}  // namespace cobnut
