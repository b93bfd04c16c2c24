// Compiled for speed.
#include "variational/training.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::variational {
namespace {

/// Past this many coordinates a gradient is costly, and there are fewer particles and steps.
constexpr int kManyCoordinates = 300;
/// The weight of one particle is cut off here, since it has no bound while the guide is poor.
constexpr double kHeaviest = 5;
/// The final parameters are the mean of those from this far through the settling.
constexpr double kAverageFrom = 0.7;

/// Such a flow soon removes nearly all of its misfit, and with that the gradient's noise. A larger one
/// needs more particles, and goes on improving long after its loss looks level.
bool is_small_flow(const Guide& guide) { return is_flow(guide.kind()) && guide.dimension() <= 4; }

int default_particles(const Guide& guide) {
  return is_small_flow(guide) || guide.dimension() > kManyCoordinates ? kParticles : 2 * kParticles;
}

}  // namespace

Training::Training(Density& density, Guide& guide, const TrainingOptions& options, Random random)
    : density_(density),
      guide_(guide),
      random_(random),
      per_step_(options.particles.value_or(default_particles(guide))),
      learning_rate_(options.learning_rate),
      schedule_(guide.kind() == GuideKind::kLaplace ? 0 : options.steps,
                guide.dimension() > kManyCoordinates ? 400 : 1200, is_flow(guide.kind()) && !is_small_flow(guide),
                guide.dimension()),
      adam_(guide.rates()),
      particles_(guide.dimension()),
      average_(guide.parameters().size()) {}

bool Training::step() {
  if (schedule_.done()) return false;
  if (particles_.all_evaluated()) begin_row();
  particles_.evaluate_next(density_);
  if (particles_.all_evaluated()) end_row();
  return true;
}

void Training::begin_row() {
  // Opposite pairs cancel the odd terms in the gradient's noise.
  particles_.draw_noise(random_, per_step_ - sums_.drawn, true);
  noise_weights_ = 1;
  if (is_flow(guide_.kind()) && particles_.count > kParticles / 2) {
    // This moves the noise's radius out by about the same distance in any dimension.
    const double wide = 1 + 1.2 / std::sqrt(guide_.dimension());
    const double wide_share = 1 - kParticles / 2.0 / particles_.count;
    Row stretch = 1;
    std::fill(stretch.lanes.begin() + kParticles / 2, stretch.lanes.end(), wide);
    Row squares = 0;
    for (Row& row : particles_.noise) {
      row = row * stretch;
      squares += row * row;
    }
    const Row wide_over_plain = exp((1 - 1 / (wide * wide)) / 2 * squares - guide_.dimension() * std::log(wide));
    noise_weights_ = 1 / (1 - wide_share + wide_share * wide_over_plain);
  }
  particles_.positions = particles_.noise;
  particles_.log_q = guide_.draw(particles_.positions);
}

void Training::end_row() {
  const Row covering = power_ > 0 ? exp(power_ * (particles_.log_ratio - level_)) : Row(1);
  const Row emphasis = power_ > 0 ? sqrt(noise_weights_) : noise_weights_;
  Row weights = 0;
  for (int p = 0; p < particles_.count; ++p) {
    const double log_ratio = particles_.log_ratio[p];
    // The loss is from plain noise alone: a wide particle may land where its ln p outgrows its weight.
    if (p < kParticles / 2 || !is_flow(guide_.kind())) sums_.elbo.add(log_ratio);
    if (!std::isfinite(log_ratio)) continue;
    if (sums_.finite++ == 0) sums_.reference = log_ratio;
    sums_.offsets += log_ratio - sums_.reference;
    sums_.squares += (log_ratio - sums_.reference) * (log_ratio - sums_.reference);
    sums_.largest = std::max(sums_.largest, log_ratio);
    sums_.noise_weight += noise_weights_[p];
    sums_.mass += std::min(kHeaviest, noise_weights_[p] * covering[p]);
    weights[p] = std::min(kHeaviest, emphasis[p] * covering[p]) / per_step_;
  }
  guide_.add_path_gradient(particles_.noise, particles_.slopes, weights, adam_.gradient());
  sums_.drawn += particles_.count;
  if (sums_.drawn == per_step_) update();
}

void Training::update() {
  const double elbo = sums_.elbo.value();
  const double mean = sums_.offsets / sums_.finite;
  const double misfit = sums_.finite > 1 ? sums_.squares / sums_.finite - mean * mean : 1;
  non_finite_ += sums_.drawn - sums_.finite;
  if (sums_.finite > 0) {
    const double share = std::max(0.05, 1.0 / (schedule_.steps() + 1));
    level_ +=
        share * (power_ > 0 ? (sums_.mass / sums_.noise_weight - 1) / std::max(power_, 0.5) : sums_.largest - level_);
    shortfall_ += share * (std::min(level_ - elbo, kHeaviest) - shortfall_);
  }
  sums_ = {};

  const std::span<double> parameters = guide_.parameters();
  adam_.step(parameters, learning_rate_ * schedule_.rate());
  schedule_.record(-elbo, misfit);
  // If ln p/q is Gaussian with variance v, the shortfall is αv/2. Keeping α²v under 1 keeps the
  // weights from falling on one particle, as they would for a poor guide in many dimensions.
  if (is_flow(guide_.kind())) power_ = std::min({1.0, 4 * schedule_.settled(), 0.5 / std::max(shortfall_, 0.5)});
  if (schedule_.settled() > kAverageFrom) {
    const double share = 1.0 / ++averaged_;
    for (int i = 0; i < length(average_); ++i) average_[i] += share * (parameters[i] - average_[i]);
    if (schedule_.done()) std::ranges::copy(average_, parameters.begin());
  }
  guide_.refresh();
}

}  // namespace cobnut::variational
