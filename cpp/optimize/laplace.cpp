#include "optimize/laplace.hpp"

#include "math/constants.hpp"
#include "metric/gauss_newton.hpp"

namespace cobnut {

Vector Laplace::draw(Random& random) const { return mode + metric->unwhiten(normal_vector(random, mode.size())); }

double Laplace::log_evidence() const {
  return log_density + (static_cast<double>(mode.size()) * kLogTwoPi - metric->log_determinant()) / 2;
}

std::vector<Warning> mode_warnings(Target& target, const Optimizer& search) {
  std::vector<Warning> warnings = curvature_warnings(target, search.best().position);
  if (search.status() != FitStatus::kConverged) {
    warnings.push_back({"no-mode",
                        "No mode was found near the fit, so the curvature may not describe the posterior. A centred "
                        "hierarchy has none: write it non-centred, or sample with mass 'auto'."});
  }
  return warnings;
}

Laplace laplace_at(Target& target, const Optimizer& search, std::optional<MassForm> form) {
  const Vector& mode = search.best().position;
  return {.mode = mode,
          .metric = (target.traits().has_all_rows() ? gauss_newton_mass(target, mode, form)
                                                    : mass_from_curvature(target, numerical_curvature(target, mode)))
                        .metric,
          .log_density = -search.best().loss,
          .warnings = mode_warnings(target, search)};
}

Matrix numerical_curvature(Density& density, const Vector& position) {
  const int n = density.dimension();
  require_dense_size(n, "a Hessian");
  Matrix result(n, n);
  Vector behind(n);
  Vector ahead(n);
  for (int j = 0; j < n; ++j) {
    // The first step finds the posterior's width, and the second is a small part of that.
    double step = 1e-6 * std::max(1e-2, std::abs(position[j]));
    for (int pass = 0; pass < 2; ++pass) {
      const Vector low = position - step * Vector::Unit(n, j);
      const Vector high = position + step * Vector::Unit(n, j);
      density.log_density(low.data(), behind.data());
      density.log_density(high.data(), ahead.data());
      result.col(j) = (behind - ahead) / (high[j] - low[j]);
      step = result(j, j) > 0 ? 1e-3 / std::sqrt(result(j, j)) : 1e3 * step;
    }
  }
  return (result + result.transpose()) / 2;
}

Matrix parameter_covariance(Target& target, const Laplace& laplace) {
  const Matrix covariance = laplace.metric->covariance();
  const auto [entries, periods] = free_entries(target.sites());
  const auto n = laplace.mode.size();
  Matrix slopes(length(entries), n);
  for (Eigen::Index j = 0; j < n; ++j) {
    const Vector step = 1e-5 * std::max(1.0, std::abs(laplace.mode[j]) / 10) * Vector::Unit(n, j);
    const Vector low = laplace.mode - step;
    const Vector high = laplace.mode + step;
    const Vector behind = vector_of(target.constrain(span_of(low)));
    const Vector change = vector_of(target.constrain(span_of(high))) - behind;
    for (int i = 0; i < length(entries); ++i)
      slopes(i, j) = std::remainder(change[entries[i]], periods[i]) / (high[j] - low[j]);
  }
  const Matrix result = outer_product(product(slopes, covariance), slopes);
  return (result + result.transpose()) / 2;
}

}  // namespace cobnut
