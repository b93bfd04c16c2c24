#include "optimize/peak.hpp"

#include "math/constants.hpp"
#include "math/special.hpp"

namespace cobnut {

std::vector<double> Peak::squared_distances(std::span<const double> points) const {
  // The entries of a simplex are dependent, and some of a Cholesky factor are constant.
  Matrix regular = covariance;
  for (Eigen::Index i = 0; i < centre.size(); ++i) regular(i, i) = regular(i, i) > 0 ? regular(i, i) * (1 + 1e-9) : 1;
  const auto factor = Cholesky::of(regular);
  std::vector<double> distances(points.size() / centre.size(), kInfinity);
  Vector offset(centre.size());
  for (int point = 0; factor && point < length(distances); ++point) {
    for (Eigen::Index i = 0; i < centre.size(); ++i)
      offset[i] = std::remainder(points[point * centre.size() + i] - centre[i], periods[i]);
    distances[point] = factor->solve_lower(offset).squaredNorm();
  }
  return distances;
}

Peak peak_of(Target& target, const Laplace& laplace) {
  const auto [places, periods] = free_entries(target.sites());
  const std::span<const double> values = target.constrain(span_of(laplace.mode));
  std::vector<double> centre;
  for (const int place : places) centre.push_back(values[place]);
  return {
      .centre = vector_of(centre), .periods = vector_of(periods), .covariance = parameter_covariance(target, laplace)};
}

BridgeSampler::BridgeSampler(Target& target, std::span<const double> draws, Random random)
    : target_(target), random_(random) {
  const int half = length(draws) / total_size(target.sites()) / 2;
  Matrix points(target.dimension(), 2 * half);
  auto next = draws.begin();
  for (int draw = 0; draw < 2 * half; ++draw) {
    Values values;
    for (const Site& site : target.sites()) {
      values[site.name].assign(next, next + count(site.shape));
      next += count(site.shape);
    }
    points.col(draw / 2 + draw % 2 * half) = vector_of(coordinates_of(target, values));
  }
  if (half == 0) return;
  to_polar(points);
  held_out_ = points.rightCols(half);
  Matrix fitted = points.leftCols(half);
  centre_ = combine_columns(fitted, Vector::Constant(half, 1.0 / half));
  for (int j = 0; j < half; ++j) fitted.col(j) = (fitted.col(j) - centre_) / std::sqrt(half);
  factor_ = Cholesky::of(outer_product(fitted, fitted));
}

// An angle is sampled as a vector whose length is not stored. The length is independent of all else,
// so it is integrated out once, and a standard normal takes its place.
void BridgeSampler::to_polar(Matrix& positions) {
  constexpr double kRadialStep = 0.02;
  constexpr int kRadialSteps = 200;
  const Vector start = positions.col(0);
  const double on_ring = log_density(start);
  int first = 0;
  for (const Site& site : target_.sites()) {
    for (int x = first; site.period > 0 && x + 1 < first + site.coordinates; x += 2) {
      const double mean = std::atan2(positions.row(x + 1).sum(), positions.row(x).sum());
      angles_.push_back({.coordinate = x, .mean = mean});
      for (Eigen::Index j = 0; j < positions.cols(); ++j) {
        positions(x, j) = std::remainder(std::atan2(positions(x + 1, j), positions(x, j)) - mean, 2 * kPi);
        positions(x + 1, j) = random_.normal();
      }
      double ring = 0;
      for (int i = 1; i <= kRadialSteps; ++i) {
        Vector position = start;
        for (const int axis : {x, x + 1}) position[axis] *= i * kRadialStep;
        ring += std::exp(log_density(position) - on_ring) * i * kRadialStep * kRadialStep;
      }
      log_rings_ += std::log(ring);
    }
    first += site.coordinates;
  }
}

double BridgeSampler::log_density(const Vector& position) {
  Vector gradient(position.size());
  const double value = target_.log_density(position.data(), gradient.data());
  return std::isfinite(value) ? value : -kInfinity;
}

double BridgeSampler::log_ratio(const Vector& point) {
  Vector position = point;
  double total = log_rings_;
  for (const auto [x, mean] : angles_) {
    if (std::abs(point[x]) > kPi) return -kInfinity;
    total -= (point[x + 1] * point[x + 1] + kLogTwoPi) / 2;
    position[x] = std::cos(point[x] + mean);
    position[x + 1] = std::sin(point[x] + mean);
  }
  return total + log_density(position) +
         (factor_->solve_lower(point - centre_).squaredNorm() + factor_->log_determinant() +
          static_cast<double>(point.size()) * kLogTwoPi) /
             2;
}

bool BridgeSampler::step() {
  if (!factor_) return false;
  const Vector noise = normal_vector(random_, centre_.size());
  at_gaussian_.push_back(log_ratio(centre_ + inner_product(factor_->upper(), noise)));
  at_posterior_.push_back(log_ratio(held_out_.col(length(at_posterior_))));
  return length(at_posterior_) < held_out_.cols();
}

double BridgeSampler::progress() const { return length(at_posterior_) / std::max<double>(1, held_out_.cols()); }

// With equal counts, Z solves Σ_gaussian r / (r + Z) = Σ_posterior Z / (r + Z), whose left side falls with Z.
double BridgeSampler::log_evidence() const {
  if (!factor_) return kNaN;
  constexpr double kBracket = 1000;
  double log_z = special::log_sum_exp(at_posterior_);
  for (double step = kBracket; step > 1e-6; step /= 2) {
    double excess = 0;
    for (const double ratio : at_gaussian_) excess += 1 / (1 + std::exp(log_z - ratio));
    for (const double ratio : at_posterior_) excess -= 1 / (1 + std::exp(ratio - log_z));
    log_z += excess > 0 ? step : -step;
  }
  return log_z;
}

}  // namespace cobnut
