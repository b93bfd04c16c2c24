#include "metric/gauss_newton.hpp"

#include "math/constants.hpp"
#include "math/random.hpp"
#include "metric/lanczos.hpp"

namespace cobnut {
namespace {

/// Below this, an eigenvalue of F scaled to a unit diagonal is rounding error.
constexpr double kSingular = 1e-13;
constexpr int kAlwaysDense = 64;

/// `weights` is large for the coordinates that take part in a flat direction.
[[noreturn]] void refuse_singular(const Target& target, const Vector& weights) {
  const std::vector<std::string> names = target.coordinate_names();
  std::vector<std::string> loose;
  for (int i = 0; i < weights.size(); ++i) {
    if (!(std::abs(weights[i]) < 0.03 * weights.cwiseAbs().maxCoeff())) loose.push_back(names[i]);
  }
  refuse("the curvature is singular: neither the data nor the priors constrain ",
         loose.size() > 1 ? "some combination of " : "", listed(loose, 12),
         " at this point. Give a proper prior, fix a value, or start from a better fit");
}

void require_positive(const Target& target, const Vector& diagonal) {
  for (int i = 0; i < diagonal.size(); ++i) {
    if (!std::isfinite(diagonal[i]))
      refuse("the curvature for '", target.coordinate_name(i), "' is ", diagonal[i], " at this point");
  }
  if ((diagonal.array() <= 0).any()) refuse_singular(target, (diagonal.array() <= 0).cast<double>());
}

/// The leading eigenvalue, by power iteration; `direction` is left as its vector.
template <class Apply>
double leading_eigenvalue(Apply apply, Vector& direction) {
  double value = 0;
  for (int iteration = 0; iteration < 50; ++iteration) {
    direction = apply(direction.normalized());
    value = direction.norm();
  }
  return value;
}

/// If the data inform few directions, the prior's scale leaves only those. If they inform most, as
/// in a hierarchy, the diagonal's scale leaves only the few that couple many coordinates.
GaussNewtonMass low_rank_mass(const Target& target, Fisher& fisher, bool may_be_dense) {
  constexpr int kCouplingDirections = 96;
  const int n = fisher.dimension();
  const Vector by_prior = fisher.prior_scale();
  require_positive(target, by_prior);
  const Vector by_diagonal = fisher.rough_diagonal();
  const bool informs_most = fisher.rows() >= n && (by_diagonal.array() > 2 * by_prior.array()).count() > n / 2;
  if (informs_most && n > Lanczos::kMostDirections) {
    const Vector exact = n <= kMostDenseCoordinates ? fisher.diagonal() : by_diagonal;
    Lanczos coupled(fisher, exact, kCouplingDirections);
    if (coupled.finish().is_complete()) return mass_from_directions(target, exact, coupled.spectrum());
    if (n > kMostDenseCoordinates && fisher.rows() > 4 * n)
      return mass_from_directions(target, exact, coupled.spectrum().outside(0.5, 2));
  }
  Lanczos informed(fisher, by_prior);
  const bool could_be_dense = may_be_dense && n <= kMostDenseCoordinates;
  if (!informed.finish().is_complete() && could_be_dense) return mass_from_curvature(target, fisher.dense());
  Spectrum spectrum = informed.spectrum();
  if (could_be_dense && 2 * spectrum.values.size() > n) return mass_from_curvature(target, fisher.dense());
  return mass_from_directions(target, by_prior, std::move(spectrum));
}

/// diag F⁻¹ through the m × m matrix I + JD⁻¹Jᵀ (Woodbury). D is P with a stand-in where P is about
/// 0, and a second such identity takes the stand-ins out again.
Vector inverse_diagonal(const Target& target, Fisher& fisher) {
  const int m = fisher.rows();
  const int n = fisher.dimension();
  if (m > 2 * kMostDenseCoordinates)
    refuse("the diagonal form needs a matrix of ", m, " rows, past the limit of ", 2 * kMostDenseCoordinates,
           "; use 'lowRank'");
  const Vector scale = fisher.prior_scale();
  require_positive(target, scale);
  const Vector variance = scale.cwiseInverse();
  const Vector stand_in = scale - fisher.prior();
  Matrix gram = Matrix::Identity(m, m);
  for (int i = 0; i < m; ++i) gram.col(i) += fisher.forward(variance.cwiseProduct(fisher.backward(Vector::Unit(m, i))));
  const std::optional<Cholesky> factor = Cholesky::of(gram);
  if (!factor) refuse_singular(target, fisher.rough_diagonal().cwiseProduct(variance));

  Vector result = variance;
  for (int i = 0; i < m; ++i)
    result -= variance.cwiseProduct(fisher.backward(factor->solve_upper(Vector::Unit(m, i)))).cwiseAbs2();

  Indices flat;
  for (int i = 0; i < n; ++i) {
    if (stand_in[i] > 0) flat.push_back(i);
  }
  if (length(flat) > m) refuse_singular(target, (stand_in.array() > 0).cast<double>());
  Matrix columns(n, length(flat));
  for (int k = 0; k < length(flat); ++k) {
    const Vector unit = Vector::Unit(n, flat[k]) * variance[flat[k]] * std::sqrt(stand_in[flat[k]]);
    columns.col(k) = unit - variance.cwiseProduct(fisher.backward(factor->solve(fisher.forward(unit))));
  }
  Matrix core = Matrix::Identity(length(flat), length(flat));
  for (int k = 0; k < length(flat); ++k) core.row(k) -= std::sqrt(stand_in[flat[k]]) * columns.row(flat[k]);
  const Spectrum spectrum = symmetric_spectrum(core);
  const Matrix directions = product(columns, spectrum.vectors);
  for (int k = 0; k < length(flat); ++k) {
    if (!(spectrum.values[k] > kSingular)) refuse_singular(target, directions.col(k).cwiseProduct(scale.cwiseSqrt()));
    result += directions.col(k).cwiseAbs2() / spectrum.values[k];
  }
  return result;
}

}  // namespace

GaussNewtonMass mass_from_directions(const Target& target, const Vector& scale, Spectrum spectrum) {
  const bool empty = spectrum.values.size() == 0;
  const double largest = empty ? 1 : std::max(1.0, spectrum.values.maxCoeff());
  const double smallest = empty ? 1 : std::min(1.0, spectrum.values[0]);
  if (!(smallest > std::max(kSingular, 1e-15 * largest))) refuse_singular(target, spectrum.vectors.col(0));
  return {.metric = make_metric({.form = MassForm::kLowRank,
                                 .diagonal = scale.cwiseInverse(),
                                 .matrix = std::move(spectrum.vectors),
                                 .eigenvalues = spectrum.values.cwiseInverse()}),
          .condition = largest / smallest};
}

GaussNewtonMass mass_from_curvature(const Target& target, const Matrix& curvature) {
  require_positive(target, curvature.diagonal());
  const Vector weight = curvature.diagonal().cwiseSqrt().cwiseInverse();
  const Matrix scaled = scaled_both_ways(curvature, weight);
  const std::optional<Cholesky> factor = Cholesky::of(scaled);
  if (!factor) refuse_singular(target, symmetric_spectrum(scaled).vectors.col(0));
  const Matrix inverse = factor->inverse();

  Random random;
  Vector direction = normal_vector(random, weight.size());
  const double largest = leading_eigenvalue([&](const Vector& v) { return combine_columns(scaled, v); }, direction);
  direction = normal_vector(random, weight.size());
  const double smallest =
      1 / leading_eigenvalue([&](const Vector& v) { return combine_columns(inverse, v); }, direction);
  MetricRef metric = make_metric({.form = MassForm::kDense, .matrix = scaled_both_ways(inverse, weight)});
  if (!metric || !(smallest > kSingular)) refuse_singular(target, direction);
  return {.metric = std::move(metric), .condition = largest / smallest};
}

GaussNewtonMass gauss_newton_mass(Target& target, const Vector& position, std::optional<MassForm> form) {
  if (!target.traits().has_curvature) {
    refuse(
        "this model has no curvature rows: write its likelihood with observe or residuals, or use an adapted mass such "
        "as 'auto'");
  }
  Fisher fisher(target, Objective::kPosterior);
  fisher.move_to(position);
  const int n = fisher.dimension();
  if (form == MassForm::kDense || (!form && n <= kAlwaysDense)) {
    require_dense_size(n, "a dense mass matrix", "; use 'lowRank'");
    return mass_from_curvature(target, fisher.dense());
  }
  if (form != MassForm::kDiagonal) return low_rank_mass(target, fisher, !form);
  const Vector variances =
      fisher.rows() < n ? inverse_diagonal(target, fisher) : Vector(fisher.diagonal().cwiseInverse());
  require_positive(target, variances.cwiseInverse());
  return {.metric = make_metric({.diagonal = variances}), .condition = kNaN};
}

std::vector<Warning> curvature_warnings(Target& target, const Vector& position) {
  auto [chi2, data, warnings] = target.assess(span_of(position));
  // Three is poor for any large N; a small N needs more before it is more than chance.
  if (data > 0 && chi2 / data > std::max(3.0, 1 + 5 * std::sqrt(2.0 / data))) {
    warnings.push_back({"poor-fit", text("χ²/N is ", rounded(chi2 / data), " for ", data,
                                         " data, so this is a false minimum, or the model or the errors are wrong, and "
                                         "the curvature is a poor guide "
                                         "to the error bars. Try another start, or fit error scales.")});
  }
  return warnings;
}

}  // namespace cobnut
