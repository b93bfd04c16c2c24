#include "variational/probe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "math/constants.hpp"
#include "metric/gauss_newton.hpp"

namespace cobnut::variational {
namespace {

constexpr int kProbesPerRound = 8;
constexpr int kMostWidthRounds = 12;
constexpr int kMostHessianRounds = 20;
constexpr int kFirstDirections = 48;
constexpr int kMostProbedDirections = 192;
/// The widths are near their end once a round changes them by less than this share.
constexpr double kSmallChange = 0.1;

/// Half of g(centre − offset) − g(centre + offset); NaN if the density is not finite at either.
Vector secant(Density& density, const Vector& centre, const Vector& offset) {
  Vector result = Vector::Zero(centre.size());
  Vector gradient(centre.size());
  for (const double sign : {-1.0, 1.0}) {
    const Vector position = centre + sign * offset;
    const bool finite = std::isfinite(density.log_density(position.data(), gradient.data()));
    result -= (finite ? sign / 2 : kNaN) * gradient;
  }
  return result;
}

}  // namespace

WidthProbe::WidthProbe(Density& density, Vector centre, double width, Random random)
    : density_(density),
      centre_(std::move(centre)),
      widths_(Vector::Constant(centre_.size(), width)),
      squares_(Vector::Zero(centre_.size())),
      random_(random) {}

bool WidthProbe::step() {
  constexpr double kLargestChange = 30;
  if (const Vector change = secant(density_, centre_, widths_.cwiseProduct(sign_vector(random_, widths_.size())));
      change.allFinite()) {
    ++finite_;
    squares_ += change.cwiseAbs2();
  }
  if (++pairs_ % kProbesPerRound != 0) return true;
  bool changed = false;
  for (Eigen::Index i = 0; i < widths_.size(); ++i) {
    const double ideal = finite_ > 0 ? 1 / std::sqrt(widths_[i] * std::sqrt(squares_[i] / finite_)) : 0.25;
    // On a steep wall the full change would overshoot, and then swing back.
    const double factor = std::pow(std::clamp(ideal, 1 / kLargestChange, kLargestChange), 0.75);
    changed |= factor < 0.7 || factor > 1.4;
    widths_[i] *= factor;
    squares_[i] = 0;
  }
  finite_ = 0;
  return changed && pairs_ < kMostWidthRounds * kProbesPerRound;
}

HessianProbe::HessianProbe(Target& target, Vector centre, Vector widths, bool dense, Random random)
    : target_(target),
      centre_(std::move(centre)),
      widths_(std::move(widths)),
      dense_(dense),
      random_(random),
      basis_(centre_.size(), dense ? 0 : kFirstDirections),
      images_(Matrix::Zero(centre_.size(), dense ? centre_.size() : kFirstDirections)) {}

Vector HessianProbe::times(const Vector& direction) {
  constexpr double kStep = 1e-3;
  return widths_.cwiseProduct(secant(target_, centre_, kStep * widths_.cwiseProduct(direction))) / kStep;
}

bool HessianProbe::step() {
  const Eigen::Index n = centre_.size();
  if (dense_) {
    images_.col(column_) = times(Vector::Unit(n, column_)).cwiseQuotient(widths_) / widths_[column_];
    return ++column_ < n;
  }
  if (column_ < basis_.cols()) {
    // The last round's image, with a trace of noise in case that is zero or lies in the span of the others.
    Vector next = images_.col(column_).normalized() + 1e-9 * sign_vector(random_, n);
    orthogonalise(basis_, column_, next);
    next.normalize();
    basis_.col(column_) = next;
    next = times(next);
    images_.col(column_) = next - (diagonal_is_near_ ? 1 : 0) * basis_.col(column_);
    if (column_ == 0) projected_ = Matrix::Zero(basis_.cols(), basis_.cols());
    projected_.row(column_).head(column_ + 1) = orthogonalise(basis_, column_ + 1, next);
  } else {
    if (column_ == basis_.cols()) probe_squares_ = image_squares_ = Vector::Zero(n);
    Vector probe = sign_vector(random_, n);
    orthogonalise(basis_, basis_.cols(), probe);
    Vector image = times(probe);
    orthogonalise(basis_, basis_.cols(), image);
    probe_squares_ += probe.cwiseAbs2();
    image_squares_ += image.cwiseAbs2();
  }
  return ++column_ < basis_.cols() + kProbesPerRound || begin_round();
}

bool HessianProbe::begin_round() {
  if (!projected_.allFinite()) return false;
  // A coordinate that lies within the basis has nothing outside it to say, and keeps its width.
  Vector factors(widths_.size());
  for (Eigen::Index i = 0; i < factors.size(); ++i)
    factors[i] = std::pow((probe_squares_[i] + 1e-6) / (image_squares_[i] + 1e-6), 0.25);
  const double change = std::sqrt((factors.array() - 1).square().mean());
  if (++round_ == kMostHessianRounds || (change < 1e-3 && diagonal_is_near_)) return false;
  diagonal_is_near_ = change < kSmallChange;
  widths_ = widths_.cwiseProduct(factors);
  images_ = factors.asDiagonal() * images_;
  column_ = 0;
  // If D keeps changing, some directions that matter do not fit in the basis.
  const Eigen::Index size = basis_.cols();
  if (round_ % 5 == 0 && size < kMostProbedDirections && change > kSmallChange / 4) {
    basis_.resize(Eigen::NoChange, 2 * size);
    images_.conservativeResize(images_.rows(), 2 * size);
    images_.rightCols(size).setZero();
  }
  return true;
}

MetricRef HessianProbe::metric() const {
  if (dense_) return mass_from_curvature(target_, (images_ + images_.transpose()) / 2).metric;
  if (!projected_.allFinite()) refuse("the curvature is not finite at this point");
  const Spectrum kept = symmetric_spectrum(projected_).outside(0.99, 1.01);
  MetricRef metric = make_metric({.form = MassForm::kLowRank,
                                  .diagonal = widths_.cwiseAbs2(),
                                  .matrix = product(basis_, kept.vectors),
                                  .eigenvalues = kept.values.cwiseInverse()});
  if (!metric) refuse("the curvature is not positive at this point");
  return metric;
}

}  // namespace cobnut::variational
