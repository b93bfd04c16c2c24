#pragma once

#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

/// exp(iΔ) for Δ = arg V_ab + arg V_bc − arg V_ac − phase, one for each three `legs`. It comes from
/// the normalised triple product, with no arctangent, and is differentiated through Δ alone.
Complex closure_phasor(const Complex& visibility, const Indices& legs, const std::vector<double>& phases);

}  // namespace cobnut::interferometry
