#include "interferometry/search/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "interferometry/data/channels.hpp"
#include "math/special.hpp"

namespace cobnut::interferometry {
namespace {

/// Above this flux, the matched filter is only a guide.
constexpr double kBright = 0.03;
/// A peak whose deviance is this far above the best has a negligible weight.
constexpr double kNegligiblePeak = 25;
constexpr int kMostStarts = 64;
/// The fall in deviance at which a star counts as resolved. Leaving out the primary's diameter biases
/// the flux, so it is kept on weaker evidence.
constexpr double kPrimaryGain = 4;
constexpr double kSecondaryGain = 13;
/// Wider bins would blur the visibility curve of a resolved star.
constexpr double kWidestBin = 0.01;

/// Channels are averaged until a fringe at the edge of the field turns by half a cycle across one.
BinaryFitter fitter_for(const Observations& data, const SearchOptions& options) {
  const Field field(data, options.max_sep, options.low, options.high);
  const auto binned =
      options.smearing ? bin_channels(data, std::min(kWidestBin, field.fringe / field.radius / 2)) : std::nullopt;
  return {binned.value_or(data), options.smearing, field, options.scales};
}

const Solution& best_of(const std::vector<Solution>& solutions) {
  return *std::ranges::min_element(solutions, {}, &Solution::deviance);
}

double separation(const Binary& binary) { return std::hypot(binary[kDra], binary[kDdec]); }

}  // namespace

BinarySearch::BinarySearch(const Observations& data, const SearchOptions& options)
    : options_(options), fitter_(fitter_for(data, options)) {
  constexpr int kLeastData = 6;
  const int rows = fitter_.residuals().whitening().rows();
  if (rows < kLeastData) refuse("a binary needs at least ", kLeastData, " independent data, but there are ", rows);
  const bool has_amplitudes = !data.vis.empty() || data.has_modes();
  if (has_amplitudes && std::isnan(options.diameters[0])) diameters_ |= only(kPrimary);
  if (has_amplitudes && std::isnan(options.diameters[1])) diameters_ |= only(kSecondary);
  found_.least_flux = 1e-4;
}

bool BinarySearch::step() {
  if (refined_.size() < queued_.size()) {
    if (Refinement& refinement = queued_[refined_.size()]; !refinement.step()) refined_.push_back(refinement.best());
  } else if (geometry_ && !is_measured_) {
    is_measured_ = !geometry_->step();
  } else if (next_ != nullptr && !(scan_ && scan_->step())) {
    queued_.clear();
    (this->*std::exchange(next_, nullptr))();
    refined_.clear();
  }
  return next_ != nullptr;
}

double BinarySearch::progress() const {
  if (scans_ == 0) return 0;
  const double scanning = scan_ ? scan_->progress() : 1;
  return 1 - 0.3 * std::pow(0.5, scans_ - 1) - (1 - scanning) * (scans_ == 1 ? 0.7 : 0.3 * std::pow(0.5, scans_ - 1));
}

void BinarySearch::refine(const Binary& start, Freedom free, Errors errors) {
  queued_.emplace_back(fitter_, start, free, errors);
}

// Only the phases tell a binary from its mirror image, and near equal fluxes they hardly do.
void BinarySearch::refine_with_mirror(Binary start, Freedom free, Errors errors) {
  constexpr double kAlike = 0.9;
  refine(start, free, errors);
  if (start[kFlux] < kBright && !fitter_.data().phi.empty()) return;
  start[kDra] *= -1;
  start[kDdec] *= -1;
  if (start[kFlux] > kAlike && (free & only(kSecondary)) != 0) std::swap(start[kPrimary], start[kSecondary]);
  refine(start, free, errors);
}

// Near a null of a bright binary's visibility the phases make walls, which V² do not.
void BinarySearch::refine_amplitudes(const Binary& start) {
  const Freedom free = kCompanion | (start[kFlux] > kBright ? diameters_ : diameters_ & only(kPrimary));
  refine(with_secondary(start, free), free, amplitude_errors());
}

Errors BinarySearch::amplitude_errors() const {
  return fitter_.data().vis.empty() ? Errors::kIndependent : Errors::kAmplitudes;
}

void BinarySearch::temper(const Solution& solution) {
  fitter_.linearise(solution.binary, 0);
  if (options_.systematics) fitter_.residuals().temper_outliers();
}

Binary BinarySearch::bare(Binary binary, Freedom free) const {
  for (const BinaryParameter star : {kPrimary, kSecondary}) {
    const double given = options_.diameters[star - kPrimary];
    if ((free & only(star)) == 0) binary[star] = std::isnan(given) ? 0 : given * given;
  }
  binary[kLimb] = 0;
  binary[kNormalisation] = 1;
  return binary;
}

// A secondary that has no diameter yet starts with the primary's surface brightness.
Binary BinarySearch::with_secondary(Binary binary, Freedom free) const {
  if (binary[kSecondary] == 0) binary[kSecondary] = binary[kFlux] * binary[kPrimary];
  return bare(binary, free);
}

void BinarySearch::merge_into(std::vector<Solution>& peaks) {
  std::vector<Solution> all = std::exchange(peaks, {});
  all.insert(all.end(), refined_.begin(), refined_.end());
  Indices order;
  for (int i = 0; i < length(all); ++i) {
    if (std::isfinite(all[i].deviance)) order.push_back(i);
  }
  if (order.empty()) refuse("no model has a finite χ²: some values or errors of the data are absurd");
  sort_by(order, [&](int i) { return all[i].deviance; });
  // Two are the same if they are within 2σ, or so near that the refinement cannot tell.
  std::vector<Matrix> spreads;
  for (const int i : order) {
    bool is_new = true;
    for (int j = 0; j < length(peaks) && is_new; ++j) {
      const double x = all[i].binary[kDra] - peaks[j].binary[kDra];
      const double y = all[i].binary[kDdec] - peaks[j].binary[kDdec];
      const double* c = spreads[j].data();
      is_new = c[4] * x * x - 2 * c[1] * x * y + c[0] * y * y > 4 * (c[0] * c[4] - c[1] * c[1]) &&
               std::hypot(x, y) > fitter_.field().fringe / 50;
    }
    if (!is_new) continue;
    peaks.push_back(all[i]);
    spreads.push_back(covariance(all[i]));
  }
}

Matrix BinarySearch::covariance(const Solution& peak) const {
  const Field& field = fitter_.field();
  const double disk = std::pow(field.fringe, 2) + peak.binary[kPrimary];
  const Binary widths{
      field.high[0] - field.low[0], field.high[1] - field.low[1], -std::log(found_.least_flux), disk, disk, 1, 10};
  Matrix precision = peak.information;
  for (int k = 0; k < kParameters; ++k) {
    precision(kFlux, k) *= peak.binary[kFlux];
    precision(k, kFlux) *= peak.binary[kFlux];
  }
  for (int k = 0; k < kParameters; ++k) precision(k, k) += 1e-12 * precision(k, k) + 2 * kPi / (widths[k] * widths[k]);
  const auto factor = Cholesky::of(precision);
  if (!factor) refuse("no model has a finite χ²: some values or errors of the data are absurd");
  return factor->inverse().topLeftCorner(3, 3);
}

// A star's visibility has lobes, so its diameter is fitted from several starts, and to V² alone.
void BinarySearch::try_diameters() {
  const Observations& data = fitter_.data();
  const Freedom free = diameters_ & only(kPrimary);
  const bool may_be_resolved = free != 0 && !data.vis.empty() && std::ranges::min(data.vis) < 0.2;
  for (const double fringes : {0.2, 0.9, 1.5, 2.2, 3.2, 4.5, 6.5, 10.0}) {
    refine(bare({0, 0, 0, std::pow(fringes * fitter_.field().fringe, 2)}, free), free, Errors::kAmplitudes);
    if (!may_be_resolved) break;
  }
  next_ = &BinarySearch::fit_star;
}

void BinarySearch::fit_star() {
  constexpr double kFirstNull = 1.22;
  // Near a null the stated errors shrink to nothing, but an error of 1% in the wavelengths, or in the law of the limb,
  // moves the visibility by this much. It flips closure phases, which a very faint companion could flip back.
  constexpr double kModelError = 3e-3;
  constexpr double kNearNull = 0.01;
  const Solution& disk = best_of(refined_);
  Freedom free = disk.free;
  if (options_.systematics && !fitter_.data().vis.empty()) free |= only(kNormalisation);
  if (options_.systematics && std::sqrt(disk.binary[kPrimary]) > kFirstNull * fitter_.field().fringe) {
    free |= only(kLimb);
    const std::vector<double>& vis = fitter_.data().vis;
    if (!vis.empty() && std::ranges::min(vis) < kNearNull)
      fitter_.residuals().allow_for(kModelError, fitter_.backdrop(disk.binary));
  }
  fitter_.spend(std::popcount(free));
  temper(disk);
  refine(disk.binary, free, errors());
  refine(disk.binary, free & ~only(kLimb), Errors::kAmplitudes);
  next_ = &BinarySearch::temper_star;
}

void BinarySearch::temper_star() {
  amplitude_diameter_ = refined_[1].binary[kPrimary];
  temper(refined_[0]);
  refine(refined_[0].binary, refined_[0].free, errors());
  next_ = &BinarySearch::begin_scan;
}

void BinarySearch::begin_scan() {
  if (scans_++ == 0) scanned_ = found_.star = refined_[0];
  scan_.emplace(fitter_, scanned_);
  next_ = &BinarySearch::refine_peaks;
}

// A peak between pixels loses up to a third of its gain, so all that might be the best are refined,
// up to a number that keeps the cost near that of the scan.
void BinarySearch::refine_peaks() {
  const Field& field = fitter_.field();
  const std::vector<Response>& responses = scan_->responses();
  const int most = std::clamp(100'000 / fitter_.data().samples(), 32, 400);
  const auto refine_at = [&](Offset at, double flux) {
    Binary start = scanned_.binary;
    start[kDra] = at[0];
    start[kDdec] = at[1];
    start[kFlux] = std::min(flux, 0.7);
    if (flux > kBright) start[kNormalisation] = 1;
    if (scans_ == 1) return refine(start, kCompanion | found_.star.free, errors());
    refine_amplitudes(start);
  };
  const Indices pixels = scan_->peaks();
  for (const int pixel : pixels) {
    const double gain = responses[pixel].best_gain();
    if (gain < 0.5 * responses[pixels[0]].best_gain() || length(queued_) == most) break;
    const int mirror = field.pixels() - 1 - pixel;
    if (mirror > pixel || responses[mirror].best_gain() != gain)
      refine_at(field.position(pixel), responses[pixel].best_flux());
  }
  if (pixels.empty())
    refine_at({(field.low[0] + 3 * field.high[0]) / 4, (field.low[1] + 3 * field.high[1]) / 4}, found_.least_flux);
  next_ = scans_ == 1 ? &BinarySearch::collect_peaks : &BinarySearch::add_phases;
}

void BinarySearch::collect_peaks() {
  constexpr int kPolished = 6;
  merge_into(found_.peaks);
  found_.map = scan_->responses();
  double information = 0;
  for (const Response& response : found_.map) information = std::fmax(information, response.information);
  found_.least_flux = std::min(found_.least_flux, 0.1 / std::sqrt(information));
  for (const Solution& peak : std::span(found_.peaks).first(std::min(length(found_.peaks), kPolished)))
    refine_amplitudes(peak.binary);
  next_ = &BinarySearch::add_phases;
}

void BinarySearch::add_phases() {
  constexpr int kCompleted = 12;
  constexpr double kGoodVariance = 4;
  std::vector<Solution> peaks;
  merge_into(peaks);
  fits_well_ = peaks[0].variances[fitter_.counts()[0] > 0 ? 0 : kFirstPhaseBlock] < kGoodVariance;
  for (const Solution& peak : std::span(peaks).first(std::min(length(peaks), kCompleted))) {
    if (peak.binary[kFlux] < kBright) continue;
    // At a flux of 1 the phases only flip, and have no slope to follow.
    Binary start = peak.binary;
    start[kFlux] = std::min(start[kFlux], 0.97);
    refine_with_mirror(start, peak.free | found_.star.free, errors());
  }
  next_ = &BinarySearch::review_peaks;
}

// A bright companion misleads the single star's diameter and variances, and with them the filter. So
// until V² are fitted well, the scan is repeated on them alone, since they are linear in the fringe at
// any flux: about the best binary's primary, about the single star, and about a point.
void BinarySearch::review_peaks() {
  constexpr int kMostScans = 4;
  if (!refined_.empty() && best_of(refined_).deviance < found_.peaks[0].deviance - kSecondaryGain) {
    const Binary before = found_.peaks[0].binary;
    merge_into(found_.peaks);
    if (std::abs(separation(before) - separation(found_.peaks[0].binary)) > fitter_.field().fringe / 2)
      found_.map = scan_->responses();
  }
  scan_.reset();
  const Solution& best = found_.peaks[0];
  const bool is_bright = best.binary[kFlux] > kBright && best.deviance < found_.star.deviance - kNegligiblePeak;
  const std::vector<double>& vis = fitter_.data().vis;
  const bool may_be_bright = is_bright || (!vis.empty() && std::ranges::min(vis) < 0.6);
  for (const double squared : {is_bright ? best.binary[kPrimary] : amplitude_diameter_, amplitude_diameter_, 0.0}) {
    const Binary star = bare({0, 0, 0, squared}, diameters_ & only(kPrimary));
    const auto is_near = [&](double other) {
      return std::abs(other - std::sqrt(star[kPrimary])) < fitter_.field().fringe / 4;
    };
    if (fits_well_ || !may_be_bright || scans_ == kMostScans || std::ranges::any_of(scanned_diameters_, is_near))
      continue;
    scanned_diameters_.push_back(std::sqrt(star[kPrimary]));
    scanned_ = fitter_.evaluate(star, found_.star.free & ~only(kLimb), amplitude_errors());
    next_ = &BinarySearch::begin_scan;
    return;
  }
  for (const Solution& peak : found_.peaks) {
    if (peak.deviance > best.deviance + kNegligiblePeak || length(queued_) >= kMostStarts) break;
    if (is_bright || fitter_.data().phi.empty()) refine_with_mirror(peak.binary, peak.free, errors());
  }
  next_ = &BinarySearch::refit_star;
}

// The binary may have found a better diameter, which must not count in the companion's favour.
void BinarySearch::refit_star() {
  merge_into(found_.peaks);
  Binary star = found_.peaks[0].binary;
  star[kFlux] = 0;
  refine(star, found_.star.free, errors());
  next_ = &BinarySearch::measure_field;
}

void BinarySearch::measure_field() {
  if (refined_[0].deviance < found_.star.deviance) found_.star = refined_[0];
  geometry_.emplace(fitter_, found_.star, found_.peaks[0]);
  next_ = &BinarySearch::judge;
}

// The Bayes factor sums each peak's Laplace approximation. With log-uniform priors on the variances,
// their integrals are in the same ratio as their maxima.
void BinarySearch::judge() {
  const Solution& best = found_.peaks[0];
  const double dispersion = options_.systematics ? geometry_->overdispersion() : 1;
  const auto gain = [&](const Solution& peak) { return (found_.star.deviance - peak.deviance) / dispersion; };
  found_.significance = geometry_->significance(gain(best));
  std::vector<double> terms;
  for (const Solution& peak : found_.peaks) {
    const auto factor = Cholesky::of(covariance(peak));
    if (factor) terms.push_back((gain(peak) + factor->log_determinant() + 3 * kLogTwoPi) / 2);
  }
  found_.log_bayes_factor = special::log_sum_exp(terms) - std::log(-geometry_->area() * std::log(found_.least_flux));

  temper(found_.is_detection() ? best : found_.star);
  // A wrong normalisation can pass for a large secondary, so that must have helped in spite of it.
  for (const Freedom free : {0U, diameters_ & only(kPrimary), diameters_ & best.free})
    refine(bare(best.binary, free), kCompanion | free, Errors::kIndependent);
  next_ = &BinarySearch::choose_diameters;
}

void BinarySearch::choose_diameters() {
  constexpr std::array kPenalties{0.0, kPrimaryGain, kPrimaryGain + kSecondaryGain};
  int chosen = 0;
  for (int i = 1; i < length(refined_); ++i) {
    if (refined_[i].deviance + kPenalties[i] < refined_[chosen].deviance + kPenalties[chosen]) chosen = i;
  }
  const Solution& model = refined_[chosen];
  for (const Solution& peak : found_.peaks) {
    if (peak.deviance > found_.peaks[0].deviance + kNegligiblePeak || length(queued_) >= kMostStarts) break;
    if (queued_.empty()) {
      refine_with_mirror(model.binary, model.free, Errors::kIndependent);
    } else {
      refine(with_secondary(peak.binary, model.free), model.free, Errors::kIndependent);
    }
  }
  next_ = &BinarySearch::finish;
}

void BinarySearch::finish() {
  merge_into(found_.starts);
  const double worst = found_.starts[0].deviance + kNegligiblePeak;
  while (found_.starts.back().deviance > worst) found_.starts.pop_back();
}

// Smearing describes an average over channels to first order in the flux, so a faint companion's
// fringe may turn further across a bin than a bright one's.
double BinarySearch::harmless_width() const {
  double width = kWidestBin / 2;
  for (const Solution& start : found_.starts) {
    const double cycles = 0.02 / std::max(start.binary[kFlux], 0.08);
    width = std::min(width, cycles * fitter_.field().fringe / separation(start.binary));
  }
  return width;
}

}  // namespace cobnut::interferometry
