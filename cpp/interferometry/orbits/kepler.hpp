#pragma once

#include "graph/graph.hpp"
#include "math/elementary.hpp"

namespace cobnut::interferometry {

/// The E with E − e sin E = M, for 0 ≤ e < 1; NaN for any other e.
simd::Batch solve_kepler(simd::Batch mean_anomaly, simd::Batch eccentricity);

/// The same in the graph, differentiated implicitly.
Expr eccentric_anomaly(const Expr& mean_anomaly, const Expr& eccentricity);

}  // namespace cobnut::interferometry
