#include "metric/estimate.hpp"

#include <algorithm>
#include <vector>

#include "math/error.hpp"
#include "math/matrix.hpp"

namespace cobnut {
namespace {

/// The cost of a low-rank estimate is cubic in this many draws.
constexpr Eigen::Index kMostLowRankDraws = 64;

/// S for centred, scaled samples. With Cov(g) = LLᵀ, S = L⁻ᵀ (Lᵀ Cov(x) L)^½ L⁻¹.
std::optional<Matrix> solve_for_inverse_mass(const Matrix& x, const Matrix& g) {
  // The ridge sets S to 1 in directions that no draw has explored.
  const double ridge = x.cols() > 2 * x.rows() ? 1e-9 : 1e-5;
  const auto covariance = [&](const Matrix& samples) {
    Matrix result = scaled_rows(outer_product(samples, samples), Vector::Constant(x.rows(), 1.0 / length(x.row(0))));
    for (Eigen::Index i = 0; i < x.rows(); ++i) result(i, i) += ridge;
    return result;
  };
  const std::optional<Cholesky> factor = Cholesky::of(covariance(g));
  if (!factor) return std::nullopt;
  Spectrum middle = symmetric_spectrum(outer_product(product(factor->upper(), covariance(x)), factor->upper()));
  middle.values = middle.values.cwiseMax(ridge * ridge);
  for (auto column : middle.vectors.colwise()) column = factor->solve_upper(column);
  return middle.power(0.5);
}

Matrix thinned(const Matrix& samples) {
  if (samples.cols() <= kMostLowRankDraws || samples.rows() <= 2 * kMostLowRankDraws) return samples;
  Matrix kept(samples.rows(), kMostLowRankDraws);
  for (Eigen::Index j = 0; j < kMostLowRankDraws; ++j)
    kept.col(j) = samples.col(j * samples.cols() / kMostLowRankDraws);
  return kept;
}

/// Orthonormal columns that span those of x and g.
Matrix span_of_both(const Matrix& x, const Matrix& g) {
  if (x.rows() <= 2 * x.cols()) return Matrix::Identity(x.rows(), x.rows());
  Matrix basis(x.rows(), 2 * x.cols());
  Eigen::Index rank = 0;
  for (Eigen::Index j = 0; j < basis.cols(); ++j) {
    Vector column = j < x.cols() ? x.col(j) : g.col(j - x.cols());
    const double before = column.norm();
    orthogonalise(basis, rank, column);
    if (column.norm() > 1e-8 * before) basis.col(rank++) = column.normalized();
  }
  return basis.leftCols(rank);
}

MetricRef low_rank(const Vector& variances, const Matrix& x, const Matrix& g) {
  const Matrix basis = span_of_both(x, g);
  const std::optional<Matrix> inverse_mass = solve_for_inverse_mass(inner_product(basis, x), inner_product(basis, g));
  if (!inverse_mass) return nullptr;
  const Spectrum kept = symmetric_spectrum(*inverse_mass).outside(0.5, 2);
  return make_metric({.form = MassForm::kLowRank,
                      .diagonal = variances,
                      .matrix = product(basis, kept.vectors),
                      .eigenvalues = kept.values});
}

}  // namespace

Scatter centred(Matrix positions, Matrix gradients) {
  Vector mean_position = centre_rows(positions);
  Vector mean_gradient = centre_rows(gradients);
  return {std::move(positions), std::move(gradients), std::move(mean_position), std::move(mean_gradient)};
}

MetricRef metric_from_gradient(const Vector& gradient) {
  // Halfway, in the logarithm, between 1 and what the gradient suggests: far from the bulk it is too
  // large, and at the mode it says nothing.
  return make_metric({.diagonal = gradient.unaryExpr([](double g) { return 1 / std::clamp(std::abs(g), 1.0, 1e40); })});
}

MetricRef estimate_metric(MassForm form, const Scatter& scatter, double temper) {
  const auto draws = static_cast<double>(scatter.positions.cols());
  Vector variances = row_squares(scatter.positions) / draws;
  const Vector of_gradients = row_squares(scatter.gradients) / draws;
  for (Eigen::Index i = 0; i < variances.size(); ++i) {
    // Where the log density is linear the gradient is constant, and only the draws can tell.
    if (variances[i] * of_gradients[i] > 1e-20) variances[i] = std::sqrt(variances[i] / of_gradients[i]);
  }
  MetricRef diagonal = make_metric({.diagonal = variances});
  if (form == MassForm::kDiagonal || !diagonal) return diagonal;

  const Vector scale = variances.cwiseSqrt();
  const Matrix x = scaled_rows(scatter.positions, scale.cwiseInverse());
  Matrix g = scaled_rows(scatter.gradients, scale);
  for (Eigen::Index i = 0; i < g.rows(); ++i) {
    for (Eigen::Index j = 0; of_gradients[i] * variances[i] < 1e-19 && j < g.cols(); ++j) g(i, j) = -x(i, j);
  }
  if (form == MassForm::kLowRank) return low_rank(variances, thinned(x), thinned(g));
  std::optional<Matrix> inverse_mass = solve_for_inverse_mass(x, g);
  if (!inverse_mass) return nullptr;
  if (temper != 1) inverse_mass = symmetric_spectrum(*inverse_mass).power(temper);
  return make_metric({.form = MassForm::kDense, .matrix = scaled_both_ways(*inverse_mass, scale)});
}

double mismatch(const Metric& metric, const Scatter& scatter) {
  double of_positions = 0;
  double of_gradients = 0;
  Vector velocity(metric.dimension());
  for (Eigen::Index j = 0; j < scatter.positions.cols(); ++j) {
    of_positions += metric.whiten(scatter.positions.col(j)).squaredNorm();
    metric.velocity(scatter.gradients.col(j).data(), velocity.data());
    of_gradients += velocity.dot(scatter.gradients.col(j));
  }
  return std::sqrt(of_positions * of_gradients) / static_cast<double>(scatter.positions.size());
}

double nonlinearity(const Metric& metric, const Scatter& scatter) {
  const int entries = length(scatter.positions);
  return mismatch(metric, scatter) /
         std::abs(matrix::dot(scatter.positions.data(), scatter.gradients.data(), entries) / entries);
}

}  // namespace cobnut
