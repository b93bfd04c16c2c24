// Variational inference from end to end: a guide for each start, their weights, and then draws.
#pragma once

#include <utility>

#include "variational/drawing.hpp"
#include "variational/start.hpp"
#include "variational/training.hpp"

namespace cobnut::variational {

/// In the order of `GuideKind`.
inline constexpr std::array kGuideNames{"bnaf", "iaf", "mvn", "laplace", "diagonal", "lowRank"};

struct Options {
  std::vector<Values> starts{{}};
  /// By default the most flexible one that is quick at the model's size.
  std::optional<GuideKind> guide;
  TrainingOptions training;
  std::optional<double> init_scale;
  int draws = 2000;
  bool resample = false;
  std::uint64_t seed = 0;
};

/// What became of one start.
struct Mode {
  bool from_laplace = false;
  std::vector<double> losses;
  bool converged = false;
  Quality quality;  ///< Of its guide alone.
  double weight = 1;
};

struct Outcome {
  std::vector<Mode> modes;
  Quality quality;
  bool converged = true;  ///< Of every mode that has any weight.
  double gradients = 0;   ///< In learning and in weighing.
  int non_finite = 0;
  std::vector<Warning> warnings;
};

class Inference {
 public:
  Inference(Target& target, Options options);

  /// About one gradient's worth of work; false once the outcome is ready.
  bool step();

  [[nodiscard]] double progress() const;
  [[nodiscard]] GuideKind kind() const { return kind_; }
  /// The start that is being worked on, or was last, and its losses so far.
  [[nodiscard]] int mode() const { return length(outcome_.modes) - 1; }
  [[nodiscard]] const std::vector<double>& losses() const;
  /// Whether a guide is learning. If it has just ended a step, `preview` may be called.
  [[nodiscard]] bool is_learning() const { return training_ != nullptr; }
  /// Draws from that guide as it is now, always from the same noise. They change nothing.
  Draws preview(int count);
  /// The final draws that have been made since the last call.
  Draws take_draws() { return std::exchange(draws_, {}); }
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  void begin_start();
  void begin_training();
  void end_training();
  void weigh_modes();
  void begin_drawing();
  void warn();

  Target& target_;
  Options options_;
  GuideKind kind_;
  Mixture mixture_;
  // At most one of these stages is under way. Between the last two, several modes are weighed.
  std::unique_ptr<Start> start_;
  std::unique_ptr<Training> training_;
  std::unique_ptr<Drawing> drawing_;

  Random random_;
  Particles particles_;
  Row log_all_ = 0;  ///< ln Σ q over all guides, at the particles.
  std::vector<double> own_ratios_, shared_ratios_, log_masses_;
  int weighed_;  ///< How many draws a quality rests on.
  std::vector<std::vector<Warning>> start_warnings_;
  Draws draws_;
  Outcome outcome_;
};

}  // namespace cobnut::variational
