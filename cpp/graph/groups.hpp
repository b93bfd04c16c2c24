#pragma once

#include "graph/graph.hpp"

namespace cobnut {

/// The same value, with entrywise work on `a[group]` and `b[group]` done once for each group and then spread over
/// the rows. Data that are constant within groups take part too.
Expr by_groups(const Expr& root);

}  // namespace cobnut
