// Bandwidth smearing of an extended source: the mean of its visibility across a top-hat channel.
#pragma once

#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

/// The mean of V(f (1 + t Δλ/2λ)) exp(i t drift) over −1 ≤ t ≤ 1, to `tolerance` of the flux, for a source
/// that lies within `radius` mas of its centre. `drift` is the phase that the offset of that centre
/// gains from the middle of a channel to its edge.
Complex smeared(const std::function<Complex(const SkyVector& frequency)>& visibility, double radius,
                const Sampling& sampling, const Expr& drift, double tolerance);

}  // namespace cobnut::interferometry
