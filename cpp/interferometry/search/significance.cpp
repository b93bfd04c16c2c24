#include "interferometry/search/significance.hpp"

#include <algorithm>
#include <cmath>

#include "math/matrix.hpp"
#include "math/special.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kInnerPoints = 96;
constexpr int kEdgePoints = 24;

double sigma_of(double log_p) {
  double sigma = 0;
  for (double step = 0x1p16; step > 1e-9; step /= 2) {
    if (special::log_normal_cdf(-sigma - step) + std::numbers::ln2 >= log_p) sigma += step;
  }
  return sigma;
}

Solution with_variances(Solution solution, const PerBlock& variances) {
  solution.variances = variances;
  return solution;
}

}  // namespace

FieldGeometry::FieldGeometry(BinaryFitter& fitter, const Solution& star, const Solution& binary)
    : fitter_(fitter),
      filter_(fitter, with_variances(star, binary.variances)),
      variances_(binary.variances),
      scatter_(filter_.projected(fitter.linearise(binary.binary, 0), 0)) {
  filter_.score_against(scatter_);
}

double FieldGeometry::overdispersion() const {
  // With few data the leftovers exceed 1 by chance, which the fitted variances already allow for.
  const double chance = std::sqrt(2.0 / static_cast<double>(scatter_.size()));
  return std::max({1.0, weighted_scatter_ / (matrix::sum(shares_.data(), kBlocks) + kSmallest),
                   leftover_squares_ / std::max(1, leftovers_) - chance});
}

std::array<double, 3> FieldGeometry::roughness(Offset at) {
  const double step = fitter_.field().fringe / 100;
  fitter_.residuals().fringes({at[0], at[0] + step, at[0]}, {at[1], at[1], at[1] + step}, fringes_);
  const Matrix& slopes = fitter_.residuals().slopes(fringes_, 1, filter_.backdrop());
  std::array<Vector, 3> units;
  for (int trial = 0; trial < 3; ++trial) {
    units[trial] = filter_.projected(slopes, trial);
    units[trial] /= units[trial].norm() + kSmallest;
    if (trial > 0) units[trial] = (units[trial] - units[0]) / step;
  }
  const Indices& block_of = fitter_.residuals().whitening().block_of;
  for (int i = 0; i < length(block_of); ++i) {
    const double share = units[0].data()[i] * units[0].data()[i];
    shares_[block_of[i]] += share;
    weighted_scatter_ += share * scatter_.data()[i] * scatter_.data()[i];
  }
  return {units[1].dot(units[1]), units[1].dot(units[2]), units[2].dot(units[2])};
}

/// A point of a Fibonacci lattice over the box.
Offset FieldGeometry::in_box(int point, int points) const {
  const Field& field = fitter_.field();
  return {std::lerp(field.low[0], field.high[0], (point + 0.5) / points),
          std::lerp(field.low[1], field.high[1], std::fmod((point + 0.5) * std::numbers::phi, 1.0))};
}

void FieldGeometry::measure_leftovers() {
  Trials dra{};
  Trials ddec{};
  for (int trial = 0; trial < kTrials; ++trial) {
    const Offset at = in_box(trial * kInnerPoints + done_, kTrials * kInnerPoints);
    dra[trial] = at[0];
    ddec[trial] = at[1];
  }
  fitter_.residuals().fringes(dra, ddec, fringes_);
  for (const double side : {1, -1}) {
    const auto responses = filter_.respond(fitter_.residuals().slopes(fringes_, side, filter_.backdrop()));
    for (int trial = 0; trial < kTrials; ++trial) {
      const auto [score, information] = responses[trial];
      if (!(information > 0) || !fitter_.field().contains({side * dra[trial], side * ddec[trial]})) continue;
      leftover_squares_ += score * score / information;
      ++leftovers_;
    }
  }
}

