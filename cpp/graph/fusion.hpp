// Kernels that do the work of several nodes. Two-lane arithmetic is limited by loads and stores, so
// each intermediate array that is never written saves about a third of the time.
#pragma once

#include <string_view>

#include "graph/graph.hpp"

namespace cobnut {

/// Whether a primitive is one of those that fuse: add, subtract and multiply.
bool is_fusible(std::string_view name);

/// outer(inner(a, b), c), or outer(c, inner(a, b)) if `inner_is_second`; the operands are a, b, c.
Kernel nested_kernel(std::string_view outer, std::string_view inner, bool inner_is_second, unsigned scalars);

/// a b ± c d.
Kernel two_products_kernel(std::string_view outer, unsigned scalars);

/// The sine to `out` and the cosine to `second_out`.
Kernel sincos_kernel(bool scalar);

}  // namespace cobnut
