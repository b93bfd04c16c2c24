#include "metric/lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "math/matrix.hpp"

namespace cobnut {
namespace {
constexpr int kBetweenProbes = 16;
}  // namespace

Lanczos::Lanczos(Fisher& fisher, Vector scale, int most, double negligible)
    : fisher_(fisher),
      scale_(std::move(scale)),
      weight_(scale_.cwiseSqrt().cwiseInverse()),
      most_(std::min(most, fisher.dimension())),
      negligible_(negligible),
      basis_(fisher.dimension(), 0) {}

Vector Lanczos::apply(const Vector& direction) {
  return weight_.cwiseProduct(fisher_.times(weight_.cwiseProduct(direction))) - direction;
}

Vector Lanczos::probe() {
  Vector noise = normal_vector(random_, scale_.size());
  orthogonalise(basis_, rank_, noise);
  Vector image = apply(noise);
  orthogonalise(basis_, rank_, image);
  trace_left_ = noise.dot(image);
  squares_left_ = image.squaredNorm();
  return image;
}

bool Lanczos::step() {
  if (is_exhausted_ || rank_ % kBetweenProbes == 0 || rank_ == most_) {
    const Vector left = probe();
    // One draw may be small by chance, so after the Krylov space has closed it must be far below the threshold.
    is_complete_ = left.norm() < (is_exhausted_ ? 1e-3 : 1) * negligible_;
    if (is_complete_ || rank_ == most_) return false;
    if (is_exhausted_) next_ = left;
  }
  if (rank_ == basis_.cols()) basis_.conservativeResize(scale_.size(), std::min(most_, rank_ + 2 * kBetweenProbes));
  beside_.push_back(is_exhausted_ ? 0 : next_.norm());
  const Vector direction = next_.normalized();
  basis_.col(rank_) = direction;
  next_ = apply(direction);
  const double before = next_.norm();
  diagonal_.push_back(direction.dot(next_));
  next_ -= diagonal_.back() * direction;
  if (rank_ > 0) next_ -= beside_.back() * Vector(basis_.col(rank_ - 1));
  ++rank_;
  // Only rounding is left along the basis, so one pass removes it unless that is most of the vector.
  const double rest = next_.norm();
  Vector along(rank_);
  matrix::multiply(basis_.data(), next_.data(), along.data(), rank_, fisher_.dimension(), 1);
  next_ -= combine_columns(basis_, along);
  if (next_.norm() < 0.7 * rest) orthogonalise(basis_, rank_, next_);
  is_exhausted_ = !(next_.norm() > 1e-10 * before && next_.norm() > 1e-8);
  return true;
}

Lanczos& Lanczos::finish() {
  while (step()) continue;
  return *this;
}

Matrix Lanczos::projected() const {
  Matrix result = Matrix::Zero(rank_, rank_);
  for (int i = 0; i < rank_; ++i) {
    result(i, i) = 1 + diagonal_[i];
    if (i > 0) result(i, i - 1) = beside_[i];
  }
  return result;
}

Spectrum Lanczos::spectrum() const {
  Spectrum result = symmetric_spectrum(projected()).outside(1 / (1 + negligible_), 1 + negligible_);
  Matrix vectors(scale_.size(), result.vectors.cols());
  matrix::multiply(result.vectors.data(), basis_.data(), vectors.data(), static_cast<int>(vectors.cols()), rank_,
                   fisher_.dimension());
  result.vectors = std::move(vectors);
  return result;
}

// What is left is taken to be equal eigenvalues that have the probe's two moments.
double Lanczos::log_determinant() const {
  double total = sum_of_logs(scale_);
  double pivot = 1;
  for (int i = 0; i < rank_; ++i) {
    pivot = 1 + diagonal_[i] - beside_[i] * beside_[i] / pivot;
    total += std::log(pivot);
  }
  const double typical = squares_left_ / trace_left_;
  return total + (trace_left_ > 0 ? trace_left_ / typical * std::log1p(typical) : 0);
}

}  // namespace cobnut
