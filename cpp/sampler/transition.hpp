// One NUTS transition, a leapfrog step at a time. It knows nothing of warm-up.
#pragma once

#include <utility>

#include "sampler/tree.hpp"

namespace cobnut {

struct TransitionStats {
  int steps = 0;
  int depth = 0;
  bool diverging = false;
  bool saturated = false;  ///< Stopped by the depth limit, not by a U-turn.
  double energy = 0;
  double log_density = 0;
  double acceptance = 0;
  double step_size = 0;
};

template <TreeRules Rules = MultinomialRules>
class Transition {
 public:
  Transition(PhaseSpace& space, Random& random)
      : space_(space), random_(random), tree_(space, random), momentum_sum_(space.padded_dimension()) {}

  /// Takes over `start`, and frees every other point.
  void begin(PhasePoint* start, double step_size, int max_depth) {
    space_.release_all_but(start);
    space_.draw_momentum(*start, random_);
    whole_ = {
        .first = start, .last = start, .proposal = start, .momentum_sum = start->momentum, .weight = {.scaled = 1}};
    stats_ = {.step_size = step_size};
    max_depth_ = max_depth;
    forwards_ = true;
    needs_subtree_ = true;
    tree_.reset(start->energy);
  }

  /// One leapfrog step; false once the transition is over.
  bool step() {
    using State = Tree<Rules>::State;
    if (std::exchange(needs_subtree_, false)) {
      const bool forwards = (random_.next() >> 63) != 0;
      if (std::exchange(forwards_, forwards) != forwards) std::swap(whole_.first, whole_.last);
      tree_.begin(whole_.last, stats_.depth++, forwards ? stats_.step_size : -stats_.step_size);
    }
    const State state = tree_.grow();
    if (state == State::kGrowing) return true;
    // A subtree that turned or diverged is discarded whole.
    if (state == State::kComplete && !tree_.join(whole_, tree_.subtree(), momentum_sum_.data(), true)) {
      needs_subtree_ = stats_.depth < max_depth_;
      if (needs_subtree_) return true;
      stats_.saturated = true;
    }
    stats_.steps = tree_.leaves();
    stats_.diverging = state == State::kDiverged;
    stats_.energy = whole_.proposal->energy;
    stats_.log_density = whole_.proposal->log_density;
    stats_.acceptance = tree_.acceptance_sum() / tree_.leaves();
    return false;
  }

  [[nodiscard]] PhasePoint* proposal() const { return whole_.proposal; }
  [[nodiscard]] const TransitionStats& stats() const { return stats_; }
  /// The point that the last step reached, and which way in time it went.
  [[nodiscard]] const PhasePoint& tip() const { return tree_.tip(); }
  [[nodiscard]] bool forwards() const { return forwards_; }

 private:
  PhaseSpace& space_;
  Random& random_;
  Tree<Rules> tree_;
  std::vector<double> momentum_sum_;
  Span whole_;
  TransitionStats stats_;
  int max_depth_ = 0;
  bool forwards_ = true;
  bool needs_subtree_ = false;
};

}  // namespace cobnut
