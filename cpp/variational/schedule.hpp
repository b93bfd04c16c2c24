// How long a guide learns, and how fast. It first searches at a constant rate, and then settles while
// the rate falls along a cosine. Every test is on differences of losses, so constants do not matter.
#pragma once

#include <optional>
#include <vector>

namespace cobnut::variational {

class Schedule {
 public:
  /// Without `steps`, the search goes on until the loss stops falling. Settling then takes
  /// `settling_steps`, or fewer if the guide is already close, or more if it is far off and `may_linger`. One that
  /// starts exact stops at once.
  Schedule(std::optional<int> steps, int settling_steps, bool may_linger, int dimension);

  /// Ends a step. `misfit` is the variance of ln p − ln q among its particles.
  void record(double loss, double misfit);

  [[nodiscard]] bool done() const { return steps() >= search_end_ + settling_steps_; }
  [[nodiscard]] int steps() const { return static_cast<int>(losses_.size()); }
  /// 0 during the search, and then rising to 1.
  [[nodiscard]] double settled() const;
  /// The factor on the learning rate.
  [[nodiscard]] double rate() const;
  /// From 0 to 1; it never falls.
  [[nodiscard]] double progress() const;
  [[nodiscard]] const std::vector<double>& losses() const { return losses_; }
  /// Whether the last tenth of the losses is level with the tenth before it.
  [[nodiscard]] bool converged() const;

 private:
  /// How far the mean loss fell between the last two windows, and the standard error of that.
  struct Fall {
    double size, error;
  };
  [[nodiscard]] Fall last_fall(int window) const;

  bool adapts_, may_linger_;
  int search_end_;
  int settling_steps_;
  double negligible_fall_;
  double misfits_ = 0;  ///< Their sum over the current window of the search.
  std::vector<double> losses_;
};

}  // namespace cobnut::variational
