#pragma once

#include "optimize/optimizer.hpp"
#include "sampler/warmup.hpp"

namespace cobnut {

struct ChainOptions {
  Values init;
  /// The chain then starts from a draw near the mode, with the curvature there as its first metric.
  bool init_is_fit = false;
  WarmupOptions warmup;
  int max_depth = 10;
  std::uint64_t seed = 0;
  int index = 0;
};

/// A Markov chain that can pause between any two leapfrog steps. Its draws depend only on its
/// options, however the work is sliced.
class Chain {
 public:
  Chain(Target& target, const ChainOptions& options);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  enum class Event : std::uint8_t { kPreparing, kStep, kWarmupDraw, kDraw };
  /// About one gradient's work, or one iteration of the search for a mode.
  Event advance();

  /// The last draw in the target's coordinates, and the transition that led to it.
  [[nodiscard]] std::span<const double> position() const { return position_; }
  [[nodiscard]] const TransitionStats& stats() const { return stats_; }
  /// Where the last step ended, in the same coordinates; valid until the next step.
  std::span<const double> tip() { return density_.unskew(space_.view(transition_.tip().position)); }
  [[nodiscard]] const Skews& skews() const { return density_.skews(); }
  [[nodiscard]] const Transition<>& transition() const { return transition_; }
  /// Null while the chain is preparing.
  [[nodiscard]] const Warmup* warmup() const { return warmup_.get(); }
  [[nodiscard]] const PhaseSpace& space() const { return space_; }

 private:
  void prepare();
  [[nodiscard]] MetricRef curvature_guess(const Vector& position);

  Target& target_;
  ChainOptions options_;
  Random random_;
  SkewedDensity density_;
  PhaseSpace space_;
  Transition<> transition_;
  std::vector<double> position_;
  PhasePoint* point_;
  TransitionStats stats_;
  std::unique_ptr<Optimizer> search_;
  std::unique_ptr<Warmup> warmup_;
  bool in_transition_ = false;
};

}  // namespace cobnut
