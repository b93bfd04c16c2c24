// Compiled for speed.
#include "optimize/conjugate_gradients.hpp"

#include <utility>

namespace cobnut {

ConjugateGradients::ConjugateGradients(Fisher& fisher, const Vector& gradient, Vector added, const Vector& scale,
                                       double patience)
    : fisher_(fisher),
      added_(std::move(added)),
      weight_(scale.cwiseInverse()),
      solution_(Vector::Zero(gradient.size())),
      residual_(-gradient),
      direction_(residual_.cwiseProduct(weight_)),
      patience_(patience),
      size_(residual_.dot(direction_)),
      first_size_(size_) {}

bool ConjugateGradients::step() {
  constexpr int kMostIterations = 250;
  constexpr int kWindow = 8;
  if (!(size_ > 1e-24 * first_size_)) return false;
  Vector image = fisher_.times(direction_);
  image += added_.cwiseProduct(direction_);
  const double distance = size_ / direction_.dot(image);
  solution_ += distance * direction_;
  residual_ -= distance * image;
  gains_.push_back(gains_.back() + distance * size_ / 2);
  image = residual_.cwiseProduct(weight_);
  const double previous = std::exchange(size_, residual_.dot(image));
  direction_ = image + size_ / previous * direction_;
  const int done = length(gains_) - 1;
  return done < kMostIterations &&
         (done <= kWindow || gains_[done] - gains_[done - kWindow] >= patience_ * gains_[done]);
}

}  // namespace cobnut
