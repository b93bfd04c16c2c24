// Arithmetic on single numbers. Calling a kernel costs several times more than one multiplication, so each sum,
// difference or product is put in one form, and a whole run of them goes through one loop with no branches.
#pragma once

#include <array>

#include "graph/graph.hpp"

namespace cobnut {

/// out = in[0] in[1] + sign in[2] in[3].
struct ScalarStep {
  std::array<const double*, 4> in{};
  double* out = nullptr;
  double sign = 1;
};

/// The kernel for `step.count` of them, from `step.scalars` on.
void run_scalars(const Step& step);

}  // namespace cobnut
