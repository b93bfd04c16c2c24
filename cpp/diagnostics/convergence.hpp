// Rank-normalised split R-hat, effective sample sizes and Monte Carlo error, as defined by Vehtari,
// Gelman, Simpson, Carpenter & Bürkner (2021), "Rank-normalization, folding, and localization".
#pragma once

#include <span>
#include <vector>

#include "math/constants.hpp"

namespace cobnut {

/// What cannot be estimated, from too few draws or from a chain that never moved, is NaN.
struct Summary {
  double mean = kNaN, sd = kNaN, q5 = kNaN, q50 = kNaN, q95 = kNaN;
  double mcse = kNaN, ess_mean = kNaN, ess_bulk = kNaN, ess_tail = kNaN, rhat = kNaN;
};

/// Summarises one quantity after another, sharing tables and buffers among them.
class Summariser {
 public:
  Summariser(int chains, int draws_per_chain);

  /// `draws` are chain after chain. An angle with this `period` is unwrapped about its circular mean.
  Summary operator()(std::span<const double> draws, double period = 0);

  [[nodiscard]] bool suits(int chains, int draws_per_chain) const {
    return chains == chains_ && draws_per_chain == draws_;
  }

 private:
  struct Ranked {
    double value;
    int index;
  };

  void sort(std::span<const double> draws, double centre, double spread);
  /// Fills `series_` with the normal scores of values in ascending order.
  void normal_scores(std::span<const Ranked> sorted);
  /// Centres each half-chain of `series_`, and returns R-hat.
  double centre_series();
  double effective_size();
  double autocovariance(int lag);
  [[nodiscard]] double quantile(double probability) const;
  void diagnose(std::span<const double> draws, Summary& summary);

  int chains_, draws_, half_;
  std::vector<int> split_index_;  ///< Where each draw goes among the half-chains; −1 for a middle draw.
  std::vector<double> scores_;    ///< Of each rank and half rank.
  std::vector<double> series_, by_transform_;
  std::vector<Ranked> sorted_, folded_;
  std::vector<int> buckets_;
  double within_ = 0, pooled_ = 0;
};

/// The energy Bayesian fraction of missing information of one chain (Betancourt 2016).
double energy_bfmi(std::span<const double> energies);

}  // namespace cobnut
