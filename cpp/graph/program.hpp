#pragma once

#include "graph/scalar_run.hpp"

namespace cobnut {

/// A graph compiled to a flat list of kernel calls over one arena. Running it allocates nothing.
/// Inputs come in stages: a stage computes what depends on its inputs and on no later ones, so that
/// a Jacobian is set up once at a point and then applied to many vectors.
/// The graph must outlive the program, which reads its constants in place.
class Program {
 public:
  Program(const std::vector<Exprs>& inputs_by_stage, const Exprs& outputs);
  Program(Program&&) = default;
  Program& operator=(Program&&) = default;

  /// The inputs of a stage, end to end.
  [[nodiscard]] std::span<double> input(int stage = 0) { return stages_[stage].input; }
  [[nodiscard]] std::span<const double> output(int which) const { return outputs_[which]; }

  void run(int stage = 0) {
    for (const Step& step : stages_[stage].steps) step.kernel(step);
  }
  void run(std::span<const double> values, int stage = 0);

  /// Roughly the nanoseconds that a stage takes. It is a count, so it is the same on every machine.
  [[nodiscard]] double cost(int stage = 0) const;

 private:
  struct Stage {
    std::span<double> input;
    std::vector<Step> steps;
  };

  std::vector<double> arena_;
  std::vector<ScalarStep> scalars_;
  std::vector<Stage> stages_;
  std::vector<std::span<const double>> outputs_;
};

}  // namespace cobnut
