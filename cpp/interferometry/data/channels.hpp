// The same baseline or triangle in several spectral channels.
#pragma once

#include <map>
#include <optional>

#include "interferometry/data/observations.hpp"

namespace cobnut::interferometry {

/// Numbers keys in order of appearance.
class Numbering {
 public:
  using Key = std::array<double, 6>;
  int operator()(const Key& key) { return numbers_.try_emplace(key, length(numbers_)).first->second; }

 private:
  std::map<Key, int> numbers_;
};

/// Sorts by a key, and then by the numbers themselves.
void sort_by(Indices& numbers, const std::function<double(int)>& key);

/// For each sample, a number that it shares with the other channels of its baseline and frame.
Indices baseline_numbers(const Observations& data);

/// Averages channels, by weight, in bins of width Δλ/λ = `relative_width`. Empty unless that
/// leaves at most half of the samples.
std::optional<Observations> bin_channels(const Observations& data, double relative_width);

}  // namespace cobnut::interferometry
