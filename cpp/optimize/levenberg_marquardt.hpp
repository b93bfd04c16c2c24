#pragma once

#include "optimize/optimizer.hpp"

namespace cobnut {

/// As `levenberg_marquardt`, for a quick and rough fit of a field, whose data inform few combinations of
/// its coordinates: steps are measured against the prior however many rows there are, and solved loosely.
std::unique_ptr<Optimizer> rough_field_search(Target& target, const Vector& start, const FitOptions& options);

}  // namespace cobnut
