// Compiled for speed.
#include "diagnostics/convergence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "math/error.hpp"
#include "math/matrix.hpp"
#include "math/special.hpp"

namespace cobnut {
namespace {

constexpr int kLeastDraws = 4;

double normal_score(double rank, int size) { return special::normal_quantile((rank - 0.375) / (size + 0.25)); }

/// The mean, and the sum of squares about it.
std::pair<double, double> moments(std::span<const double> x) {
  const double mean = matrix::sum(x.data(), length(x)) / length(x);
  double squares = 0;
  for (const double value : x) squares += (value - mean) * (value - mean);
  return {mean, squares};
}

std::vector<double> unwrapped(std::span<const double> angles, double period) {
  double x = 0;
  double y = 0;
  for (const double angle : angles) {
    x += std::cos(2 * kPi * angle / period);
    y += std::sin(2 * kPi * angle / period);
  }
  double centre = std::atan2(y, x) * period / (2 * kPi);
  if (centre < 0 && *std::ranges::min_element(angles) >= 0) centre += period;
  std::vector<double> result;
  for (const double angle : angles) result.push_back(centre + std::remainder(angle - centre, period));
  return result;
}

}  // namespace

Summariser::Summariser(int chains, int draws_per_chain)
    : chains_(chains), draws_(draws_per_chain), half_(draws_per_chain / 2), series_(2 * chains * half_) {
  for (int chain = 0; chain < chains; ++chain) {
    for (int i = 0; i < draws_; ++i) {
      const int within_chain = i < half_ ? i : i - draws_ % 2;
      split_index_.push_back(i == half_ && draws_ % 2 == 1 ? -1 : 2 * chain * half_ + within_chain);
    }
  }
  const int size = length(series_);
  scores_.resize(2 * size + 1);
  for (int twice = 1; twice < size; ++twice) {
    scores_[twice] = normal_score((twice + 1) / 2.0, size);
    scores_[2 * size - twice] = -scores_[twice];
  }
}

// Draws are spread smoothly, so dealing them into buckets leaves little to sort.
void Summariser::sort(std::span<const double> draws, double centre, double spread) {
  const int n = length(draws);
  const double scale = spread > 0 && std::isfinite(n / spread) ? n / (6 * spread) : 0;
  const auto bucket_of = [&](double x) {
    return static_cast<int>(std::clamp((x - centre) * scale + n / 2.0, 0.0, n - 1.0));
  };
  buckets_.assign(n + 1, 0);
  for (const double x : draws) ++buckets_[bucket_of(x) + 1];
  std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  sorted_.resize(n);
  for (int i = 0; i < n; ++i) sorted_[buckets_[bucket_of(draws[i])]++] = {.value = draws[i], .index = split_index_[i]};
  constexpr int kFewEnoughToInsert = 12;
  for (int bucket = 0, start = 0; bucket < n; start = buckets_[bucket++]) {
    if (buckets_[bucket] - start > kFewEnoughToInsert)
      std::ranges::sort(sorted_.begin() + start, sorted_.begin() + buckets_[bucket], {}, &Ranked::value);
  }
  Ranked* const first = sorted_.data();
  for (Ranked* next = first + 1; next < first + n; ++next) {
    const Ranked moved = *next;
    Ranked* place = next;
    for (; place > first && place[-1].value > moved.value; --place) *place = place[-1];
    *place = moved;
  }
}

void Summariser::normal_scores(std::span<const Ranked> sorted) {
  for (int start = 0, end = 0; start < length(sorted); start = end) {
    while (end < length(sorted) && sorted[end].value == sorted[start].value) ++end;
    // Ties share their mean rank.
    for (int i = start; i < end; ++i) series_[sorted[i].index] = scores_[start + end];
  }
}

double Summariser::centre_series() {
  std::vector<double> means;
  for (double* half = series_.data(); half != series_.data() + series_.size(); half += half_) {
    const double mean = matrix::sum(half, half_) / half_;
    for (int i = 0; i < half_; ++i) half[i] -= mean;
    means.push_back(mean);
  }
  by_transform_.clear();
  within_ = autocovariance(0) * half_ / (half_ - 1);
  pooled_ = within_ * (half_ - 1) / half_ + moments(means).second / (2 * chains_ - 1);
  return std::sqrt(pooled_ / within_);
}

// A chain that mixes needs few lags, and each is a dot product. One that does not gets them by FFT.
double Summariser::autocovariance(int lag) {
  constexpr int kDirectLags = 256;
  if (lag < kDirectLags) {
    double total = 0;
    for (int start = 0; start < length(series_); start += half_)
      total += matrix::dot(&series_[start], &series_[start + lag], half_ - lag);
    return total / length(series_);
  }
  if (by_transform_.empty()) {
    Eigen::FFT<double> fft;
    std::vector<double> padded(std::bit_ceil(2U * half_));
    std::vector<std::complex<double>> spectrum;
    std::vector<std::complex<double>> power(padded.size());
    for (int start = 0; start < length(series_); start += half_) {
      std::copy_n(&series_[start], half_, padded.begin());
      fft.fwd(spectrum, padded);
      for (int k = 0; k < length(power); ++k) power[k] += std::norm(spectrum[k]);
    }
    fft.inv(by_transform_, power);
  }
  return by_transform_[lag] / length(series_);
}

// Geyer's initial monotone sequence: pairs of autocorrelations are summed while they are positive.
double Summariser::effective_size() {
  if (!(pooled_ > 0)) return kNaN;
  const auto correlation = [&](int lag) { return 1 - (within_ - autocovariance(lag)) / pooled_; };
  double even = 1;
  double pair = 1 + correlation(1);
  double smallest = pair;
  double total = 0;
  for (int lag = 2; lag < half_ - 2 && pair > 0; lag += 2) {
    smallest = std::min(smallest, pair);
    total += smallest;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  const double size = length(series_);
  return size / std::max(2 * total - 1 + (even > 0 || pair >= 0 ? even : 0), 1 / std::log10(size));
}

double Summariser::quantile(double probability) const {
  const double place = probability * (length(sorted_) - 1);
  const int below = static_cast<int>(place);
  return std::lerp(sorted_[below].value, sorted_[std::min(below + 1, length(sorted_) - 1)].value, place - below);
}

void Summariser::diagnose(std::span<const double> draws, Summary& summary) {
  const auto size_of = [&](auto function) {
    for (int i = 0; i < length(draws); ++i) {
      if (split_index_[i] >= 0) series_[split_index_[i]] = function(draws[i]);
    }
    centre_series();
    return effective_size();
  };
  summary.ess_mean = size_of([&](double x) { return (x - summary.mean) / summary.sd; });
  summary.mcse = summary.sd / std::sqrt(summary.ess_mean);
  const auto tail = [&](double q) { return size_of([q](double x) { return x <= q ? 1.0 : 0.0; }); };
  summary.ess_tail = std::fmin(tail(summary.q5), tail(summary.q95));

  std::erase_if(sorted_, [](const Ranked& draw) { return draw.index < 0; });
  normal_scores(sorted_);
  summary.rhat = centre_series();
  summary.ess_bulk = effective_size();

  // Distances from the median, in order, by merging the two sides.
  const auto middle = sorted_.begin() + length(sorted_) / 2;
  const double median = (middle[-1].value + middle[0].value) / 2;
  for (Ranked& draw : sorted_) draw.value = std::abs(draw.value - median);
  folded_.resize(sorted_.size());
  std::merge(std::reverse_iterator(middle), sorted_.rend(), middle, sorted_.end(), folded_.begin(),
             [](const Ranked& a, const Ranked& b) { return a.value < b.value; });
  normal_scores(folded_);
  summary.rhat = std::fmax(summary.rhat, centre_series());
}

Summary Summariser::operator()(std::span<const double> draws, double period) {
  if (draws.empty()) return {};
  if (period > 0) return (*this)(unwrapped(draws, period));
  const auto [mean, squares] = moments(draws);
  if (!std::isfinite(mean)) return {.mean = mean};
  Summary summary{.mean = mean, .sd = std::sqrt(squares / (length(draws) - 1))};
  sort(draws, mean, summary.sd);
  summary.q5 = quantile(0.05);
  summary.q50 = quantile(0.5);
  summary.q95 = quantile(0.95);
  if (sorted_.front().value == sorted_.back().value)
    return {.mean = draws[0], .sd = 0, .q5 = draws[0], .q50 = draws[0], .q95 = draws[0]};
  if (draws_ < kLeastDraws) return summary;
  diagnose(draws, summary);

  // A frozen chain would otherwise pass for a perfectly efficient one. A quantity with few distinct
  // values, such as an indicator, may stay put by chance; then the chains' disagreement decides.
  int frozen = 0;
  for (auto chain = draws.begin(); chain != draws.end(); chain += draws_)
    frozen += std::count(chain, chain + draws_, *chain) == draws_ ? 1 : 0;
  if (frozen == chains_ || (frozen > 0 && summary.rhat > 1.05))
    summary.mcse = summary.ess_mean = summary.ess_bulk = summary.ess_tail = kNaN;
  return summary;
}

double energy_bfmi(std::span<const double> energies) {
  if (length(energies) < kLeastDraws) return kNaN;
  double jumps = 0;
  for (int i = 1; i < length(energies); ++i) jumps += (energies[i] - energies[i - 1]) * (energies[i] - energies[i - 1]);
  return jumps / moments(energies).second;
}

}  // namespace cobnut
