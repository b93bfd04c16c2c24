// The tree in the slice form of Hoffman & Gelman (2014), Algorithm 6, from which users can assemble
// a sampler of their own. Such a sampler is valid only if it applies the same U-turn test at the top
// as the subtrees do inside, so these use the paper's test on the two ends.
#pragma once

#include "sampler/tree.hpp"

namespace cobnut {

/// (θ⁺ − θ⁻)·p⁻ < 0 or (θ⁺ − θ⁻)·p⁺ < 0.
bool is_u_turn(const PhasePoint& minus, const PhasePoint& plus, int dimension);

struct SliceTree {
  const PhasePoint* minus = nullptr;
  const PhasePoint* plus = nullptr;
  const PhasePoint* proposal = nullptr;
  int valid = 0;
  bool stop = false;
  double acceptance_sum = 0;
  int steps = 0;
};

/// A state is in the slice if `log_slice` ≤ −H.
SliceTree build_slice_tree(PhaseSpace& space, Random& random, const PhasePoint& start, double log_slice, int depth,
                           double signed_step, double initial_energy);

}  // namespace cobnut
