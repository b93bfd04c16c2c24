#include "interferometry/search/limits.hpp"

#include <algorithm>
#include <cmath>

#include "math/special.hpp"

namespace cobnut::interferometry {
namespace {

/// The ratio of χ² to its ν degrees of freedom that has this two-sided Gaussian significance.
double significant_ratio(double nu, double sigma) {
  const double p = 2 * std::exp(special::log_normal_cdf(-sigma));
  double ratio = 1;
  for (double step = 1024; step > 1e-12; step /= 2) {
    if (special::gamma_q(nu / 2, nu * (ratio + step) / 2) > p) ratio += step;
  }
  return ratio;
}

/// The t with Φ(−t) = Φ(−sigma) Φ(z). Newton's method converges from above, since ln Φ is concave.
double truncated_quantile(double z, double sigma) {
  const double wanted = special::log_normal_cdf(-sigma) + special::log_normal_cdf(z);
  double t = std::sqrt(-2 * wanted);
  for (double change = 1; std::abs(change) > 1e-7;) {
    const double log_tail = special::log_normal_cdf(-t);
    change = (log_tail - wanted) * std::exp(log_tail + (t * t + kLogTwoPi) / 2);
    t += change;
  }
  return t;
}

Refinement model_of(BinarySearch& search, bool systematics) {
  const Findings& found = search.findings();
  const Errors errors = systematics ? Errors::kCorrelated : Errors::kIndependent;
  if (!found.is_detection()) return {search.fitter(), found.star.binary, found.star.free, errors};
  return {search.fitter(), found.starts[0].binary, found.starts[0].free | found.star.free, errors};
}

}  // namespace

ContrastLimits::ContrastLimits(BinarySearch& search, LimitMethod method, double sigma, bool systematics)
    : fitter_(search.fitter()), method_(method), sigma_(sigma), refinement_(model_of(search, systematics)) {}

double ContrastLimits::limit_for(const Response& response) const {
  const auto [score, information] = response;
  if (std::isnan(score)) return kNaN;
  if (!(information > 0)) return 1;
  const double root = std::sqrt(information);
  const double z = (method_ == LimitMethod::kInjection ? -score : score) / root;
  const double above = method_ == LimitMethod::kRuffio ? truncated_quantile(z, sigma_) : std::sqrt(z * z + worsening_);
  return std::clamp((z + above) / root, 1e-12, 1.0);
}

// Where the limit is too bright for the signal to be linear in the flux, the exact signal at that flux
// takes the place of the slope until the two agree. Ruffio's method is defined by the slope.
void ContrastLimits::correct_next() {
  constexpr double kLinear = 0.01;
  constexpr int kMostRounds = 12;
  Indices pixels;
  Trials dra{};
  Trials ddec{};
  Trials flux{};
  flux.fill(1);
  for (; next_ < length(map_) && length(pixels) < kTrials; ++next_) {
    map_[next_] = limit_for(scan_->responses()[next_]);
    if (!(map_[next_] > kLinear) || method_ == LimitMethod::kRuffio) continue;
    dra[pixels.size()] = fitter_.field().position(next_)[0];
    ddec[pixels.size()] = fitter_.field().position(next_)[1];
    flux[pixels.size()] = map_[next_];
    pixels.push_back(next_);
  }
  bool is_settled = pixels.empty();
  for (int round = 0; round < kMostRounds && !is_settled; ++round) {
    const auto responses = scan_->filter().respond(dra, ddec, flux);
    is_settled = true;
    for (int trial = 0; trial < length(pixels); ++trial) {
      const double next = limit_for(responses[trial]);
      // The next round would change it by about this change times twice the flux.
      is_settled = is_settled && std::abs(next / flux[trial] - 1) * std::min(1.0, 4 * next) < kLinear;
      map_[pixels[trial]] = flux[trial] = next;
    }
  }
}

bool ContrastLimits::step() {
  if (!scan_) {
    if (refinement_.step()) return true;
    scan_.emplace(fitter_, refinement_.best());
    const int rows = fitter_.residuals().whitening().rows();
    // Data with next to no noise still have the least variance that is fitted.
    const double chi2 = scan_->filter().chi2();
    worsening_ = (significant_ratio(rows, sigma_) - 1) * (chi2 < 0.01 * rows ? rows : chi2);
    map_.assign(fitter_.field().pixels(), kNaN);
  }
  if (scan_->step()) return true;
  correct_next();
  return next_ < length(map_);
}

double ContrastLimits::progress() const { return scan_ ? (scan_->progress() + 1.0 * next_ / length(map_)) / 2 : 0; }

// Annuli are two pixels wide, which is half of the finest fringe or less.
LimitCurve ContrastLimits::curve() const {
  const Field& field = fitter_.field();
  const double width = 2 * field.pixel_scale();
  std::vector<std::vector<double>> annuli((field.side() + 1) / 4);
  for (int pixel = 0; pixel < length(map_); ++pixel) {
    const auto [east, north] = field.position(pixel);
    const int annulus = std::min(static_cast<int>(std::hypot(east, north) / width), length(annuli) - 1);
    if (!std::isnan(map_[pixel])) annuli[annulus].push_back(map_[pixel]);
  }
  LimitCurve curve;
  for (int annulus = 0; annulus < length(annuli); ++annulus) {
    std::vector<double>& limits = annuli[annulus];
    if (limits.empty()) continue;
    std::ranges::sort(limits);
    const auto quantile = [&](double share) { return limits[static_cast<int>(share * length(limits))]; };
    curve.separation.push_back(std::min((annulus + 0.5) * width, (annulus * width + field.radius) / 2));
    curve.q16.push_back(quantile(0.16));
    curve.median.push_back(quantile(0.5));
    curve.q84.push_back(quantile(0.84));
  }
  return curve;
}

}  // namespace cobnut::interferometry
