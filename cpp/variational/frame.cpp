// Compiled for speed.
#include "variational/frame.hpp"

#include <cmath>
#include <utility>

namespace cobnut::variational {

Frame::Frame(Vector centre, MetricRef metric)
    : centre_(std::move(centre)),
      metric_(std::move(metric)),
      stretches_(metric_->inverse().eigenvalues.size()),
      along_(stretches_.size()),
      scratch_(stretches_.size()),
      starting_log_determinant_(-metric_->log_determinant() / 2) {
  const InverseMass& covariance = metric_->inverse();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a metric is positive definite
  if (covariance.form == MassForm::kDense) upper_ = Cholesky::of(covariance.matrix)->upper();
  for (int i = 0; i < dimension(); ++i)
    widths_.push_back(upper_.size() > 0 ? upper_(i, i) : std::sqrt(covariance.diagonal[i]));
}

void Frame::use(const double* parameters) {
  log_determinant_ = starting_log_determinant_;
  for (int k = 0; k < size(); ++k) {
    stretches_[k] = std::sqrt(metric_->inverse().eigenvalues[k]) * std::exp(parameters[k]);
    log_determinant_ += parameters[k];
  }
}

Row Frame::project(int direction, const Rows& x) const {
  Row sum = 0;
  gather(sum, &metric_->inverse().matrix(0, direction), x.data(), dimension());
  return sum;
}

void Frame::stretch(Rows& x, Rows& along, bool inverted) const {
  for (int k = 0; k < size(); ++k) {
    along[k] = project(k, x);
    const double factor = inverted ? 1 / stretches_[k] : stretches_[k];
    scatter((factor - 1) * along[k], &metric_->inverse().matrix(0, k), x.data(), dimension());
  }
}

void Frame::forward(Rows& y, Row& log_density) {
  stretch(y, along_, false);
  for (int i = dimension() - 1; i >= 0; --i) {
    y[i] = centre_[i] + widths_[i] * y[i];
    if (upper_.size() > 0) gather(y[i], &upper_(0, i), y.data(), i);
  }
  log_density += -log_determinant_;
}

void Frame::inverse(Rows& z, Row& log_density) {
  for (int i = 0; i < dimension(); ++i) {
    Row known = centre_[i];
    if (upper_.size() > 0) gather(known, &upper_(0, i), z.data(), i);
    z[i] = (z[i] - known) / widths_[i];
  }
  stretch(z, scratch_, true);
  log_density += -log_determinant_;
}

void Frame::pull_back(Rows& adjoint) {
  for (int i = 0; i < dimension(); ++i) {
    if (upper_.size() > 0) scatter(adjoint[i], &upper_(0, i), adjoint.data(), i);
    adjoint[i] = widths_[i] * adjoint[i];
  }
  stretch(adjoint, scratch_, false);
}

// Stretching a direction u moves z just as moving y by u (u·y) would.
void Frame::add_gradient(const Rows& adjoint, double* gradient) const {
  for (int k = 0; k < size(); ++k) correlate(project(k, adjoint), &along_[k], gradient + k, 1);
}

}  // namespace cobnut::variational
