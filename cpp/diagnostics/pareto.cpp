// Compiled for speed.
#include "diagnostics/pareto.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "math/constants.hpp"
#include "math/elementary.hpp"
#include "math/error.hpp"
#include "math/special.hpp"

namespace cobnut {
namespace {

struct GeneralisedPareto {
  double shape;
  double scale;
};

/// The empirical Bayes estimate of Zhang & Stephens (2009), from excesses in ascending order.
GeneralisedPareto fit_pareto(std::span<const double> excess) {
  const int n = length(excess);
  const int grid = 30 + static_cast<int>(std::sqrt(n));
  const double quartile = excess[(n + 2) / 4 - 1];
  std::vector<double> factors(n);
  const auto shape_for = [&](double b) {
    for (int i = 0; i < n; ++i) factors[i] = 1 - b * excess[i];
    return simd::sum_of_logs(factors.data(), n) / n;
  };
  std::vector<double> candidates;
  std::vector<double> profile;
  for (int j = 0; j < grid; ++j) {
    const double b = 1 / excess.back() + (1 - std::sqrt(grid / (j + 0.5))) / (3 * quartile);
    const double k = shape_for(b);
    candidates.push_back(b);
    profile.push_back(k == 0 ? -kInfinity : n * (std::log(-b / k) - k - 1));
  }
  const double total = special::log_sum_exp(profile);
  double b = 0;
  for (int j = 0; j < grid; ++j) b += candidates[j] * std::exp(profile[j] - total);
  const double k = shape_for(b);
  return {.shape = (n * k + 5) / (n + 10), .scale = -k / b};  // Ten pseudo-draws pull k towards ½.
}

}  // namespace

int pareto_tail_length(int draws, double efficiency) {
  return static_cast<int>(std::ceil(std::min(draws / 5.0, 3 * std::sqrt(draws / efficiency))));
}

double pareto_threshold(int draws) { return std::min(0.7, 1 - 1 / std::log10(draws)); }

double smooth_tail(std::span<double> log_weights) {
  constexpr int kLeastTail = 5;
  const double largest = log_weights.back();
  if (!std::isfinite(largest) || length(log_weights) <= kLeastTail) return kInfinity;
  if (largest - log_weights.front() < 1e-9) return -kInfinity;
  const double cutoff = std::max(log_weights.front(), largest + std::log(kSmallest));
  const std::span<double> tail(std::ranges::upper_bound(log_weights, cutoff), log_weights.end());
  if (length(tail) < kLeastTail) return kInfinity;

  const double base = std::exp(cutoff - largest);
  std::vector<double> excess;
  for (const double log_weight : tail) excess.push_back(std::exp(log_weight - largest) - base);
  const auto [shape, scale] = fit_pareto(excess);
  if (!std::isfinite(shape)) return kInfinity;
  for (int i = 0; i < length(tail); ++i) {
    const double log_survival = std::log1p(-(i + 0.5) / length(tail));
    const double quantile = -scale * log_survival * special::exprel(0, -shape * log_survival);
    tail[i] = largest + std::min(0.0, std::log(base + quantile));
  }
  return shape;
}

double smooth_weights(std::span<double> log_weights) {
  if (std::ranges::any_of(log_weights, [](double w) { return std::isnan(w); })) return kInfinity;
  const int kept = std::min(length(log_weights), pareto_tail_length(length(log_weights)) + 1);
  std::vector<int> order(log_weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + kept, std::greater{}, [&](int i) { return log_weights[i]; });
  std::vector<double> tail(kept);
  for (int i = 0; i < kept; ++i) tail[i] = log_weights[order[kept - 1 - i]];
  const double khat = smooth_tail(tail);
  for (int i = 0; i < kept; ++i) log_weights[order[kept - 1 - i]] = tail[i];
  const double total = special::log_sum_exp(log_weights);
  for (double& log_weight : log_weights) log_weight -= total;
  return khat;
}

double effective_count(std::span<const double> log_weights) {
  double squares = 0;
  for (const double log_weight : log_weights) squares += std::exp(2 * log_weight);
  return 1 / squares;
}

void LeaveOneOut::LogSum::add(double log_term) {
  if (log_term == -kInfinity) return;
  if (scaled == 0 || log_term > reference) {
    scaled = scaled == 0 ? 1 : scaled * std::exp(reference - log_term) + 1;
    reference = log_term;
  } else {
    scaled += std::exp(log_term - reference);
  }
}

double LeaveOneOut::LogSum::value() const { return reference + std::log(scaled); }

LeaveOneOut::LeaveOneOut(int observations, int draws, double efficiency)
    : draws_(draws), kept_(std::min(draws, pareto_tail_length(draws, efficiency) + 1)) {
  constexpr double kMostStored = 1 << 27;
  if (1.5 * kept_ * observations > kMostStored)
    refuse("leaving out each of ", observations, " observations with ", draws,
           " draws needs more than the limit of 1 GB; thin the run");
  observations_.assign(observations, {.floor = -kInfinity});
  for (Observation& observation : observations_) observation.tail.reserve(kept_ + kept_ / 2 + 1);
}

void LeaveOneOut::prune(Observation& observation) const {
  std::vector<double>& tail = observation.tail;
  std::ranges::nth_element(tail, tail.begin() + kept_ - 1, std::greater{});
  for (; length(tail) > kept_; tail.pop_back()) observation.body.add(tail.back());
  observation.floor = tail.back();
}

void LeaveOneOut::add_draw(std::span<const double> log_likelihoods) {
  for (int i = 0; i < length(observations_); ++i) {
    if (!std::isfinite(log_likelihoods[i]))
      refuse("the log likelihood of observation ", i, " is ", log_likelihoods[i],
             " at one of the draws; is the run from this model?");
    Observation& observation = observations_[i];
    const double log_weight = -log_likelihoods[i];
    observation.likelihood.add(log_likelihoods[i]);
    if (log_weight <= observation.floor) {
      observation.body.add(log_weight);
      continue;
    }
    observation.tail.push_back(log_weight);
    if (length(observation.tail) > kept_ + kept_ / 2) prune(observation);
  }
}

LeaveOneOut::Result LeaveOneOut::finish() {
  Result result;
  for (Observation& observation : observations_) {
    prune(observation);
    std::ranges::sort(observation.tail);
    std::vector<double> smoothed = observation.tail;
    result.khat.push_back(smooth_tail(smoothed));
    // An unsmoothed weight is the inverse of its likelihood, so their product is 1.
    LogSum weighted{.scaled = static_cast<double>(draws_ - kept_)};
    for (int i = 0; i < kept_; ++i) {
      weighted.add(smoothed[i] - observation.tail[i]);
      observation.body.add(smoothed[i]);
    }
    result.elpd.push_back(weighted.value() - observation.body.value());
    result.total += result.elpd.back();
    result.effective_parameters += observation.likelihood.value() - std::log(draws_) - result.elpd.back();
  }
  for (const double elpd : result.elpd) result.standard_error += std::pow(elpd - result.total / length(result.elpd), 2);
  result.standard_error = std::sqrt(result.standard_error);
  return result;
}

}  // namespace cobnut
