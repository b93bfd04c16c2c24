// Calibration errors that all channels of an exposure share, as modes over the data.
#pragma once

#include "interferometry/data/closure.hpp"
#include "interferometry/likelihood/marginalise.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

/// Gains in ln|V|, over the V² samples, from the widths `telescope`, `baseline` and `chromatic`.
/// Within a frame the modes are the stations in order, then each pair's baseline and chromatic mode.
SparseModes gain_modes(const Parameters& widths, const Observations& data);

/// Phase offsets from the widths `baseline` and `triangle`, over the closure phases in `order`.
SparseModes offset_modes(const Parameters& widths, const Observations& data, const Indices& order);

/// Modes over closure phases, mapped as the data are to each group's independent rows.
SparseModes whitened_modes(const SparseModes& modes, const ClosureStructure& closure);

}  // namespace cobnut::interferometry
