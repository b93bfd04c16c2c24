#pragma once

#include <array>
#include <vector>

#include "math/constants.hpp"
#include "model/value.hpp"

namespace cobnut::interferometry {

/// One milliarcsecond in radians.
inline constexpr double kMas = kPi / 648e6;
inline constexpr int kMostSamples = 20'000'000;

/// Squared visibilities and closure phases. A sample is one (u, v, λ), in metres. Those with a V²
/// come first; the rest are there only as legs of closure triangles.
struct Observations {
  std::vector<double> u, v, wavel;
  std::vector<double> vis, d_vis;
  std::vector<double> phi, d_phi;  ///< Radians.
  Indices triangles;               ///< Samples ab, bc and ac of each closure phase.
  // For each sample, or empty.
  std::vector<double> bandwidth, mjd;
  Indices frame;     ///< One exposure of one instrument.
  Indices channel;   ///< Tells apart channels of a frame that have the same wavelength.
  Indices stations;  ///< Two for each sample; the baseline runs from the first to the second.

  /// Or else linear modes: `operator_` (row-major) acts on ln|V| of every sample, then on arg V.
  std::vector<double> operator_, values, errors;

  [[nodiscard]] int samples() const { return length(u); }
  [[nodiscard]] bool has_modes() const { return !values.empty(); }

  /// Refuses arrays that do not fit together, and drops observables that cannot be used.
  static Observations from(const Value& arrays);
  [[nodiscard]] Value to_value() const;

  /// The observables for which `keep_vis` and `keep_phi` hold, with just the samples that they need.
  [[nodiscard]] Observations subset(const std::vector<bool>& keep_vis, const std::vector<bool>& keep_phi) const;
};

/// Whether a value and its error can be fitted.
bool is_usable(double value, double error);

/// Splits where consecutive times are more than `gap` days apart.
std::vector<Observations> split_by_epoch(const Observations& data, double gap);

}  // namespace cobnut::interferometry
