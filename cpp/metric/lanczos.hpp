#pragma once

#include "math/random.hpp"
#include "metric/fisher.hpp"

namespace cobnut {

/// Finds the directions in which D^−½ F D^−½ differs from the identity, by Lanczos iteration with full
/// reorthogonalisation on their difference C. A random probe of what is left decides when to stop,
/// and restarts the iteration so that repeated eigenvalues are found.
class Lanczos {
 public:
  /// D is `scale`. It stops at `most` directions, or when what is left of C is about `negligible`.
  Lanczos(Fisher& fisher, Vector scale, int most = kMostDirections, double negligible = 0.1);

  /// Adds one direction; false once there are no more to add.
  bool step();
  Lanczos& finish();

  [[nodiscard]] const Vector& scale() const { return scale_; }
  [[nodiscard]] bool is_complete() const { return is_complete_ || rank_ == scale_.size(); }
  /// The eigenpairs of D^−½ F D^−½ that are not negligible.
  [[nodiscard]] Spectrum spectrum() const;
  /// ln det F, with an estimate for the directions that were left out; NaN if F is singular.
  [[nodiscard]] double log_determinant() const;

  static constexpr int kMostDirections = 640;

 private:
  Vector apply(const Vector& direction);
  Vector probe();
  [[nodiscard]] Matrix projected() const;

  Fisher& fisher_;
  Vector scale_, weight_;
  int most_;
  double negligible_;
  Random random_;
  Matrix basis_;
  /// C in that basis is tridiagonal.
  std::vector<double> diagonal_, beside_;
  Vector next_;
  int rank_ = 0;
  bool is_exhausted_ = true;
  bool is_complete_ = false;
  /// Estimates of tr C and tr C² outside the basis.
  double trace_left_ = 0;
  double squares_left_ = 0;
};

}  // namespace cobnut
