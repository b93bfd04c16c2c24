#include "interferometry/search/binary_fit.hpp"

#include <algorithm>
#include <cmath>

#include "math/bessel.hpp"
#include "math/matrix.hpp"

namespace cobnut::interferometry {
namespace {

constexpr double kLeastScale = 0.05;
/// About what the extra variances gain on white noise. Without it, they would soak up part of any peak.
constexpr double kCorrelationPenalty = 3;

bool is_free(Freedom free, int parameter) { return (free >> parameter & 1) != 0; }

/// The likeliest variances that never rise from one level to the next (Barlow et al. 1972).
void fit_falling(const double* squares, const double* counts, double* variances) {
  for (int first = 0, end = 0; first < kLevels; first = end) {
    double sum = 0;
    double count = 0;
    double largest = 0;
    for (int level = first; level < kLevels; ++level) {
      sum += squares[level];
      count += counts[level];
      const double mean = count > 0 ? sum / count : 0;
      if (mean < largest) continue;
      largest = mean;
      end = level + 1;
    }
    std::fill(variances + first, variances + end, largest);
  }
}

/// Fits the variances of the blocks of V², or of phases, and returns their deviance. A `scale` that is
/// not NaN is that of independent errors, and the least that correlated ones can have.
double fit_blocks(const double* squares, const double* counts, double* variances, bool is_correlated, double scale) {
  const double least = std::pow(std::isnan(scale) ? kLeastScale : scale, 2);
  const double mean = matrix::sum(squares, kFirstPhaseBlock) / std::max(1.0, matrix::sum(counts, kFirstPhaseBlock));
  std::fill_n(variances, kFirstPhaseBlock, std::isnan(scale) ? mean : 0);
  for (int part = 0; is_correlated && part < kFirstPhaseBlock; part += kLevels)
    fit_falling(squares + part, counts + part, variances + part);
  double deviance = 0;
  for (int block = kFirstPhaseBlock - 1; block >= 0; --block) {
    variances[block] =
        std::max(variances[block], block < kLevels && counts[block + kLevels] > 0 ? variances[block + kLevels] : least);
    deviance += counts[block] * std::log(variances[block]) + squares[block] / variances[block];
  }
  return deviance;
}

}  // namespace

BinaryFitter::BinaryFitter(Observations data, bool smearing, Field field, std::array<double, 2> scales)
    : residuals_(std::move(data), smearing), field_(field), scales_(scales), counts_(residuals_.whitening().sizes) {}

void BinaryFitter::spend(int parameters) {
  const double size = residuals_.whitening().sizes[0];
  counts_[0] = std::max(size - parameters, size / 2);
}

const std::vector<double>& BinaryFitter::disk(int slot, double squared_diameter, double limb) {
  Disk& disk = disks_[slot];
  if (disk.squared_diameter == squared_diameter && disk.limb == limb) return disk.visibility;
  const int samples = data().samples();
  std::vector<double> argument(samples + 4 * kTrials);  // The Bessel functions write whole registers.
  for (int i = 0; i < samples; ++i) argument[i] = kPi * kPi * squared_diameter * residuals_.squared_frequency(i);
  disk = {.squared_diameter = squared_diameter, .limb = limb, .visibility = argument};
  simd::bessel_lambda(2, argument.data(), disk.visibility.data(), samples);
  if (limb > 0) {
    std::vector<double> darkened = argument;
    simd::bessel_lambda(3, argument.data(), darkened.data(), samples);
    const double share = 2 * limb / (3 - limb);
    for (int i = 0; i < samples; ++i) disk.visibility[i] += share * (darkened[i] - disk.visibility[i]);
  }
  return disk.visibility;
}

// Trial 1 + k differs from trial 0 in parameter k alone, so five disks serve them all.
void BinaryFitter::visibilities(const std::array<Binary, kTrials>& binaries) {
  Trials dra{};
  Trials ddec{};
  Trials share{};
  std::array<const double*, kTrials> primaries{};
  std::array<const double*, kTrials> secondaries{};
  for (int trial = 0; trial < kTrials; ++trial) {
    const Binary& binary = binaries[trial];
    const auto differs = [&](BinaryParameter parameter) { return binary[parameter] != binaries[0][parameter]; };
    dra[trial] = binary[kDra];
    ddec[trial] = binary[kDdec];
    share[trial] = binary[kFlux] / (1 + binary[kFlux]);
    primaries[trial] = disk(int{differs(kPrimary)} + 2 * int{differs(kLimb)}, binary[kPrimary], binary[kLimb]).data();
    if (binary[kSecondary] > 0) secondaries[trial] = disk(3 + int{differs(kSecondary)}, binary[kSecondary], 0).data();
  }
  residuals_.fringes(dra, ddec, model_);
  Residuals::mix(model_, share, primaries, nullptr, secondaries);
}

// Forward differences, which fill the trials that would otherwise be idle.
Matrix BinaryFitter::linearise(const Binary& binary, Freedom free) {
  const double fringe = field_.fringe;
  const Binary scale{fringe, fringe, 0.01 + binary[kFlux], fringe * fringe, fringe * fringe, 1, 1};
  constexpr double kStep = 1e-5;
  std::array<Binary, kTrials> binaries{};
  binaries.fill(binary);
  Trials normalisation{};
  for (int k = 0; k < kParameters; ++k) binaries[1 + k][k] += is_free(free, k) ? kStep * scale[k] : 0;
  for (int trial = 0; trial < kTrials; ++trial) normalisation[trial] = binaries[trial][kNormalisation];
  visibilities(binaries);
  Matrix differences = Matrix::Zero(kTrials, kTrials);
  differences(0, 0) = 1;
  for (int k = 0; k < kParameters; ++k) {
    differences(1 + k, 1 + k) = is_free(free, k) ? 1 / (kStep * scale[k]) : 0;
    differences(1 + k, 0) = -differences(1 + k, 1 + k);
  }
  return product(differences, residuals_.of(model_, normalisation));
}

void BinaryFitter::fit_variances(const PerBlock& squares, Solution& solution) const {
  solution.deviance = 0;
  solution.variances.fill(kInfinity);
  for (int kind = 0; kind < (solution.errors == Errors::kAmplitudes ? 1 : 2); ++kind) {
    const auto deviance = [&, first = kind * kFirstPhaseBlock](bool is_correlated) {
      return fit_blocks(&squares[first], &counts_[first], &solution.variances[first], is_correlated, scales_[kind]);
    };
    const double correlated = solution.errors == Errors::kCorrelated ? deviance(true) + kCorrelationPenalty : kInfinity;
    const double independent = deviance(false);
    solution.deviance += correlated < independent ? deviance(true) + kCorrelationPenalty : independent;
  }
}

Solution BinaryFitter::evaluate(const Binary& binary, Freedom free, Errors errors) {
  const Matrix rows = linearise(binary, free);
  const Indices& block_of = residuals_.whitening().block_of;
  PerBlock squares{};
  for (int i = 0; i < length(block_of); ++i)
    squares[block_of[i]] += rows.data()[i * kTrials] * rows.data()[i * kTrials];
  Solution solution{.binary = binary, .free = free, .errors = errors};
  fit_variances(squares, solution);
  const Matrix gram = weighted_gram(rows, weights(solution));
  solution.information = gram.bottomRightCorner(kParameters, kParameters);
  solution.gradient = gram.col(0).tail(kParameters);
  return solution;
}

Vector BinaryFitter::weights(const Solution& solution) const {
  const Indices& block_of = residuals_.whitening().block_of;
  Vector result(length(block_of));
  double* weight = result.data();
  for (const int block : block_of) *weight++ = 1 / solution.variances[block];
  return result;
}

Backdrop BinaryFitter::backdrop(const Binary& binary) {
  std::array<Binary, kTrials> binaries{};
  binaries.fill(binary);
  visibilities(binaries);
  Backdrop result{.flux = 1 + binary[kFlux], .normalisation = binary[kNormalisation]};
  for (int i = 0; i < data().samples(); ++i) {
    result.re.push_back(model_.re(0, i));
    result.im.push_back(model_.im(0, i));
  }
  return result;
}

Binary BinaryFitter::clamped(Binary binary) const {
  const auto [dra, ddec] = field_.clamped({binary[kDra], binary[kDdec]});
  return {dra,
          ddec,
          std::clamp(binary[kFlux], 0.0, 1.0),
          std::max(binary[kPrimary], 0.0),
          std::max(binary[kSecondary], 0.0),
          std::clamp(binary[kLimb], 0.0, 1.0),
          std::clamp(binary[kNormalisation], 0.1, 10.0)};
}

bool Refinement::step() {
  constexpr int kMostSteps = 60;
  constexpr double kNegligibleGain = 0.005;
  if (steps_++ == 0) {
    best_ = fitter_->evaluate(best_.binary, best_.free, best_.errors);
    return true;
  }
  Matrix damped = best_.information;
  Vector descent = -best_.gradient;
  for (int k = 0; k < kParameters; ++k) {
    Binary nudged = best_.binary;
    nudged[k] += std::copysign(1e-9, descent[k]);
    const bool is_held = k > kDdec && fitter_->clamped(nudged)[k] != nudged[k];
    damped(k, k) = is_held ? 1e100 : damped(k, k) * (1 + damping_) + 1e-100;
  }
  const auto factor = Cholesky::of(damped);
  if (!factor) return false;
  const Vector change = factor->solve(descent);
  if (change.dot(descent) < kNegligibleGain && (damping_ < 1e-4 || damping_ > 1 || steps_ > 5)) return false;
  Binary next = best_.binary;
  for (int k = 0; k < kParameters; ++k) next[k] += is_free(best_.free, k) ? change[k] : 0;
  // At no flux the position would have no slope.
  next[kFlux] = std::max(next[kFlux], best_.binary[kFlux] / 10);
  Solution trial = fitter_->evaluate(fitter_->clamped(next), best_.free, best_.errors);
  const bool is_better = trial.deviance < best_.deviance;
  damping_ = is_better ? damping_ / 10 : std::max(10 * damping_, 1e-3);
  if (is_better) best_ = std::move(trial);
  return steps_ < kMostSteps;
}

}  // namespace cobnut::interferometry
