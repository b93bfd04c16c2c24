// The call that the sampler makes at every step.
// Compiled for speed.
#include "model/model.hpp"

namespace cobnut {

double ProgramDensity::log_density(const double* position, double* gradient) {
  // Plain loops: at a model's usual size, a call to memcpy costs more than the copy.
  double* input = program_.input().data();
  const double* output = program_.output(1).data();
  for (int i = 0; i < dimension_; ++i) input[i] = position[i];
  program_.run();
  for (int i = 0; i < dimension_; ++i) gradient[i] = output[i];
  return program_.output(0)[0];
}

}  // namespace cobnut
