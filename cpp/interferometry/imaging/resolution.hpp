// The angular scales that a uv coverage can see, in mas.
#pragma once

#include "interferometry/data/observations.hpp"

namespace cobnut::interferometry {

struct Resolution {
  /// The Gaussian that has the curvature of the dirty beam at its peak: FWHMs, and degrees.
  double major = 0;
  double minor = 0;
  double position_angle = 0;
  /// λ/2B for the longest baseline, and λ/B for the shortest.
  double nyquist = 0;
  double widest = 0;
};

/// Samples that linear modes hardly use do not count.
Resolution resolution_of(const std::vector<Observations>& datasets);

}  // namespace cobnut::interferometry
