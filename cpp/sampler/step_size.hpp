// Step-size adaptation, from Hoffman & Gelman (2014): Algorithm 4 and section 3.2.1.
#pragma once

#include "sampler/phase_space.hpp"

namespace cobnut {

struct DualAveragingOptions {
  std::optional<double> mu;  ///< What ln ε is shrunk towards at first; by default ln 10ε.
  double gamma = 0.05;
  double t0 = 10;
  double kappa = 0.75;
};

class DualAveraging {
 public:
  DualAveraging(double step_size, const DualAveragingOptions& options);

  /// Forgets past steps and centres on this one, but keeps the gain that it has come down to. Starting afresh, as
  /// Stan does, throws the step about: that wastes warm-up, and leaves the acceptance near 0.9 for a target of 0.8.
  void recentre(double step_size);
  void update(double acceptance, double target);

  [[nodiscard]] double current() const { return current_; }
  /// The step to sample with. The first few iterates are too long on purpose, so until they have been
  /// forgotten it is no longer than the starting step.
  [[nodiscard]] double averaged() const { return updates_ < kSettled ? std::min(averaged_, start_) : averaged_; }
  [[nodiscard]] bool has_settled() const { return updates_ >= kSettled; }

 private:
  static constexpr int kSettled = 10;

  DualAveragingOptions options_;
  double mu_;
  double start_;
  double current_;
  double averaged_;
  double shortfall_ = 0;
  int updates_ = 0;  ///< Since the last centring.
  int age_ = 0;
};

/// Doubles or halves a step until one leapfrog step from `point` is accepted about half the time.
/// Refuses a density so flat that no step is too long.
double reasonable_step_size(PhaseSpace& space, PhasePoint& point, Random& random, double step_size);

}  // namespace cobnut
