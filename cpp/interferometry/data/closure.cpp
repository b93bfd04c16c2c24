#include "interferometry/data/closure.hpp"

#include <algorithm>
#include <map>

#include "interferometry/data/disjoint_sets.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kLargestGroup = 2300;  // Every triangle of 25 apertures.

/// For each leg of each triangle, 1 + the number of its baseline, negated if it enters with −1.
/// Legs are one baseline if they have the same stations, frame and channel, even where rounding
/// has given them different samples; without stations, if they are the same sample.
Indices signed_baselines(const Observations& data) {
  Indices legs;
  std::map<std::tuple<int, double, int, int>, int> numbers;
  for (int i = 0; i < length(data.triangles); ++i) {
    int baseline = data.triangles[i];
    int sign = i % 3 == 2 ? -1 : 1;
    if (!data.stations.empty() && !data.frame.empty()) {
      const auto [low, high] = std::minmax(data.stations[2 * baseline], data.stations[2 * baseline + 1]);
      if (data.stations[2 * baseline] != low) sign = -sign;
      const double channel = data.channel.empty() ? data.wavel[baseline] : data.channel[baseline];
      baseline = numbers.try_emplace({data.frame[baseline], channel, low, high}, length(numbers)).first->second;
    }
    legs.push_back(sign * (baseline + 1));
  }
  return legs;
}

ClosurePattern pattern_of(const Indices& legs) {
  Matrix incidence = Matrix::Zero(length(legs) / 3,
                                  std::abs(*std::ranges::max_element(legs, {}, [](int leg) { return std::abs(leg); })));
  for (int i = 0; i < length(legs); ++i) incidence(i / 3, std::abs(legs[i]) - 1) += legs[i] > 0 ? 1 : -1;
  // TᵀT has the same non-zero eigenvalues as TTᵀ, and is much the smaller for a large array.
  Spectrum spectrum = symmetric_spectrum(inner_product(incidence, incidence) / 3).outside(-1, 1e-9);
  spectrum.vectors = product(incidence, spectrum.vectors).colwise().normalized();
  return {.incidence = std::move(incidence), .spectrum = std::move(spectrum)};
}

}  // namespace

Matrix ClosurePattern::whitening_transposed() const {
  return spectrum.vectors * spectrum.values.cwiseSqrt().cwiseInverse().asDiagonal();
}

ClosureStructure::ClosureStructure(const Observations& data) {
  const Indices legs = signed_baselines(data);
  DisjointSets linked(length(data.phi));
  Indices first_user(data.samples() + 1, -1);
  for (int i = 0; i < length(legs); ++i) {
    int& user = first_user[std::abs(legs[i])];
    if (user < 0) user = i / 3;
    linked.unite(user, i / 3);
  }
  std::vector<Indices> groups(data.phi.size());
  for (int i = 0; i < length(groups); ++i) groups[linked.find(i)].push_back(i);

  std::map<Indices, std::vector<const Indices*>> by_pattern;
  Indices local(first_user.size(), 0);
  for (const Indices& group : groups) {
    if (length(group) > kLargestGroup)
      refuse(length(group), " closure phases share baselines, past the limit of ", kLargestGroup,
             "; give each exposure its own frame");
    // Baselines are renumbered, and their signs chosen, in order of appearance.
    Indices key;
    int seen = 0;
    for (const int phase : group) {
      for (const int leg : std::span(legs).subspan(3 * phase, 3)) {
        int& number = local[std::abs(leg)];
        if (number == 0) number = ++seen * (leg > 0 ? 1 : -1);
        key.push_back(leg > 0 ? number : -number);
      }
    }
    if (!key.empty()) by_pattern[key].push_back(&group);
  }
  for (const auto& [key, alike] : by_pattern) {
    ClosurePattern& pattern = patterns.emplace_back(pattern_of(key));
    pattern.groups = length(alike);
    for (int j = 0; j < pattern.triangles(); ++j) {
      for (const Indices* group : alike) pattern.members.push_back((*group)[j]);
    }
  }
}

bool ClosureStructure::is_correlated() const {
  return std::ranges::any_of(patterns, [](const ClosurePattern& pattern) { return pattern.triangles() > 1; });
}

int ClosureStructure::independent() const {
  int total = 0;
  for (const ClosurePattern& pattern : patterns) total += pattern.rank() * pattern.groups;
  return total;
}

Indices ClosureStructure::order() const {
  Indices all;
  for (const ClosurePattern& pattern : patterns) all.insert(all.end(), pattern.members.begin(), pattern.members.end());
  return all;
}

int independent_data(const Observations& data) {
  return length(data.values) + length(data.vis) + ClosureStructure(data).independent();
}

}  // namespace cobnut::interferometry
