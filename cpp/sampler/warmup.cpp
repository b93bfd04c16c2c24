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

Warmup::Warmup(const WarmupOptions& options, PhaseSpace& space, Random& random, PhasePoint& start, MetricRef guess)
    : options_(options),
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

void Warmup::observe(const TransitionStats& stats, PhasePoint& point) {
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
                      .position = vector_of(space_.view(point.position)),
                      .gradient = vector_of(space_.view(point.gradient))});
  }
  if (iteration_ == window_ends_[window_]) end_window(point);
}

void Warmup::end_window(PhasePoint& point) {
  const double old_target = target_;
  if (length(back_offs_) < kMostBackOffs) back_off(is_bent());
  divergences_ = 0;
  const MetricRef metric = options_.fixed_metric ? nullptr : choose_metric();
  const bool changed = metric && metric != space_.metric();
  if (changed) space_.set_metric(metric, point);
  if (changed || target_ != old_target)
    averaging_.restart(reasonable_step_size(space_, point, random_, averaging_.averaged()));
  while (!draws_.empty() && draws_.front().iteration <= window_ends_[window_ - 1]) draws_.pop_front();
  ++window_;
}

int Warmup::depth_limit() const {
  const int early = early_end(options_.draws);
  if (iteration_ >= early) return kDeepestTree;
  return iteration_ < early / 2 ? 6 : 8;
}

bool Warmup::is_bent() const {
  const bool is_late = window_ends_[window_ - 1] >= early_end(options_.draws);
  if (!is_late || tempered_ || options_.form || form_ != MassForm::kDense || length(draws_) < 2 * space_.dimension())
    return false;
  const Scatter all = scatter(0, length(draws_));
  const MetricRef metric = estimate_metric(form_, all);
  return metric && nonlinearity(*metric, all) > kMostNonlinearity;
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

MetricRef Warmup::choose_metric() {
  const int size = length(draws_);
  if (guess_) {
    // The guess is compared with an estimate from the older draws, on the newer ones.
    const Scatter fresh = scatter(2 * size / 3, size);
    const MetricRef rival = estimate_metric(form_, scatter(0, 2 * size / 3));
    if (!rival || mismatch(*guess_, fresh) <= mismatch(*rival, fresh)) return guess_;
    guess_ = nullptr;
  }
  return estimate_metric(form_, scatter(0, size), tempered_ ? kTemper : 1);
}

Scatter Warmup::scatter(int first, int end) const {
  Scatter result{.positions = Matrix(space_.dimension(), end - first),
                 .gradients = Matrix(space_.dimension(), end - first)};
  // Subtracting one draw first makes a constant exactly zero, and keeps a large mean from costing digits.
  for (int j = first; j < end; ++j) {
    result.positions.col(j - first) = draws_[j].position - draws_[first].position;
    result.gradients.col(j - first) = draws_[j].gradient - draws_[first].gradient;
  }
  for (Matrix* samples : {&result.positions, &result.gradients})
    samples->colwise() -= Vector(samples->rowwise().mean());
  return result;
}

}  // namespace cobnut
