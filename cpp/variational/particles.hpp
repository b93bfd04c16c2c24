#pragma once

#include <cmath>

#include "math/constants.hpp"
#include "math/random.hpp"
#include "target/target.hpp"
#include "variational/row.hpp"

namespace cobnut::variational {

/// A row of draws, with what a density says of them. It is asked about one at a time, so that
/// work can pause between any two, however slow the model.
struct Particles {
  explicit Particles(int dimension);

  /// Fills `noise`, of which only the first `wanted` particles will be evaluated. If `paired`, each
  /// odd particle is the opposite of the one before it.
  void draw_noise(Random& random, int wanted, bool paired);
  /// Evaluates one particle, and returns its ln p − ln q, or −∞ if that or the gradient is not finite.
  double evaluate_next(Density& density);
  [[nodiscard]] bool all_evaluated() const { return evaluated == count; }
  /// Valid until the next call of this or of `evaluate_next`.
  std::span<const double> position(int particle);

  Rows noise, positions;
  Rows slopes;  ///< ∇ ln p, or 0 where `log_ratio` is −∞.
  Row log_q = 0;
  Row log_ratio = 0;
  int count = 0;
  int evaluated = 0;

 private:
  std::vector<double> position_, gradient_;
};

/// The ELBO, as the mean of ln p − ln q. Draws at which p is 0 cannot just be left out, which
/// would flatter it. They are rejected, and what is left of q is divided by the share that it keeps.
class ElboSum {
 public:
  void add(double log_ratio) {
    ++drawn_;
    if (!std::isfinite(log_ratio)) return;
    ++kept_;
    sum_ += log_ratio;
  }
  [[nodiscard]] double value() const { return kept_ > 0 ? sum_ / kept_ + std::log(kept_ / drawn_) : -kInfinity; }

 private:
  double drawn_ = 0, kept_ = 0, sum_ = 0;
};

}  // namespace cobnut::variational
