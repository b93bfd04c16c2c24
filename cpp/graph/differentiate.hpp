// Differentiation, from graph to graph. `variables` may be any nodes; they are treated as independent.
#pragma once

#include "graph/graph.hpp"

namespace cobnut {

/// Reverse mode: cotangentᵀ ∂output/∂variable for each variable, in its shape.
Exprs pull_back(const Expr& output, const Expr& cotangent, const Exprs& variables);

/// The gradient of the sum of `output`.
Exprs gradient(const Expr& output, const Exprs& variables);

/// Forward mode: the change in `output` for the given changes in the variables.
Expr push_forward(const Expr& output, const Exprs& variables, const Exprs& changes);

}  // namespace cobnut
