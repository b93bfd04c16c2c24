#pragma once

#include "model/scope.hpp"

namespace cobnut {

/// The vector that starts with the scalars `first` and continues by the formula `step`.
Expr lower_recurrence(const Scope& scope, const std::string& name, int size, Exprs first, const Formula& step);

}  // namespace cobnut
