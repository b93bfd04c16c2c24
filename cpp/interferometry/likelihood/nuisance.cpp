#include "interferometry/likelihood/nuisance.hpp"

#include <algorithm>
#include <map>

#include "graph/ops.hpp"

namespace cobnut::interferometry {
namespace {

/// Collects entries under keys, and numbers the modes in the order of their keys.
class ModeCollector {
 public:
  using Key = std::array<int, 5>;

  ModeCollector(const Parameters& widths, const Observations& data, std::string_view what) : widths_(widths) {
    if (data.frame.empty() || data.stations.empty()) refuse(what, " need data with frame and stations");
  }

  /// Starts a kind of mode, and says whether it has a width.
  bool begin(const char* width) {
    const Expr value = widths_.get(width, 0, 0);
    if (!value.equals(0)) kinds_.emplace_back(value, std::vector<double>{});
    return !value.equals(0);
  }

  void add(int row, const Key& key, double value) {
    result_.rows.push_back(row);
    keys_.push_back(key);
    kinds_.back().second.push_back(value);
  }

  SparseModes finish() {
    if (keys_.empty()) return {};
    std::vector<Key> sorted = keys_;
    std::ranges::sort(sorted);
    sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
    for (const Key& key : keys_)
      result_.modes.push_back(static_cast<int>(std::ranges::lower_bound(sorted, key) - sorted.begin()));
    Exprs values;
    for (const auto& [width, shape] : kinds_) values.push_back(width * width.graph().constant(shape));
    result_.values = concatenate(values);
    return std::move(result_);
  }

 private:
  const Parameters& widths_;
  std::vector<std::pair<Expr, std::vector<double>>> kinds_;
  std::vector<Key> keys_;
  SparseModes result_;
};

std::pair<int, int> pair_of(const Observations& data, int sample) {
  return std::minmax(data.stations[2 * sample], data.stations[2 * sample + 1]);
}

double median_wavelength(const Observations& data) {
  std::vector<double> sorted(data.wavel.begin(), data.wavel.begin() + length(data.vis));
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

}  // namespace

SparseModes gain_modes(const Parameters& widths, const Observations& data) {
  ModeCollector modes(widths, data, "gains");
  const int size = length(data.vis);
  if (modes.begin("telescope")) {
    for (int end = 0; end < 2 * size; ++end) modes.add(end / 2, {data.frame[end / 2], 0, data.stations[end]}, 1);
  }
  const double reference = median_wavelength(data);
  for (const bool chromatic : {false, true}) {
    if (!modes.begin(chromatic ? "chromatic" : "baseline")) continue;
    for (int i = 0; i < size; ++i) {
      const auto [low, high] = pair_of(data, i);
      modes.add(i, {data.frame[i], 1, low, high, chromatic ? 1 : 0},
                chromatic ? std::pow(reference / data.wavel[i], 2) : 1);
    }
  }
  return modes.finish();
}

SparseModes offset_modes(const Parameters& widths, const Observations& data, const Indices& order) {
  ModeCollector modes(widths, data, "closure offsets");
  if (modes.begin("baseline")) {
    for (int i = 0; i < 3 * length(order); ++i) {
      const int sample = data.triangles[3 * order[i / 3] + i % 3];
      const auto [low, high] = pair_of(data, sample);
      modes.add(i / 3, {data.frame[sample], 0, low, high}, (i % 3 == 2) == (data.stations[2 * sample] == low) ? -1 : 1);
    }
  }
  if (modes.begin("triangle")) {
    for (int row = 0; row < length(order); ++row) {
      const int* legs = &data.triangles[3 * order[row]];
      modes.add(row,
                {data.frame[legs[0]], 1, data.stations[2 * legs[0]], data.stations[2 * legs[1]],
                 data.stations[2 * legs[1] + 1]},
                1);
    }
  }
  return modes.finish();
}

SparseModes whitened_modes(const SparseModes& modes, const ClosureStructure& closure) {
  if (modes.rows.empty()) return {};
  struct Block {
    int first_phase, first_row;
    Matrix whitening;
  };
  std::vector<Block> blocks;
  int phase = 0;
  int row = 0;
  for (const ClosurePattern& pattern : closure.patterns) {
    blocks.push_back({phase, row, pattern.whitening_transposed()});
    phase += length(pattern.members);
    row += pattern.rank() * pattern.groups;
  }
  SparseModes result;
  std::map<std::pair<int, int>, int> entries;
  Indices from;
  Indices to;
  std::vector<double> weights;
  for (int entry = 0; entry < length(modes.rows); ++entry) {
    const auto index =
        std::ranges::upper_bound(blocks, modes.rows[entry], {}, &Block::first_phase) - blocks.begin() - 1;
    const Block& block = blocks[index];
    const auto [triangle, group] = std::div(modes.rows[entry] - block.first_phase, closure.patterns[index].groups);
    for (int k = 0; k < block.whitening.cols(); ++k) {
      const std::pair cell(block.first_row + k * closure.patterns[index].groups + group, modes.modes[entry]);
      const auto [found, is_new] = entries.try_emplace(cell, length(entries));
      if (is_new) {
        result.rows.push_back(cell.first);
        result.modes.push_back(cell.second);
      }
      from.push_back(entry);
      to.push_back(found->second);
      weights.push_back(block.whitening(triangle, k));
    }
  }
  result.values = scatter_add(modes.values.graph().constant(weights) * gather(modes.values, std::move(from)),
                              std::move(to), length(entries));
  return result;
}

}  // namespace cobnut::interferometry
