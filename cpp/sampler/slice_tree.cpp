#include "sampler/slice_tree.hpp"

namespace cobnut {
namespace {

struct SliceRules {
  double log_slice;
  bool forwards;

  [[nodiscard]] Weight weigh(const PhasePoint& leaf, double /*energy_error*/, double /*ratio*/) const {
    return {.scaled = log_slice <= -leaf.energy ? 1.0 : 0.0};
  }
  static bool prefers_second(double first, double second, double uniform, bool /*top*/) {
    return MultinomialRules::prefers_second(first, second, uniform, false);
  }
  bool turns(const Span& a, const Span& b, double* /*momentum_sum*/, int size) const {
    return forwards ? is_u_turn(*a.first, *b.last, size) : is_u_turn(*b.last, *a.first, size);
  }
};

}  // namespace

bool is_u_turn(const PhasePoint& minus, const PhasePoint& plus, int dimension) {
  double at_minus = 0;
  double at_plus = 0;
  for (int i = 0; i < dimension; ++i) {
    at_minus += (plus.position[i] - minus.position[i]) * minus.momentum[i];
    at_plus += (plus.position[i] - minus.position[i]) * plus.momentum[i];
  }
  return at_minus < 0 || at_plus < 0;
}

SliceTree build_slice_tree(PhaseSpace& space, Random& random, const PhasePoint& start, double log_slice, int depth,
                           double signed_step, double initial_energy) {
  using State = Tree<SliceRules>::State;
  const bool forwards = signed_step > 0;
  Tree<SliceRules> tree(space, random, {.log_slice = log_slice, .forwards = forwards});
  tree.reset(initial_energy);
  tree.begin(&start, depth, signed_step);
  State state = State::kGrowing;
  while (state == State::kGrowing) state = tree.grow();
  const Span& span = tree.subtree();
  return {.minus = forwards ? span.first : span.last,
          .plus = forwards ? span.last : span.first,
          .proposal = span.proposal,
          .valid = static_cast<int>(span.weight.scaled),
          .stop = state != State::kComplete,
          .acceptance_sum = tree.acceptance_sum(),
          .steps = tree.leaves()};
}

}  // namespace cobnut
