#pragma once

#include "graph/graph.hpp"

namespace cobnut {

/// The sum of a log density's entries, rewritten to touch the data as little as possible. It is
/// distributed over additions, so that terms free of parameters fold to a number, and a sum of
/// squares that is linear in a few unknowns is replaced by its sufficient statistics.
Expr total(const Expr& log_density);

}  // namespace cobnut
