#include "interferometry/data/channels.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::interferometry {
namespace {

/// The samples that become one. Their wavelengths are weighted as their V² are, if they have any.
struct SampleBin {
  int first = 0, channel = 0, count = 0;
  double shortest = kInfinity, longest = 0;
  double weight = 0, wavel = 0, vis = 0;
  bool has_vis = false;

  void add(const Observations& data, int sample) {
    const bool is_measured = sample < length(data.vis);
    if (count++ == 0) has_vis = is_measured;
    shortest = std::min(shortest, data.wavel[sample]);
    longest = std::max(longest, data.wavel[sample]);
    if (has_vis && !is_measured) return;
    const double own = has_vis ? 1 / (data.d_vis[sample] * data.d_vis[sample]) : 1;
    weight += own;
    wavel += own * data.wavel[sample];
    vis += has_vis ? own * data.vis[sample] : 0;
  }
};

Observations binned_samples(const Observations& data, const std::vector<SampleBin>& bins) {
  Observations result;
  for (const SampleBin& bin : bins) {
    result.u.push_back(data.u[bin.first]);
    result.v.push_back(data.v[bin.first]);
    result.wavel.push_back(bin.wavel / bin.weight);
    result.bandwidth.push_back(std::max(data.bandwidth.empty() ? 0 : data.bandwidth[bin.first],
                                        (bin.longest - bin.shortest) * bin.count / std::max(1, bin.count - 1)));
    result.channel.push_back(bin.channel);
    if (!data.mjd.empty()) result.mjd.push_back(data.mjd[bin.first]);
    if (!data.frame.empty()) result.frame.push_back(data.frame[bin.first]);
    for (int end = 0; end < 2 && !data.stations.empty(); ++end)
      result.stations.push_back(data.stations[2 * bin.first + end]);
    if (!bin.has_vis) continue;
    result.vis.push_back(bin.vis / bin.weight);
    result.d_vis.push_back(1 / std::sqrt(bin.weight));
  }
  return result;
}

void add_binned_phases(const Observations& data, const Indices& bin_of, Observations& result) {
  Numbering triangles;
  std::vector<std::array<double, 3>> sums;
  for (int i = 0; i < length(data.phi); ++i) {
    const Indices legs{bin_of[data.triangles[3 * i]], bin_of[data.triangles[3 * i + 1]],
                       bin_of[data.triangles[3 * i + 2]]};
    const int triangle = triangles({1.0 * legs[0], 1.0 * legs[1], 1.0 * legs[2]});
    if (triangle == length(sums)) {
      sums.emplace_back();
      result.triangles.insert(result.triangles.end(), legs.begin(), legs.end());
    }
    const double own = 1 / (data.d_phi[i] * data.d_phi[i]);
    auto& [cosine, sine, weight] = sums[triangle];
    cosine += own * std::cos(data.phi[i]);
    sine += own * std::sin(data.phi[i]);
    weight += own;
  }
  for (const auto& [cosine, sine, weight] : sums) {
    result.phi.push_back(std::atan2(sine, cosine));
    result.d_phi.push_back(1 / std::sqrt(weight));
  }
}

}  // namespace

void sort_by(Indices& numbers, const std::function<double(int)>& key) {
  std::ranges::sort(numbers, {}, [&](int number) { return std::pair(key(number), number); });
}

Indices baseline_numbers(const Observations& data) {
  Numbering baselines;
  Indices numbers;
  Numbering::Key last{kNaN};
  for (int i = 0; i < data.samples(); ++i) {
    const auto label = [](const Indices& labels, int at) { return labels.empty() ? 0.0 : labels[at]; };
    const Numbering::Key key{label(data.frame, i), data.u[i], data.v[i], label(data.stations, 2 * i),
                             label(data.stations, 2 * i + 1)};
    numbers.push_back(key == last ? numbers.back() : baselines(key));
    last = key;
  }
  return numbers;
}

std::optional<Observations> bin_channels(const Observations& data, double relative_width) {
  if (data.has_modes()) return std::nullopt;
  const Indices baselines = baseline_numbers(data);
  const double shortest = std::ranges::min(data.wavel);
  Numbering numbers;
  std::vector<SampleBin> bins;
  Indices bin_of;
  for (int i = 0; i < data.samples(); ++i) {
    const double channel = std::min(1e9, std::floor(std::log(data.wavel[i] / shortest) / relative_width));
    const bool is_as_before = i > 0 && baselines[i] == baselines[i - 1] && channel == bins[bin_of.back()].channel;
    bin_of.push_back(is_as_before ? bin_of.back() : numbers({1.0 * baselines[i], channel}));
    if (bin_of.back() == length(bins)) bins.push_back({.first = i, .channel = static_cast<int>(channel)});
    if (2 * length(bins) > data.samples()) return std::nullopt;
    bins[bin_of.back()].add(data, i);
  }
  if (std::ranges::all_of(bins, [](const SampleBin& bin) { return bin.shortest == bin.longest; })) return std::nullopt;
  Observations result = binned_samples(data, bins);
  add_binned_phases(data, bin_of, result);
  return result;
}

}  // namespace cobnut::interferometry
