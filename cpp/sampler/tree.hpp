// The doubling tree of NUTS, built without recursion so that it can pause after any leapfrog step.
// Finished subtrees wait on a stack and are joined as the digits of a binary counter carry.
// Rules decide how a leaf is weighted, which side a proposal comes from, and what a U-turn is.
#pragma once

#include <cmath>
#include <concepts>

#include "sampler/phase_space.hpp"

namespace cobnut {

/// The energy error at which a trajectory has diverged.
inline constexpr double kDivergence = 1000;
inline constexpr int kDeepestTree = 30;

/// scaled × exp(log_unit). The unit is 1 unless that would overflow, so adding needs no logarithm.
struct Weight {
  double scaled = 0;
  double log_unit = 0;
};

/// A stretch of trajectory, with its ends in the order in which they were reached.
struct Span {
  PhasePoint* first = nullptr;
  PhasePoint* last = nullptr;
  PhasePoint* proposal = nullptr;
  const double* momentum_sum = nullptr;
  Weight weight;
};

template <class Rules>
concept TreeRules = requires(const Rules rules, const PhasePoint& leaf, const Span& span, double x, double* sum) {
  /// From the leaf, its energy error and exp(−error).
  { rules.weigh(leaf, x, x) } -> std::same_as<Weight>;
  /// From the two weights, a uniform draw and whether this is the top level.
  { rules.prefers_second(x, x, x, true) } -> std::same_as<bool>;
  /// Also writes the joined span's momentum sum, if the rules use one.
  { rules.turns(span, span, sum, 0) } -> std::same_as<bool>;
};

/// Multinomial sampling with the generalised U-turn test (Betancourt 2017, appendix A).
struct MultinomialRules {
  static Weight weigh(const PhasePoint& /*leaf*/, double energy_error, double ratio) {
    return energy_error > -300 ? Weight{.scaled = ratio} : Weight{.scaled = 1, .log_unit = -energy_error};
  }
  /// In proportion within a subtree; at the top, in favour of the new half.
  static bool prefers_second(double first, double second, double uniform, bool top) {
    return uniform * (top ? first : first + second) < second;
  }
  /// Tests the whole span, and each half extended by one point across the join.
  static bool turns(const Span& a, const Span& b, double* momentum_sum, int size);
};

template <TreeRules Rules>
class Tree {
 public:
  enum class State : std::uint8_t { kGrowing, kComplete, kTurned, kDiverged };

  Tree(PhaseSpace& space, Random& random, Rules rules = {}) : space_(space), random_(random), rules_(rules) {}

  /// Starts a trajectory, whose energy errors are measured from `initial_energy`.
  void reset(double initial_energy) {
    initial_energy_ = initial_energy;
    leaves_ = 0;
    acceptance_sum_ = 0;
  }

  /// Starts a subtree of 2^depth steps beyond `edge`.
  void begin(const PhasePoint* edge, int depth, double signed_step) {
    tip_ = edge;
    step_size_ = signed_step;
    grown_ = 0;
    size_ = 1 << depth;
    height_ = 0;
    while (length(sums_) <= depth) sums_.emplace_back(space_.padded_dimension());
  }

  /// One leapfrog step.
  State grow() {
    PhasePoint* leaf = space_.leapfrog(*tip_, step_size_);
    tip_ = leaf;
    ++leaves_;
    const double error = leaf->energy - initial_energy_;
    const bool diverged = !(error <= kDivergence) || std::isinf(error);
    const double ratio = diverged ? 0 : std::exp(-error);
    acceptance_sum_ += std::min(1.0, ratio);
    stack_[height_++] = {.first = leaf,
                         .last = leaf,
                         .proposal = leaf,
                         .momentum_sum = leaf->momentum,
                         .weight = diverged ? Weight{} : rules_.weigh(*leaf, error, ratio)};
    if (diverged) return State::kDiverged;
    for (int carries = grown_++; (carries & 1) != 0; carries >>= 1) {
      if (join_top()) return State::kTurned;
    }
    return grown_ == size_ ? State::kComplete : State::kGrowing;
  }

  /// All that has been grown since `begin`, even if it stopped early.
  const Span& subtree() {
    while (height_ > 1) join_top();
    return stack_[0];
  }

  /// Extends `a` by `b`, whose first point follows a's last, and says whether the whole has turned.
  bool join(Span& a, const Span& b, double* momentum_sum, bool top) {
    const bool turned = rules_.turns(a, b, momentum_sum, space_.padded_dimension());
    Weight second = b.weight;
    if (a.weight.log_unit != second.log_unit) [[unlikely]] {
      const double unit = std::max(a.weight.log_unit, second.log_unit);
      for (Weight* weight : {&a.weight, &second})
        *weight = {.scaled = weight->scaled * std::exp(weight->log_unit - unit), .log_unit = unit};
    }
    const bool take_second = rules_.prefers_second(a.weight.scaled, second.scaled, random_.uniform(), top);
    PhasePoint* winner = take_second ? b.proposal : a.proposal;
    PhasePoint* loser = take_second ? a.proposal : b.proposal;
    const auto is_kept = [&](const PhasePoint* point) {
      return point == a.first || point == b.last || point == winner;
    };
    if (!is_kept(a.last)) space_.release(a.last);
    if (!is_kept(b.first)) space_.release(b.first);
    if (!is_kept(loser) && loser != a.last && loser != b.first) space_.release(loser);
    a.last = b.last;
    a.proposal = winner;
    a.momentum_sum = momentum_sum;
    a.weight.scaled += second.scaled;
    return turned;
  }

  [[nodiscard]] const PhasePoint& tip() const { return *tip_; }
  [[nodiscard]] int leaves() const { return leaves_; }
  [[nodiscard]] double acceptance_sum() const { return acceptance_sum_; }

 private:
  bool join_top() {
    --height_;
    return join(stack_[height_ - 1], stack_[height_], sums_[height_ - 1].data(), false);
  }

  PhaseSpace& space_;
  Random& random_;
  Rules rules_;
  std::array<Span, kDeepestTree + 2> stack_;
  std::vector<std::vector<double>> sums_;  ///< One for each place on the stack.
  const PhasePoint* tip_ = nullptr;
  double step_size_ = 0;
  double initial_energy_ = 0;
  double acceptance_sum_ = 0;
  int height_ = 0;
  int grown_ = 0;
  int size_ = 0;
  int leaves_ = 0;
};

}  // namespace cobnut
