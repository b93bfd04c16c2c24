#pragma once

#include "graph/graph.hpp"
#include "math/random.hpp"

namespace cobnut {

/// Builds nodes that draw afresh on every run of a program, so that a distribution describes its
/// draws as it does its density. `trigger()` must be among the program's inputs.
class Noise {
 public:
  Noise(Graph& graph, Random& random) : random_(random), trigger_(graph.input({})) {}

  [[nodiscard]] const Expr& trigger() const { return trigger_; }

  Expr uniform(const Shape& shape);
  Expr normal(const Shape& shape);
  Expr log_gamma(const Expr& concentration, const Shape& shape);
  /// √(ν/χ²_ν), which turns normal deviates into Student-t ones.
  Expr student_factor(const Expr& nu, const Shape& shape);
  Expr poisson(const Expr& rate, const Shape& shape);
  Expr binomial(const Expr& trials, const Expr& probability, const Shape& shape);
  Expr von_mises(const Expr& kappa, const Shape& shape);
  /// An index into the last axis of `probabilities`.
  Expr category(const Expr& probabilities, const Shape& shape);

  using Generator = double (*)(Random&, double, double);

 private:
  Expr draw(Generator generator, const Shape& shape, const Expr& a = {}, const Expr& b = {});

  Random& random_;
  Expr trigger_;
  int draws_ = 0;
};

}  // namespace cobnut
