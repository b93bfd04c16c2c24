#include "metric/fisher.hpp"

#include "math/random.hpp"

namespace cobnut {

void Fisher::move_to(const Vector& position) {
  curvature_->move_to(span_of(position));
  prior_ = vector_of(curvature_->prior_diagonal());
}

Vector Fisher::times(const Vector& direction) {
  Vector result(dimension_);
  const double* from_rows = curvature_->transposed_times(curvature_->times(span_of(direction))).data();
  const double* prior = prior_.data();
  const double* given = direction.data();
  for (double& entry : span_of(result)) entry = *from_rows++ + *prior++ * *given++;
  return result;
}

Matrix Fisher::dense() {
  Matrix result(dimension_, dimension_);
  for (int j = 0; j < dimension_; ++j) result.col(j) = times(Vector::Unit(dimension_, j));
  return (result + result.transpose()) / 2;
}

Vector Fisher::diagonal() {
  Vector result = prior_;
  if (rows() < dimension_) {
    for (int i = 0; i < rows(); ++i) result += backward(Vector::Unit(rows(), i)).cwiseAbs2();
  } else {
    for (int j = 0; j < dimension_; ++j) result[j] += forward(Vector::Unit(dimension_, j)).squaredNorm();
  }
  return result;
}

// E[(Jᵀw)²] = diag JᵀJ for independent signs w (Hutchinson 1989).
Vector Fisher::rough_diagonal() {
  constexpr int kProbes = 32;
  if (std::min(rows(), dimension_) <= kProbes) return diagonal();
  Random random;
  Vector result = prior_;
  for (int probe = 0; probe < kProbes; ++probe) result += backward(sign_vector(random, rows())).cwiseAbs2() / kProbes;
  return result;
}

Vector Fisher::prior_scale() {
  const Vector whole = rough_diagonal();
  return (prior_.array() > 1e-9 * whole.array()).select(prior_, whole);
}

}  // namespace cobnut
