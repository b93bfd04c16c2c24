#include "interferometry/search/whitening.hpp"

#include <algorithm>
#include <cmath>

#include "interferometry/data/channels.hpp"

namespace cobnut::interferometry {

namespace {

/// A baseline turns by this many radians in about half an hour.
constexpr double kSameCalibration = 0.12;

/// The rows of one baseline, or of one whitened phase of a pattern, in every channel.
struct Series {
  int kind;
  Indices rows;
};

}  // namespace

Whitening::Whitening(const Observations& data) : closure(data) {
  const Indices baselines = baseline_numbers(data);
  Numbering spectrum_numbers;
  std::vector<Series> spectra;
  std::vector<std::array<int, 2>> legs_of;
  const auto add_row = [&](int kind, int first_leg, int second_leg) {
    const int spectrum = spectrum_numbers({1.0 * kind, 1.0 * baselines[first_leg], 1.0 * baselines[second_leg]});
    if (spectrum == length(spectra)) spectra.push_back({.kind = kind});
    spectra[spectrum].rows.push_back(rows());
    legs_of.push_back({first_leg, second_leg});
    block_of.push_back(kind == 0 ? 0 : kFirstPhaseBlock);
  };
  for (int i = 0; i < length(data.vis); ++i) add_row(0, i, i);
  block_of.resize(block_of.size() + data.values.size(), 0);
  int kinds = 1;
  for (const ClosurePattern& pattern : closure.patterns) {
    matrices.push_back(pattern.whitening_transposed());
    for (int group = 0; group < pattern.groups; ++group) {
      const int* legs = &data.triangles[3 * pattern.members[group]];
      for (int j = 0; j < pattern.rank(); ++j) add_row(kinds + j, legs[0], legs[1]);
    }
    kinds += pattern.rank();
  }

  // Spectra come in order of time, so each joins the latest run on its stations, or starts another.
  Numbering run_numbers;
  std::vector<std::vector<const Indices*>> runs;
  const auto end_run = [&](std::vector<const Indices*>& run) {
    for (int coefficient = 0; coefficient < length(*run[0]); ++coefficient) {
      Indices across;
      for (const Indices* spectrum : run) across.push_back((*spectrum)[coefficient]);
      split(across, kLevels, 0);
    }
    run.clear();
  };
  for (auto& [kind, own] : spectra) {
    sort_by(own, [&](int row) { return data.wavel[legs_of[row][0]]; });
    split(own, 1, 1);
    if (data.stations.empty()) continue;
    const auto [a, b] = legs_of[own[0]];
    const int run =
        run_numbers({1.0 * kind, 1.0 * length(own), std::round(10 * std::log(data.wavel[a])),
                     1.0 * data.stations[2 * a], 1.0 * data.stations[2 * a + 1], 1.0 * data.stations[2 * b + 1]});
    if (run == length(runs)) runs.emplace_back();
    const int first = runs[run].empty() ? a : legs_of[runs[run][0]->front()][0];
    const bool is_same_night = data.mjd.empty() || std::abs(data.mjd[a] - data.mjd[first]) < 0.5;
    if (!is_same_night || std::hypot(data.u[a] - data.u[first], data.v[a] - data.v[first]) >
                              kSameCalibration * std::hypot(data.u[a], data.v[a]))
      end_run(runs[run]);
    runs[run].push_back(&own);
  }
  for (auto& run : runs) end_run(run);
  for (const int block : block_of) ++sizes[block];
}

/// Returns the row that is left holding the sum of them all. The widest difference moves `level` blocks
/// on, and each finer one `step` more.
int Whitening::split(std::span<const int> rows, int level, int step) {
  if (rows.size() == 1) return rows[0];
  const int next = level + 1 < kLevels ? level + step : level;
  const int half = length(rows) / 2;
  const int sum = split(rows.first(half), next, step);
  const int difference = split(rows.subspan(half), next, step);
  const double share = 1.0 * half / length(rows);
  rotations.push_back({.sum = sum, .difference = difference, .cosine = std::sqrt(share), .sine = std::sqrt(1 - share)});
  block_of[difference] += level;
  return sum;
}

}  // namespace cobnut::interferometry
