#include "interferometry/search/scan.hpp"

#include <algorithm>
#include <cmath>

#include "interferometry/data/channels.hpp"

namespace cobnut::interferometry {

double Response::best_flux() const { return std::clamp(score / (information + kSmallest), 0.0, 1.0); }

double Response::best_gain() const { return best_flux() * (2 * score - best_flux() * information); }

MatchedFilter::MatchedFilter(BinaryFitter& fitter, const Solution& solution)
    : residuals_(fitter.residuals()),
      backdrop_(fitter.backdrop(solution.binary)),
      weights_(fitter.weights(solution)),
      roots_(weights_.cwiseSqrt()),
      basis_(weights_.size(), 0) {
  const Matrix rows = fitter.linearise(solution.binary, solution.free);
  const auto append = [](Matrix& matrix, const Vector& column) {
    matrix.conservativeResize(column.size(), matrix.cols() + 1);
    matrix.col(matrix.cols() - 1) = column;
  };
  for (int k = 0; k < kParameters; ++k) {
    const Vector direction = projected(rows, 1 + k);
    if (direction.squaredNorm() <= 1e-8 * weighted_squares(rows, weights_)[1 + k]) continue;
    const Vector unit = direction / direction.norm();
    append(basis_, unit);
    append(probes_, unit.cwiseProduct(roots_));
  }
  const Vector left = projected(rows, 0);
  append(probes_, left.cwiseProduct(roots_));
  chi2_ = left.squaredNorm();
  unscaled_ = rows.row(0);
}

void MatchedFilter::score_against(const Vector& residuals) {
  probes_.col(basis_.cols()) = Vector(residuals.cwiseProduct(roots_));
}

Vector MatchedFilter::projected(const Matrix& changes, int trial) const {
  Vector change = changes.row(trial);
  change = change.cwiseProduct(roots_);
  if (basis_.cols() > 0) orthogonalise(basis_, basis_.cols(), change);
  return change;
}

std::array<Response, kTrials> MatchedFilter::respond(const Matrix& changes) const {
  const Trials squares = weighted_squares(changes, weights_);
  const Matrix along = product(changes, probes_);
  std::array<Response, kTrials> responses;
  for (int trial = 0; trial < kTrials; ++trial) {
    double information = squares[trial];
    for (int k = 0; k < basis_.cols(); ++k) information -= along(trial, k) * along(trial, k);
    responses[trial] = {.score = -along(trial, basis_.cols()),
                        .information = std::max(information, 1e-12 * squares[trial])};
  }
  return responses;
}

std::array<Response, kTrials> MatchedFilter::respond(const Trials& dra, const Trials& ddec, const Trials& flux) {
  Trials share{};
  Trials normalisation{};
  std::array<const double*, kTrials> rest{};
  for (int trial = 0; trial < kTrials; ++trial) share[trial] = flux[trial] / (backdrop_.flux + flux[trial]);
  normalisation.fill(backdrop_.normalisation);
  rest.fill(backdrop_.re.data());
  residuals_.fringes(dra, ddec, model_);
  Residuals::mix(model_, share, rest, backdrop_.im.data(), {});
  std::array<Response, kTrials> responses = respond(residuals_.of(model_, normalisation, unscaled_.data()));
  for (int trial = 0; trial < kTrials; ++trial) {
    responses[trial].score /= flux[trial];
    responses[trial].information /= flux[trial] * flux[trial];
  }
  return responses;
}

Scan::Scan(BinaryFitter& fitter, const Solution& solution)
    : fitter_(fitter), filter_(fitter, solution), responses_(fitter.field().pixels(), {kNaN, kNaN}) {}

bool Scan::step() {
  const Field& field = fitter_.field();
  const int last = field.pixels() - 1;
  const auto is_wanted = [&](int pixel) { return field.contains(field.position(pixel)); };
  while (next_ < last / 2 && !is_wanted(next_) && !is_wanted(last - next_)) ++next_;
  if (next_ >= last / 2) return false;
  const int count = std::min({kTrials, field.side() - next_ % field.side(), last / 2 - next_});
  const auto [dra, ddec] = field.position(next_);
  fitter_.residuals().fringes_in_row(dra, ddec, field.pixel_scale(), fringes_);
  for (const double side : {1, -1}) {
    const auto responses = filter_.respond(fitter_.residuals().slopes(fringes_, side, filter_.backdrop()));
    for (int trial = 0; trial < count; ++trial) {
      const int pixel = side > 0 ? next_ + trial : last - next_ - trial;
      if (is_wanted(pixel)) responses_[pixel] = responses[trial];
    }
  }
  next_ += count;
  return true;
}

Indices Scan::peaks() const {
  const int side = fitter_.field().side();
  std::vector<double> gains;
  for (const Response& response : responses_) gains.push_back(response.best_gain());
  Indices found;
  for (int pixel = 0; pixel < length(gains); ++pixel) {
    bool is_peak = gains[pixel] > 0;
    for (int neighbour = 0; neighbour < 9 && is_peak; ++neighbour) {
      const int row = pixel / side + neighbour / 3 - 1;
      const int column = pixel % side + neighbour % 3 - 1;
      is_peak = row < 0 || row >= side || column < 0 || column >= side || !(gains[row * side + column] > gains[pixel]);
    }
    if (is_peak) found.push_back(pixel);
  }
  sort_by(found, [&](int pixel) { return -gains[pixel]; });
  return found;
}

}  // namespace cobnut::interferometry
