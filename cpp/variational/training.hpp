// Fits a guide by stochastic gradients. A Gaussian maximises the ELBO. That alone would leave a flow's
// tails too thin, since it rarely looks there and costs little for mass that is missed. So for a flow:
//
// - Half of the particles come from wider noise r, and carry the importance weight N/r.
// - While it settles, each particle is also weighted by (p/q)^α, with α rising to 1. The path derivative
//   is then that of the mass-covering divergence KL(p‖q) (Geffner & Domke 2021).
// - The weight N/r meanwhile gives way to its square root, which makes the tails count for more.
//
// Every particle's term vanishes where q = p, so none of these weights moves a guide that is exact.
#pragma once

#include "variational/adam.hpp"
#include "variational/guide.hpp"
#include "variational/particles.hpp"
#include "variational/schedule.hpp"

namespace cobnut::variational {

struct TrainingOptions {
  std::optional<int> steps;
  std::optional<int> particles;
  double learning_rate = 0.02;
};

class Training {
 public:
  Training(Density& density, Guide& guide, const TrainingOptions& options, Random random);

  /// Evaluates one particle; false once the guide is final.
  bool step();

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] double evaluations() const { return 1.0 * schedule_.steps() * per_step_; }
  [[nodiscard]] int non_finite() const { return non_finite_; }

 private:
  void begin_row();
  void end_row();
  void update();

  /// Over the particles of one step.
  struct Sums {
    ElboSum elbo;
    int drawn = 0;
    int finite = 0;
    double reference = 0;  ///< The first ln p/q, from which the next two are measured.
    double offsets = 0, squares = 0;
    double largest = -kInfinity;
    double mass = 0, noise_weight = 0;
  };

  Density& density_;
  Guide& guide_;
  Random random_;
  int per_step_;
  double learning_rate_;
  Schedule schedule_;
  Adam adam_;
  Particles particles_;
  Row noise_weights_ = 1;
  Sums sums_;
  double power_ = 0;      ///< α.
  double level_ = 0;      ///< The ln p/q whose weight is 1; it is steered so that weights average 1.
  double shortfall_ = 0;  ///< How far the ELBO has lately been below that level.
  std::vector<double> average_;
  int averaged_ = 0;
  int non_finite_ = 0;
};

}  // namespace cobnut::variational
