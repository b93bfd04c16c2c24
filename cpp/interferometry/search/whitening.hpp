// Turns residuals into independent rows, in blocks that each have one unknown variance.
//
// Closure phases are whitened within their groups. Each baseline's spectrum is then split by a Haar
// transform into its mean, its slope, and ever finer detail. Errors that neighbouring channels share
// show as extra variance in the coarse levels, so a variance for each level describes any such
// correlation, from a common gain to an oversampled spectrograph. Exposures that follow closely share
// a calibration, so each coefficient is split once more, into what they share and their differences.
#pragma once

#include "interferometry/data/closure.hpp"

namespace cobnut::interferometry {

/// The blocks of V² (or of linear modes) are the levels that exposures share, from the mean down, and
/// then the levels of their differences. Those of the phases follow.
inline constexpr int kLevels = 8;
inline constexpr int kFirstPhaseBlock = 2 * kLevels;
inline constexpr int kBlocks = 2 * kFirstPhaseBlock;
using PerBlock = std::array<double, kBlocks>;

struct Whitening {
  /// Replaces two rows by their weighted sum and their difference.
  struct Rotation {
    int sum, difference;
    double cosine, sine;
  };

  /// Rows are the V² or modes, and then pattern by pattern, group by group, the whitened phases.
  ClosureStructure closure;
  std::vector<Matrix> matrices;  ///< Each pattern's, transposed.
  std::vector<Rotation> rotations;
  Indices block_of;
  PerBlock sizes{};

  explicit Whitening(const Observations& data);
  [[nodiscard]] int rows() const { return length(block_of); }

 private:
  int split(std::span<const int> rows, int level, int step);
};

}  // namespace cobnut::interferometry
