#pragma once

#include "model/builder.hpp"

namespace cobnut::interferometry {

/// The statement kind "draft": a scene whose closure phases have a smooth stand-in for their
/// likelihood, from which to find the way to a fit.
void add_draft(Builder& builder, const Value& statement);

}  // namespace cobnut::interferometry