Offset FieldGeometry::on_edge(double turns) const {
  const Field& field = fitter_.field();
  const auto along = [&](int axis, double direction) {
    const double reach = std::clamp(std::numbers::sqrt2 * direction, -1.0, 1.0);
    return field.low[axis] + (1 + reach) / 2 * (field.high[axis] - field.low[axis]);
  };
  return field.clamped({along(0, std::sin(2 * kPi * turns)), along(1, std::cos(2 * kPi * turns))});
}

bool FieldGeometry::step() {
  const Field& field = fitter_.field();
  if (done_ < kInnerPoints) {
    measure_leftovers();
    const Offset size{field.high[0] - field.low[0], field.high[1] - field.low[1]};
    const Offset at = in_box(done_, kInnerPoints);
    if (field.contains(at)) {
      const auto [east, mixed, north] = roughness(at);
      area_ += size[0] * size[1] / kInnerPoints;
      scaled_area_ += size[0] * size[1] / kInnerPoints * std::sqrt(std::max(0.0, east * north - mixed * mixed));
    }
  } else {
    const Offset from = on_edge(1.0 * done_ / kEdgePoints);
    const Offset to = on_edge((done_ + 1.0) / kEdgePoints);
    const auto [x, y] = Offset{to[0] - from[0], to[1] - from[1]};
    const auto [east, mixed, north] = roughness({from[0] + x / 2, from[1] + y / 2});
    scaled_perimeter_ += std::sqrt(std::max(0.0, east * x * x + 2 * mixed * x * y + north * y * y));
  }
  return ++done_ < kInnerPoints + kEdgePoints;
}

// Fitted variances raise the mean gain by Σ (2s − s²/2)/ν, over the runs of blocks that share a variance
// and have a share s of the information. This is the ν of a single block that raises it as much.
double FieldGeometry::degrees_of_freedom() const {
  const double total = matrix::sum(shares_.data(), kBlocks) + kSmallest;
  double excess = kSmallest;
  double share = 0;
  double count = 0;
  for (int block = 0; block < kBlocks; ++block) {
    share += shares_[block] / total;
    count += fitter_.counts()[block];
    if ((block + 1) % kFirstPhaseBlock != 0 && variances_[block + 1] == variances_[block]) continue;
    excess += count > 0 ? share * (2 - share / 2) / count : 0;
    share = count = 0;
  }
  return std::clamp(1.5 / excess, 4.0, 1e6);
}

Significance FieldGeometry::significance(double gain) const {
  if (!(gain > 1)) return {.p_value = 1, .sigma = 0};
  const double nu = degrees_of_freedom();
  const double d = nu - 1;
  const double log_ratio = gain / nu;  // ln(1 + t²/d)
  const double log_t = (std::log(d) + log_ratio + std::log(-std::expm1(-log_ratio))) / 2;
  const double log_tail = -(d - 1) / 2 * log_ratio;
  // Without phases, the two halves of the field are the same.
  const Observations& data = fitter_.data();
  const Field& field = fitter_.field();
  const bool is_mirrored = data.phi.empty() && !data.has_modes() && field.low == Offset{-field.high[0], -field.high[1]};
  const double half = is_mirrored ? 0.5 : 1;
  const std::array terms{special::log_normal_cdf(-std::sqrt((nu - 1.5) * log_ratio)),
                         std::log(half * scaled_perimeter_ / (4 * kPi)) + log_tail,
                         std::log(half * scaled_area_ / std::sqrt(d / 2)) - 1.5 * kLogTwoPi + std::lgamma((d + 1) / 2) -
                             std::lgamma(d / 2) + log_t + log_tail};
  const double log_peaks = special::log_sum_exp(terms);
  // Peaks above the level are nearly a Poisson process.
  const double log_p = log_peaks < -30 ? log_peaks : std::log(-std::expm1(-std::exp(log_peaks)));
  return {.p_value = std::exp(log_p), .sigma = sigma_of(log_p)};
}

}  // namespace cobnut::interferometry
