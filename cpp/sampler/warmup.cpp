#include "sampler/warmup.hpp"

#include <algorithm>

namespace cobnut {
namespace {

constexpr int kEarlyWindow = 10;
constexpr int kLateWindow = 80;
constexpr int kLeastForMetric = 20;
constexpr int kMostAutoDense = 32;
constexpr int kMostBackOffs = 2;
constexpr double kMostNonlinearity = 1.4;
constexpr double kTemper = 0.7;
/// A skewed posterior is not Gaussian, so its curvature varies, and a step that suits the bulk diverges now and then.
constexpr double kTargetIfSkewed = 0.85;

/// A large field's faint parts flare up now and then, which a fixed low-rank metric knows nothing of.
/// That is too rare for warm-up to see, but at 0.8 over one draw in a hundred diverges.
double first_target(const WarmupOptions& options, int dimension) {
  const bool is_low_rank = options.fixed_metric && options.fixed_metric->inverse().form == MassForm::kLowRank;
  return is_low_rank && dimension > 1000 ? 0.9 : 0.8;
}

int early_end(int draws) { return 3 * draws / 10 / kEarlyWindow * kEarlyWindow; }

std::vector<int> window_ends(int draws) {
  if (draws < kLeastForMetric) return {};
  const int last = draws - std::max(kEarlyWindow, 15 * draws / 100);
  std::vector<int> ends{0, 0};  // The first windows have no predecessor.
  while (ends.back() < early_end(draws)) ends.push_back(ends.back() + kEarlyWindow);
  for (int size = kLateWindow; ends.back() + size + size / 2 <= last; size += size / 4)
    ends.push_back(ends.back() + size);
  ends.push_back(last);
  return ends;
}

}  // namespace

Warmup::Warmup(const WarmupOptions& options, SkewedDensity& density, PhaseSpace& space, Random& random,
               PhasePoint& start, MetricRef guess)
    : options_(options),
      density_(density),
      space_(space),
      random_(random),
      averaging_(options.step_size, options.averaging),
      target_(options.target_acceptance.value_or(first_target(options, space.dimension()))),
      form_(options.form.value_or(space.dimension() <= kMostAutoDense ? MassForm::kDense : MassForm::kLowRank)),
      guess_(std::move(guess)),
      window_ends_(window_ends(options.draws)),
      window_(2) {
  if (options.fixed_metric || guess_) {
    space.set_metric(options.fixed_metric ? options.fixed_metric : guess_, start);
  } else if (!window_ends_.empty()) {
    space.set_metric(metric_from_gradient(vector_of(space.view(start.gradient))), start);
  }
  if (!is_done())
    averaging_ = DualAveraging(reasonable_step_size(space, start, random, options.step_size), options.averaging);
}

[[gnu::noinline]] void Warmup::observe(const TransitionStats& stats, PhasePoint& point) {
  constexpr int kMostStoredEntries = 1 << 21;
  // Dual averaging tries steps that are too long on purpose; only the others are evidence.
  const bool is_late = iteration_ >= early_end(options_.draws);
  if (stats.diverging && is_late && averaging_.has_settled() && stats.step_size <= 1.2 * averaging_.averaged())
    ++divergences_;
  averaging_.update(stats.acceptance, target_);
  ++iteration_;
  if (window_ >= length(window_ends_)) return;

  const int spanned = window_ends_[window_] - window_ends_[window_ - 2];
  const int stride = 1 + spanned / std::max(2 * kEarlyWindow + 1, kMostStoredEntries / space_.dimension());
  if (!options_.fixed_metric && iteration_ % stride == 0) {
    draws_.push_back({.iteration = iteration_,
                      .position = vector_of(density_.unskew(space_.view(point.position))),
                      .gradient = vector_of(space_.view(point.gradient))});
    density_.unskew_gradient(span_of(draws_.back().gradient));
  }
  if (iteration_ == window_ends_[window_]) end_window(point);
}

[[gnu::noinline]] void Warmup::end_window(PhasePoint& point) {
  const double old_target = target_;
  const MassForm old_form = form_;
  Estimate estimate = options_.fixed_metric ? Estimate{} : estimate_from_window();
  if (guess_ && !(estimate.skews.empty() && prefers_guess())) guess_ = nullptr;
  if (!estimate.skews.empty() && !options_.target_acceptance) target_ = std::max(target_, kTargetIfSkewed);
  if (length(back_offs_) < kMostBackOffs) back_off(estimate.is_bent);
  divergences_ = 0;
  if (estimate.metric && (tempered_ || form_ != old_form))
    estimate.metric = estimate_metric(form_, scatter(0, length(draws_), estimate.skews), tempered_ ? kTemper : 1);

  const bool changed = estimate.metric && !guess_;
  if (changed) {
    set_skews(std::move(estimate.skews), point);
    space_.set_metric(estimate.metric, point);
  }
  if (changed || target_ != old_target)
    averaging_.recentre(reasonable_step_size(space_, point, random_, averaging_.averaged()));

  while (!draws_.empty() && draws_.front().iteration <= window_ends_[window_ - 1]) draws_.pop_front();
  ++window_;
}

Warmup::Estimate Warmup::estimate_from_window() const {
  Scatter draws = scatter(0, length(draws_));
  Estimate estimate{.metric = estimate_metric(form_, draws)};
  const bool is_late = window_ends_[window_ - 1] >= early_end(options_.draws);
  if (!is_late || options_.form || !estimate.metric) return estimate;

  const bool can_tell = !tempered_ && form_ == MassForm::kDense && length(draws_) >= 2 * space_.dimension();
  double bend = can_tell ? nonlinearity(*estimate.metric, draws) : 0;
  estimate.skews = estimate_skews(*estimate.metric, draws);
  if (!estimate.skews.empty()) {
    draws = scatter(0, length(draws_), estimate.skews);
    estimate.metric = estimate_metric(form_, draws);
    // The skews were fitted to these same draws, so only half of their gain is believed.
    if (can_tell && estimate.metric) bend = std::sqrt(bend * nonlinearity(*estimate.metric, draws));
  }
  estimate.is_bent = bend > kMostNonlinearity;
  return estimate;
}

void Warmup::set_skews(Skews skews, PhasePoint& point) {
  if (skews.empty() && density_.skews().empty()) return;
  Vector position = vector_of(density_.unskew(space_.view(point.position)));
  for (const Skew& skew : skews) position[skew.coordinate] = skew.z_of(position[skew.coordinate]);
  density_.set_skews(std::move(skews));
  space_.move(point, span_of(position));
}

int Warmup::depth_limit() const {
  const int early = early_end(options_.draws);
  if (options_.starts_in_bulk && options_.fixed_metric && iteration_ < options_.draws - early) return 5;
  if (iteration_ >= early) return kDeepestTree;
  return iteration_ < early / 2 ? 5 : 7;
}

void Warmup::back_off(bool is_bent) {
  if (!is_bent && divergences_ == 0) return;
  const bool may_raise = !options_.target_acceptance;
  const bool must_simplify = !may_raise && !is_bent && divergences_ > 2 && !options_.form && !options_.fixed_metric &&
                             form_ != MassForm::kDiagonal;
  if (!may_raise && !is_bent && !must_simplify) return;
  if (may_raise) target_ = std::max(target_, target_ >= 0.95 && divergences_ > 0 ? 0.99 : 0.95);
  if (must_simplify) form_ = MassForm::kDiagonal;
  if (must_simplify || is_bent) guess_ = nullptr;
  tempered_ |= is_bent;
  back_offs_.push_back({.iteration = iteration_,
                        .divergences = divergences_,
                        .target_acceptance = target_,
                        .form = form_,
                        .tempered = tempered_});
}

// The guess is compared with an estimate from the older draws, on the newer ones.
bool Warmup::prefers_guess() const {
  const int size = length(draws_);
  const Scatter fresh = scatter(2 * size / 3, size);
  const MetricRef rival = estimate_metric(form_, scatter(0, 2 * size / 3));
  return !rival || mismatch(*guess_, fresh) <= mismatch(*rival, fresh);
}

Scatter Warmup::scatter(int first, int end, const Skews& skews) const {
  Matrix positions(space_.dimension(), end - first);
  Matrix gradients(space_.dimension(), end - first);
  for (int j = 0; j < end - first; ++j) {
    std::ranges::copy(span_of(draws_[first + j].position), &positions(0, j));
    std::ranges::copy(span_of(draws_[first + j].gradient), &gradients(0, j));
    for (const Skew& skew : skews) skew.straighten(positions(skew.coordinate, j), gradients(skew.coordinate, j));
  }
  return centred(std::move(positions), std::move(gradients));
}

}  // namespace cobnut
