// One rung of a reconstruction: the mode of an image's posterior, and the Laplace approximation there.
#pragma once

#include "metric/gauss_newton.hpp"
#include "metric/lanczos.hpp"
#include "optimize/optimizer.hpp"

namespace cobnut::interferometry {

class Climb {
 public:
  /// What is wanted beyond the mode. A mass needs finer directions than the evidence does.
  enum class Goal : std::uint8_t { kMode, kEvidence, kMass };

  Climb(Target& target, const Values& init, Goal goal, int max_steps, double tolerance);

  /// False once the goal is reached.
  bool step();
  [[nodiscard]] const Optimizer& search() const { return *search_; }
  [[nodiscard]] double log_evidence();
  [[nodiscard]] MetricRef mass();

 private:
  Target& target_;
  Goal goal_;
  std::unique_ptr<Optimizer> search_;
  std::optional<Fisher> fisher_;
  std::optional<Lanczos> directions_;
};

}  // namespace cobnut::interferometry
