#pragma once

#include "variational/mixture.hpp"

namespace cobnut::variational {

/// Draws that have not been collected yet.
struct Draws {
  std::vector<double> values;  ///< One draw after another, each with its sites end to end.
  std::vector<int> guides;     ///< The guide that each came from.

  void add(Target& target, std::span<const double> position, int guide);
};

/// Draws from finished guides, and weighs the draws. Those where the density is not finite are rejected.
/// To resample, it weighs a larger pool and then makes that pool again from the same random numbers,
/// so that it never holds the draws.
class Drawing {
 public:
  /// At least `weighed` draws go into the quality.
  Drawing(Target& target, const Mixture& mixture, int count, int weighed, bool resamples, Random random);

  /// One draw; false once there are enough.
  bool step(Draws& out);

  [[nodiscard]] double progress() const;
  [[nodiscard]] const Quality& quality() const { return quality_; }
  [[nodiscard]] int weighed() const { return length(log_ratios_); }
  [[nodiscard]] int rejected() const { return rejected_; }

 private:
  bool weigh(Draws& out);

  Target& target_;
  const Mixture& mixture_;
  int count_;
  int least_weighed_, first_weighed_, most_weighed_;
  bool resamples_;
  Random first_random_, random_;
  Particles particles_;
  std::array<int, kParticles> guides_{};
  std::vector<double> log_ratios_;
  std::vector<int> copies_;
  int replayed_ = 0;
  int kept_ = 0;
  int rejected_ = 0;
  Quality quality_;
};

}  // namespace cobnut::variational
