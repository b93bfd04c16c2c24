// From many rough starts to the few peaks of a posterior that matter.
#pragma once

#include "math/random.hpp"
#include "optimize/optimizer.hpp"

namespace cobnut::interferometry {

/// Every start is completed, the more promising ones take a few steps, and the best of those converge.
class MultiStart {
 public:
  struct Peak {
    Vector position;
    double loss = 0;
    /// The Gauss–Newton matrix, and Laplace's evidence up to a constant.
    Matrix curvature;
    double log_evidence = 0;

    /// The standard deviation of each coordinate with the others held, and with them free.
    [[nodiscard]] Vector conditional_widths() const;
    [[nodiscard]] Vector marginal_widths() const;
  };

  MultiStart(Target& target, std::vector<Values> starts);

  /// False once the peaks are ready.
  bool step();
  [[nodiscard]] double progress() const;
  /// Distinct, and the heaviest first.
  [[nodiscard]] const std::vector<Peak>& peaks() const { return peaks_; }
  /// Why the last start that could not be used was refused.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  void begin_completing(const Values& start);
  void begin_climbing();
  void finish_climb();
  void add_peak(Peak peak);

  Target& target_;
  Random random_;
  std::vector<Values> starts_;
  std::string failure_;
  /// Round 0 fits only the sites that a start leaves out.
  int round_ = 0;
  int turn_ = 0;
  int turns_ = 0;
  Vector position_, gradient_;
  Indices missing_;
  std::unique_ptr<Target> restricted_;
  std::unique_ptr<Optimizer> climb_;
  std::vector<Peak> waiting_, climbed_, peaks_;
};

}  // namespace cobnut::interferometry
