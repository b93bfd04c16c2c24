#pragma once

#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

/// A unit-sum picture of a source with fixed numbers, laid out as a `PixelImage` is. A point is drawn
/// as a Gaussian whose σ is one pixel, and `Resolved` light is left out.
std::vector<double> render(const Builder& builder, const Value& source, const Sampling& sampling, int side,
                           double pixel_scale);

}  // namespace cobnut::interferometry
