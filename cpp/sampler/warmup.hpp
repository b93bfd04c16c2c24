// Warm-up: when the metric is estimated, which form it takes, and when to back off.
// The first 30% has windows of 10 draws, then come windows of 80 and growing, and the last 15% adapts
// the step alone. Each estimate uses the last two windows, and late ones also look for skewed coordinates.
// A dense metric that fully whitens a bent posterior folds it, so that trajectories turn early or diverge. Such
// divergences are too rare for every chain to meet one in warm-up, so the bend itself is a reason to back off too.
#pragma once

#include <deque>

#include "metric/skew.hpp"
#include "sampler/step_size.hpp"
#include "sampler/transition.hpp"

namespace cobnut {

struct WarmupOptions {
  int draws = 500;
  double step_size = 0.01;
  DualAveragingOptions averaging;
  /// What is left unset is chosen, and changed if late warm-up diverges.
  std::optional<double> target_acceptance;
  std::optional<MassForm> form;
  /// With this, only the step size adapts.
  MetricRef fixed_metric;
  /// If so, and the metric is fixed, short trajectories serve until the last part of warm-up.
  bool starts_in_bulk = false;
};

/// A retreat to safer settings.
struct BackOff {
  int iteration = 0;
  int divergences = 0;
  double target_acceptance = 0;
  MassForm form = MassForm::kDiagonal;
  bool tempered = false;
};

class Warmup {
 public:
  /// `guess`, which may be null, is used for as long as it suits the draws better than their own estimate.
  Warmup(const WarmupOptions& options, SkewedDensity& density, PhaseSpace& space, Random& random, PhasePoint& start,
         MetricRef guess);

  [[nodiscard]] bool is_done() const { return iteration_ >= options_.draws; }
  [[nodiscard]] double step_size() const { return is_done() ? averaging_.averaged() : averaging_.current(); }
  /// The first metrics are rough, and long trajectories under them teach little more than short ones.
  [[nodiscard]] int depth_limit() const;
  [[nodiscard]] double target_acceptance() const { return target_; }
  [[nodiscard]] const std::vector<BackOff>& back_offs() const { return back_offs_; }
  /// No fixed metric suits a bent posterior, and its draws are worth about half as much.
  [[nodiscard]] int suggested_thin() const { return tempered_ ? 2 : 1; }
  [[nodiscard]] bool keeps_guess() const { return guess_ != nullptr; }

  /// Learns from a transition that ended at `point`.
  void observe(const TransitionStats& stats, PhasePoint& point);

 private:
  /// In the model's own coordinates, whatever the skews were.
  struct Draw {
    int iteration;
    Vector position;
    Vector gradient;
  };

  struct Estimate {
    MetricRef metric;
    Skews skews;
    bool is_bent = false;
  };

  void end_window(PhasePoint& point);
  [[nodiscard]] Estimate estimate_from_window() const;
  void back_off(bool is_bent);
  [[nodiscard]] bool prefers_guess() const;
  void set_skews(Skews skews, PhasePoint& point);
  [[nodiscard]] Scatter scatter(int first, int end, const Skews& skews = {}) const;

  WarmupOptions options_;
  SkewedDensity& density_;
  PhaseSpace& space_;
  Random& random_;
  DualAveraging averaging_;
  double target_;
  MassForm form_;
  MetricRef guess_;
  std::vector<int> window_ends_;
  int window_ = 0;
  int iteration_ = 0;
  int divergences_ = 0;
  bool tempered_ = false;
  std::deque<Draw> draws_;
  std::vector<BackOff> back_offs_;
};

}  // namespace cobnut
