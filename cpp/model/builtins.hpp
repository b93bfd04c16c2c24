// The operators and functions of the formula language.
#pragma once

#include "graph/graph.hpp"

namespace cobnut {

struct Builtin {
  std::string_view name;
  int least_arguments;
  int most_arguments;
  bool elementwise;
  Expr (*build)(const Exprs& arguments);
};

/// Refuses an unknown name, suggesting a near one.
const Builtin& find_builtin(const std::string& name);

/// The entries of an array of whole numbers that depends on data alone.
Indices whole_numbers(const Expr& x, std::string_view role);
int whole_number(const Expr& x, std::string_view role);

/// Arrays of one shape, or scalars, along a new first axis.
Expr stack(Graph& graph, const Exprs& items);

/// Refuses a constant matrix that is not symmetric and positive definite.
Expr checked_cholesky(const Expr& matrix);

}  // namespace cobnut
