#pragma once

#include "optimize/laplace.hpp"

namespace cobnut {

struct Evidence {
  double value = 0;
  double standard_error = 0;
  double khat = 0;
  double laplace = 0;
  std::vector<Warning> warnings;
};

/// ln Z of one mode, by importance sampling from its Laplace approximation. If the first draws show
/// that to be inexact, a small model's proposal becomes a Student-t whose moments follow the weighted
/// draws over a few rounds (population Monte Carlo, Cappé et al. 2004). Only the last round counts.
class EvidenceEstimator {
 public:
  EvidenceEstimator(Target& target, Laplace laplace, int draws, Random random);

  /// Weighs one draw; false once the result is ready.
  bool step();
  [[nodiscard]] double progress() const;
  [[nodiscard]] const Evidence& result() const { return result_; }

 private:
  void begin_round(int size);
  void end_round();
  void follow_weights(const std::vector<double>& log_weights);
  void finish(double khat);

  Target& target_;
  Random random_;
  int final_size_;
  Vector centre_;
  MetricRef metric_;
  double log_determinant_ = 0;
  bool heavy_tailed_ = false;
  int round_ = 0;
  int size_ = 0;
  bool is_last_round_ = false;
  bool done_ = false;
  std::vector<double> log_weights_;
  Matrix draws_;
  Vector gradient_;
  Evidence result_;
};

/// Refuses a model whose priors are not all normalised.
void require_proper_priors(const Target& target);

}  // namespace cobnut
