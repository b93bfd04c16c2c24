#include "interferometry/orbits/multi_start.hpp"

#include <algorithm>
#include <utility>

#include "math/constants.hpp"
#include "metric/fisher.hpp"
#include "target/function_target.hpp"

namespace cobnut::interferometry {
namespace {

struct Round {
  int steps;
  int most_starts;
  /// The fewest that are tried, however costly the model is.
  int least_starts;
};
constexpr std::array<Round, 3> kRounds{{{20, 256, 32}, {12, 128, 16}, {200, 48, 6}}};
/// In nanoseconds per gradient. A costlier model gets fewer starts.
constexpr double kAffordableCost = 10'000;
constexpr double kNegligible = 12;

FitOptions climb_options(int round) {
  return {.objective = Objective::kPosterior, .max_steps = kRounds.at(round).steps, .tolerance = 1e-3};
}

}  // namespace

Vector MultiStart::Peak::conditional_widths() const { return curvature.diagonal().cwiseSqrt().cwiseInverse(); }

Vector MultiStart::Peak::marginal_widths() const { return Cholesky::of(curvature)->inverse().diagonal().cwiseSqrt(); }

MultiStart::MultiStart(Target& target, std::vector<Values> starts)
    : target_(target), starts_(std::move(starts)), gradient_(target.dimension()) {}

bool MultiStart::step() {
  if (climb_) {
    if (!climb_->step()) finish_climb();
    return true;
  }
  const Round& round = kRounds.at(round_);
  if (turn_ == 0) {
    const auto affordable = static_cast<int>(round.most_starts * std::min(1.0, kAffordableCost / target_.cost()));
    turns_ = std::min(std::max(affordable, round.least_starts), round_ == 0 ? length(starts_) : length(waiting_));
  }
  if (turn_ < turns_) {
    ++turn_;
    round_ == 0 ? begin_completing(starts_[turn_ - 1]) : begin_climbing();
    return true;
  }
  if (round_ + 1 == length(kRounds)) return false;
  ++round_;
  turn_ = 0;
  waiting_ = std::exchange(climbed_, {});
  return true;
}

double MultiStart::progress() const {
  return (round_ + static_cast<double>(turn_) / std::max(1, turns_)) / length(kRounds);
}

// Holding the rest still keeps a parallax or an error scale that starts far off from dragging a good orbit away.
void MultiStart::begin_completing(const Values& start) {
  try {
    position_ = vector_of(starting_point(target_, start, random_, true));
  } catch (const InputError& error) {
    failure_ = error.what();
    return;
  }
  missing_.clear();
  int at = 0;
  for (const Site& site : target_.sites()) {
    for (int i = 0; i < site.coordinates; ++i, ++at) {
      if (!start.contains(site.name)) missing_.push_back(at);
    }
  }
  if (missing_.empty()) {
    climbed_.push_back({.position = position_, .loss = -target_.log_density(position_.data(), gradient_.data())});
    return;
  }
  Vector free(missing_.size());
  for (int i = 0; i < length(missing_); ++i) free[i] = position_[missing_[i]];
  restricted_ = std::make_unique<FunctionTarget>(
      Sites{{.name = "missing", .shape = {length(missing_)}}}, [this](const double* point, double* slopes) {
        for (int i = 0; i < length(missing_); ++i) position_[missing_[i]] = point[i];
        const double value = target_.log_density(position_.data(), gradient_.data());
        for (int i = 0; i < length(missing_); ++i) slopes[i] = gradient_[missing_[i]];
        return value;
      });
  climb_ = lbfgs(*restricted_, free, climb_options(0));
}

void MultiStart::begin_climbing() {
  const auto best = std::ranges::min_element(waiting_, {}, &Peak::loss);
  climb_ = make_optimizer(target_, best->position, climb_options(round_));
  waiting_.erase(best);
}

void MultiStart::finish_climb() {
  Peak peak{.position = climb_->best().position, .loss = climb_->best().loss};
  climb_.reset();
  if (round_ == 0) {
    for (int i = 0; i < length(missing_); ++i) position_[missing_[i]] = peak.position[i];
    peak.position = position_;
  }
  round_ + 1 < length(kRounds) ? climbed_.push_back(std::move(peak)) : add_peak(std::move(peak));
}

void MultiStart::add_peak(Peak peak) {
  Fisher fisher(target_, Objective::kPosterior);
  fisher.move_to(peak.position);
  peak.curvature = fisher.dense();
  const std::optional<Cholesky> factor = Cholesky::of(peak.curvature);
  if (!factor) return;
  peak.log_evidence = -peak.loss - factor->log_determinant() / 2;
  for (const Peak& other : peaks_) {
    const Vector apart = other.position - peak.position;
    if (apart.dot(combine_columns(other.curvature, apart)) < 1 && other.loss < peak.loss + 1) return;
  }
  const auto place =
      std::ranges::find_if(peaks_, [&](const Peak& other) { return other.log_evidence < peak.log_evidence; });
  peaks_.insert(place, std::move(peak));
  while (peaks_.back().log_evidence < peaks_[0].log_evidence - kNegligible) peaks_.pop_back();
}

}  // namespace cobnut::interferometry
