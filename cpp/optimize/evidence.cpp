#include "optimize/evidence.hpp"

#include <algorithm>

#include "diagnostics/pareto.hpp"
#include "math/constants.hpp"
#include "math/special.hpp"

namespace cobnut {
namespace {

constexpr int kMostAdaptedCoordinates = 64;
constexpr int kMostRounds = 8;

/// Degrees of freedom. In many dimensions a heavy tail would waste most draws on wrong radii.
double tail_weight(Eigen::Index dimension) { return 4 + static_cast<double>(dimension) / 2; }

}  // namespace

void require_proper_priors(const Target& target) {
  const Traits traits = target.traits();
  if (!traits.improper.empty())
    refuse("the evidence needs normalised priors, but that of ", listed(traits.improper), " is improper");
  if (!traits.penalties.empty())
    refuse("the evidence needs normalised priors, but the regularizers of ", listed(traits.penalties), " are not");
}

EvidenceEstimator::EvidenceEstimator(Target& target, Laplace laplace, int draws, Random random)
    : target_(target),
      random_(random),
      final_size_(draws),
      centre_(laplace.mode),
      metric_(laplace.metric),
      gradient_(centre_.size()),
      result_{.laplace = laplace.log_evidence(), .warnings = std::move(laplace.warnings)} {
  is_last_round_ = centre_.size() > kMostAdaptedCoordinates;
  begin_round(is_last_round_ ? draws : 100);
}

void EvidenceEstimator::begin_round(int size) {
  size_ = size;
  log_weights_.clear();
  log_determinant_ = metric_->log_determinant();
  draws_.resize(centre_.size(), is_last_round_ ? 0 : size);
}

double EvidenceEstimator::progress() const {
  return is_last_round_ ? 0.5 + 0.5 * length(log_weights_) / size_ : 0.5 * round_ / kMostRounds;
}

bool EvidenceEstimator::step() {
  if (done_) return false;
  const auto d = static_cast<double>(centre_.size());
  Vector noise = normal_vector(random_, centre_.size());
  double log_proposal = (log_determinant_ - d * kLogTwoPi - noise.squaredNorm()) / 2;
  if (heavy_tailed_) {
    const double nu = tail_weight(centre_.size());
    noise *= std::sqrt(nu / 2) * std::exp(-random_.log_gamma(nu / 2) / 2);
    log_proposal = std::lgamma((nu + d) / 2) - std::lgamma(nu / 2) +
                   (log_determinant_ - d * std::log(nu * kPi) - (nu + d) * std::log1p(noise.squaredNorm() / nu)) / 2;
  }
  const Vector position = centre_ + metric_->unwhiten(noise);
  const double log_density = target_.log_density(position.data(), gradient_.data());
  if (!is_last_round_) draws_.col(length(log_weights_)) = position;
  log_weights_.push_back(std::isfinite(log_density) ? log_density - log_proposal : -kInfinity);
  if (length(log_weights_) == size_) end_round();
  return !done_;
}

void EvidenceEstimator::end_round() {
  const auto [least, most] = std::ranges::minmax(log_weights_);
  std::vector<double> smoothed = log_weights_;
  const double khat = smooth_weights(smoothed);
  const bool exact = most - least < 1e-4;
  if (is_last_round_ || exact) return finish(exact ? -kInfinity : khat);
  if (heavy_tailed_) {
    is_last_round_ = ++round_ == kMostRounds || (khat < 0.5 && effective_count(smoothed) > size_ / 2.0);
    follow_weights(smoothed);
  }
  heavy_tailed_ = true;
  begin_round(is_last_round_ ? final_size_ : std::max(final_size_ / 4, 50 * static_cast<int>(centre_.size())));
}

// The old moments count for 2d draws, so that a round with one dominant weight cannot ruin them.
void EvidenceEstimator::follow_weights(const std::vector<double>& log_weights) {
  const Vector weights = vector_of(log_weights).array().exp();
  const double share = 1 / (1 + 2 * static_cast<double>(centre_.size()) / effective_count(log_weights));
  const Vector centre = centre_ + share * (combine_columns(draws_, weights) - centre_);
  const Matrix offsets = (draws_.colwise() - centre) * weights.cwiseSqrt().asDiagonal();
  if (MetricRef metric =
          make_metric({.form = MassForm::kDense,
                       .matrix = share * outer_product(offsets, offsets) + (1 - share) * metric_->covariance()})) {
    centre_ = centre;
    metric_ = std::move(metric);
  }
}

void EvidenceEstimator::finish(double khat) {
  constexpr double kLeastEffective = 50;
  done_ = true;
  const double total = special::log_sum_exp(log_weights_);
  for (double& log_weight : log_weights_) log_weight -= total;
  const double effective = effective_count(log_weights_);
  result_.value = total - std::log(size_);
  result_.standard_error = std::sqrt(std::max(0.0, 1 / effective - 1.0 / size_));
  result_.khat = khat;
  if (!(khat < pareto_threshold(size_) && effective > kLeastEffective)) {
    result_.warnings.push_back(
        {"unreliable-evidence",
         text("The evidence cannot be trusted: k̂ is ", rounded(khat), " and ", rounded(effective), " of ", size_,
              " draws count, so the posterior is far from Gaussian around this mode. Reparameterise it, or raise "
              "nSamples.")});
  }
}

}  // namespace cobnut
