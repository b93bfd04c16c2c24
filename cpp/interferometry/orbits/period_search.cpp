#include "interferometry/orbits/period_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/constants.hpp"

namespace cobnut::interferometry {
namespace {

constexpr unsigned kTableSize = 1024;
/// Up to this many turns in the data's span, the grid is fine enough for e = 0.95.
constexpr double kFineTurns = 100;
constexpr double kMostTurns = 1e6;
constexpr double kGridMismatch = 0.03;
constexpr int kMostPeaks = 120;

struct GridShape {
  double ecc;
  int phases;
  bool is_coarse;
};
constexpr std::array<GridShape, 9> kGridShapes{{{0, 1, true},
                                                {0.15, 6, false},
                                                {0.35, 8, true},
                                                {0.5, 12, false},
                                                {0.65, 16, true},
                                                {0.75, 24, false},
                                                {0.83, 32, false},
                                                {0.9, 48, false},
                                                {0.95, 64, false}}};

using Vertex = std::array<double, 4>;  // Three coordinates and their score.

/// Nelder & Mead (1965), from a simplex with unit edges at the origin.
Vertex simplex_minimum(const std::function<double(const Vertex&)>& score) {
  constexpr int kMostMoves = 200;
  constexpr double kFlatEnough = 0.01;
  std::array<Vertex, 4> simplex{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (Vertex& vertex : simplex) vertex[3] = score(vertex);
  const auto between = [&](const Vertex& from, const Vertex& to, double share) {
    Vertex vertex{};
    for (int i = 0; i < 3; ++i) vertex[i] = from[i] + share * (to[i] - from[i]);
    vertex[3] = score(vertex);
    return vertex;
  };
  for (int move = 0;; ++move) {
    for (int i = 1; i < 4; ++i) {
      for (int j = i; j > 0 && simplex[j][3] < simplex[j - 1][3]; --j) std::swap(simplex[j], simplex[j - 1]);
    }
    auto& [best, second, third, worst] = simplex;
    if (move == kMostMoves || !(worst[3] - best[3] > kFlatEnough)) return best;
    Vertex centre{};
    for (int i = 0; i < 3; ++i) centre[i] = (best[i] + second[i] + third[i]) / 3;
    if (const Vertex reflected = between(centre, worst, -1); reflected[3] < third[3]) {
      const Vertex expanded = reflected[3] < best[3] ? between(centre, worst, -2) : reflected;
      worst = expanded[3] < reflected[3] ? expanded : reflected;
    } else if (const Vertex contracted = between(centre, worst, 0.5); contracted[3] < worst[3]) {
      worst = contracted;
    } else {
      for (int i = 1; i < 4; ++i) simplex[i] = between(best, simplex[i], 0.5);
    }
  }
}

}  // namespace

PeriodSearch::PeriodSearch(const Positions& positions, const Velocities& velocities, const SearchLimits& limits)
    : rough_(positions, velocities, kGridMismatch),
      exact_(positions, velocities, 0),
      limits_(limits),
      places_(exact_.times().size()),
      anomalies_(kTableSize),
      points_(places_.size()),
      frequency_(1 / limits.longest),
      previous_{.score = kInfinity} {
  const auto [first, last] = std::ranges::minmax(exact_.times());
  middle_ = std::accumulate(exact_.times().begin(), exact_.times().end(), 0.0) / length(places_);
  span_ = last - first;
  if (span_ * (1 / limits.shortest - frequency_) > kMostTurns) {
    refuse("periods from ", limits.shortest, " days give more than ", kMostTurns, " turns in the ", rounded(span_),
           " days that the data span; narrow the period's prior");
  }
  limits_.most_ecc = std::max(limits.least_ecc, std::min(limits.most_ecc, 0.995));
  for (int i = 0; i < length(anomalies_); ++i) anomalies_[i] = 2 * kPi * (i + 0.5) / kTableSize;
  for (const auto [wanted, phases, is_coarse] : kGridShapes) {
    const double ecc = std::clamp(wanted, limits_.least_ecc, limits_.most_ecc);
    if (!shapes_.empty() && shapes_.back().ecc == ecc) {
      if (wanted <= ecc) shapes_.back().phases = phases;
      continue;
    }
    shapes_.push_back({ecc, ecc > 0 ? std::max(phases, 6) : 1, is_coarse, std::vector<PlanePoint>(kTableSize)});
    fill_plane_points(anomalies_, ecc, shapes_.back().table);
  }
  anomalies_.resize(places_.size());
  broad_.assign(shapes_.size(), previous_);
}

double PeriodSearch::frequency_step(double frequency) const {
  return std::min(0.1 * frequency, 1 / (span_ * (frequency * span_ < kFineTurns ? 16 : 6)));
}

// A peak has the same width at any frequency, so a log-uniform prior gives it a share of 1/frequency.
double PeriodSearch::prior_score(double frequency) const { return std::log1p(frequency * span_); }

void PeriodSearch::scan_frequency() {
  for (int i = 0; i < length(places_); ++i) {
    const double turns = (rough_.times()[i] - middle_) * frequency_;
    places_[i] = static_cast<unsigned>((turns - std::floor(turns)) * kTableSize);
  }
  const double turns = frequency_ * span_;
  const double prior = prior_score(frequency_);
  Trial best{.score = kInfinity};
  for (int which = 0; which < length(shapes_); ++which) {
    const Shape& shape = shapes_[which];
    for (int k = 0; k < shape.phases && (shape.is_coarse || turns < kFineTurns); ++k) {
      const unsigned shift = k * kTableSize / shape.phases;
      const Trial trial{frequency_, shape.ecc, static_cast<double>(shift) / kTableSize,
                        prior + rough_.solve(shape.table.data(), places_.data(), shift, kTableSize - 1).score};
      if (trial.score < best.score) best = trial;
      if (turns < 2 && trial.score < broad_[which].score) broad_[which] = trial;
    }
  }
  const bool is_falling = best.score < previous_.score;
  if (was_falling_ && !is_falling) peaks_.push_back(previous_);
  previous_ = best;
  was_falling_ = is_falling;
  is_scanning_ = frequency_ < 1 / limits_.shortest;
  frequency_ = std::min(frequency_ + frequency_step(frequency_), 1 / limits_.shortest);
  if (!is_scanning_ && is_falling) peaks_.push_back(best);
  if (!is_scanning_ || length(peaks_) > 20 * kMostPeaks) keep_best(peaks_, kMostPeaks);
  if (!is_scanning_) peaks_.insert(peaks_.end(), broad_.begin(), broad_.end());
}

/// Sorts trials, and drops those that repeat a better one.
void PeriodSearch::keep_best(std::vector<Trial>& trials, int most) const {
  std::vector<Trial> kept;
  while (!trials.empty() && length(kept) < most) {
    const Trial best = *std::ranges::min_element(trials, {}, &Trial::score);
    if (!(best.score < kInfinity)) break;
    kept.push_back(best);
    std::erase_if(trials, [&](const Trial& other) {
      const double apart2 = best.ecc * best.ecc + other.ecc * other.ecc -
                            2 * best.ecc * other.ecc * std::cos(2 * kPi * (best.phase - other.phase));
      return std::abs(other.frequency - best.frequency) < frequency_step(best.frequency) / 2 && apart2 < 0.0025;
    });
  }
  trials = std::move(kept);
}

LinearSolution PeriodSearch::solve_exactly(const Trial& trial) {
  for (int i = 0; i < length(places_); ++i) {
    anomalies_[i] = 2 * kPi * ((exact_.times()[i] - middle_) * trial.frequency + trial.phase);
    places_[i] = i;
  }
  fill_plane_points(anomalies_, trial.ecc, points_);
  return exact_.solve(points_.data(), places_.data(), 0, ~0U);
}

PeriodSearch::Trial PeriodSearch::polished(const Trial& start) {
  const double reach = 0.15 * (1 - start.ecc);
  const double step = frequency_step(start.frequency) / 2 * (start.frequency * limits_.shortest < 0.999999 ? 1 : -1);
  const auto trial_at = [&](const Vertex& vertex) {
    // The simplex moves in the plane of e and the phase, which has no edge at e = 0.
    const double radial = start.ecc - reach * vertex[1];
    return Trial{std::clamp(start.frequency + step * vertex[0], 1 / limits_.longest, 1 / limits_.shortest),
                 std::clamp(std::hypot(radial, reach * vertex[2]), limits_.least_ecc, limits_.most_ecc),
                 start.phase + std::atan2(reach * vertex[2], radial) / (2 * kPi), vertex[3]};
  };
  return trial_at(simplex_minimum([&](const Vertex& vertex) {
    const Trial trial = trial_at(vertex);
    return prior_score(trial.frequency) + solve_exactly(trial).score;
  }));
}

bool PeriodSearch::step() {
  if (is_scanning_) {
    scan_frequency();
  } else if (polished_ < length(peaks_)) {
    if (Trial& peak = peaks_[polished_++]; peak.score < kInfinity) peak = polished(peak);
  }
  return is_scanning_ || polished_ < length(peaks_);
}

double PeriodSearch::progress() const {
  return is_scanning_ ? 0.8 * frequency_ * limits_.shortest : 0.8 + 0.2 * polished_ / std::max(1, length(peaks_));
}

std::vector<RoughOrbit> PeriodSearch::orbits() {
  constexpr int kMostOrbits = 32;
  constexpr double kHopeless = 25;
  keep_best(peaks_, kMostOrbits);
  std::vector<RoughOrbit> result;
  for (const Trial& peak : peaks_) {
    if (peak.score > peaks_[0].score + kHopeless) break;
    const LinearSolution s = solve_exactly(peak);
    const double sum = std::atan2(s.b - s.f, s.a + s.g) / kDegree;
    const double difference = std::atan2(-s.b - s.f, s.a - s.g) / kDegree;
    const double retrograde = std::hypot(s.a - s.g, s.b + s.f);
    const double prograde = std::hypot(s.a + s.g, s.b - s.f);
    const auto [primary, secondary] = s.amplitudes;
    result.push_back({.score = peak.score,
                      .period = 1 / peak.frequency,
                      .ecc = peak.ecc,
                      .t_peri = middle_ - peak.phase / peak.frequency,
                      .a = (retrograde + prograde) / 2,
                      .inc = 2 * std::atan2(std::sqrt(retrograde), std::sqrt(prograde)) / kDegree,
                      .omega = (sum + difference) / 2,
                      .node = (sum - difference) / 2,
                      .spectroscopic_omega = std::atan2(secondary[1] - primary[1], secondary[0] - primary[0]) / kDegree,
                      .amplitudes = {std::hypot(primary[0], primary[1]), std::hypot(secondary[0], secondary[1])},
                      .offsets_and_scatter = exact_.offsets_and_scatter(s, points_.data())});
  }
  return result;
}

}  // namespace cobnut::interferometry
