#pragma once

#include "optimize/optimizer.hpp"

namespace cobnut {

/// As `levenberg_marquardt`, but a large model's steps are measured against its prior however many
/// rows it has. That suits a field, whose data inform few combinations of all its coordinates.
std::unique_ptr<Optimizer> levenberg_marquardt_by_prior(Target& target, const Vector& start, const FitOptions& options);

}  // namespace cobnut
