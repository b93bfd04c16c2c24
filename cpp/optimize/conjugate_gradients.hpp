#pragma once

#include "metric/fisher.hpp"

namespace cobnut {

/// Solves (F + diag(added)) step = −gradient, one product with F at a time. It stops when the
/// quadratic model has nearly stopped falling (Nash & Sofer 1990).
class ConjugateGradients {
 public:
  /// diag(scale) is the preconditioner. It stops when eight products add less than `patience` of the fall.
  ConjugateGradients(Fisher& fisher, const Vector& gradient, Vector added, const Vector& scale, double patience);

  /// False once it has finished.
  bool step();
  [[nodiscard]] const Vector& solution() const { return solution_; }

 private:
  Fisher& fisher_;
  Vector added_, weight_, solution_, residual_, direction_;
  double patience_, size_, first_size_;
  std::vector<double> gains_{0};
};

}  // namespace cobnut
