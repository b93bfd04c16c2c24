// Compiled for speed.
#include "graph/scalar_run.hpp"

namespace cobnut {

void run_scalars(const Step& step) {
  for (const auto& [in, out, sign] : std::span(step.scalars, step.count))
    *out = *in[0] * *in[1] + sign * *in[2] * *in[3];
}

}  // namespace cobnut
