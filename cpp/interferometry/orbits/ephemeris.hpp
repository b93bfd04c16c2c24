#pragma once

#include "model/value.hpp"

namespace cobnut::interferometry {

/// From `{ orbit, mjd }` with fixed numbers, the `phase` at each time. An orbit with a size adds `dra`, `ddec`,
/// `sep` and `pa`, and the scales that `Orbit::velocity_at` takes add `rv1` and `rv2`.
Value ephemeris(const Value& arguments);

}  // namespace cobnut::interferometry
