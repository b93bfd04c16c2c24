// Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao & Gabry 2024).
// k̂ is −∞ if the largest weights are all equal, which is as good as can be, and +∞ if there are too
// few to fit or any is NaN, so that nothing undefined passes a test of k̂ < threshold.
#pragma once

#include <span>
#include <vector>

namespace cobnut {

/// How many of the largest weights are fitted, given the draws' relative efficiency.
int pareto_tail_length(int draws, double efficiency = 1);
/// The k̂ above which this many draws give no reliable estimate.
double pareto_threshold(int draws);

/// Smooths log weights in ascending order, of which the first is the cutoff, and returns k̂.
double smooth_tail(std::span<double> log_weights);
/// Smooths and normalises log weights in any order, and returns k̂.
double smooth_weights(std::span<double> log_weights);

/// Kish's effective sample size, from normalised log weights.
double effective_count(std::span<const double> log_weights);

/// Leave-one-out cross-validation. It keeps only each observation's tail, not every draw.
class LeaveOneOut {
 public:
  LeaveOneOut(int observations, int draws, double efficiency);
  void add_draw(std::span<const double> log_likelihoods);

  struct Result {
    std::vector<double> elpd;
    std::vector<double> khat;
    double total = 0;
    double standard_error = 0;
    double effective_parameters = 0;
  };
  Result finish();

 private:
  /// ln Σ exp, one term at a time.
  struct LogSum {
    double reference = 0;
    double scaled = 0;
    void add(double log_term);
    [[nodiscard]] double value() const;
  };
  struct Observation {
    std::vector<double> tail;  ///< Candidates for the largest log weights.
    double floor = 0;
    LogSum body;  ///< The weights that are not among them.
    LogSum likelihood;
  };
  void prune(Observation& observation) const;

  int draws_;
  int kept_;
  std::vector<Observation> observations_;
};

}  // namespace cobnut
