#include "variational/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "math/constants.hpp"

namespace cobnut::variational {
namespace {

constexpr int kFewestSteps = 20;
constexpr int kSearchWindow = 100;
constexpr int kLongestSearch = 10000;
constexpr double kSearchShare = 0.3;

}  // namespace

Schedule::Schedule(std::optional<int> steps, int settling_steps, bool may_linger, int dimension)
    : adapts_(!steps),
      may_linger_(may_linger),
      search_end_(steps ? static_cast<int>(kSearchShare * *steps) : 2 * kSearchWindow),
      settling_steps_(steps ? *steps - search_end_ : settling_steps),
      negligible_fall_(0.02 * std::sqrt(dimension)) {}

void Schedule::record(double loss, double misfit) {
  constexpr double kExactMisfit = 1e-4;
  constexpr double kLargeMisfit = 0.1;
  losses_.push_back(loss);
  if (!adapts_) return;
  misfits_ += std::isfinite(misfit) ? misfit : 1;
  if (steps() == kFewestSteps && misfits_ < kExactMisfit * kFewestSteps) search_end_ = settling_steps_ = 0;
  if (steps() == search_end_ - kSearchWindow) misfits_ = 0;
  if (steps() != search_end_) return;
  // The windows grow with the search, so that a slow fall still shows through the noise.
  const Fall fall = last_fall(std::max(kSearchWindow, steps() / 4));
  if (fall.size > fall.error + negligible_fall_ && steps() < kLongestSearch) {
    search_end_ += kSearchWindow;
    misfits_ = 0;
  } else {
    const double misfit_left = misfits_ / kSearchWindow;
    const double shorter = std::clamp(std::sqrt(misfit_left / kLargeMisfit), 0.25, 1.0);
    const double share = shorter * (may_linger_ ? std::clamp(misfit_left, 1.0, 5.0) : 1);
    settling_steps_ = std::max(static_cast<int>(std::round(share * settling_steps_ / 100)) * 100, search_end_ / 2);
  }
}

double Schedule::settled() const { return std::max(0, steps() - search_end_) / std::max(1.0, 1.0 * settling_steps_); }

// It ends above zero, since a rate of zero would make any run look level.
double Schedule::rate() const {
  constexpr double kFinal = 0.05;
  return kFinal + (1 - kFinal) * (1 + std::cos(kPi * settled())) / 2;
}

double Schedule::progress() const {
  if (done()) return 1;
  const double searched = std::min(steps(), search_end_);
  const double share = kSearchShare * searched / (adapts_ ? searched + kSearchWindow : std::max(1, search_end_));
  return share + (1 - share) * settled();
}

// One particle up a steep wall can outweigh all the others, so each window's worst tenth is cut level.
Schedule::Fall Schedule::last_fall(int window) const {
  Fall fall{};
  for (const int windows_back : {1, 2}) {
    const auto first = losses_.end() - windows_back * window;
    std::vector<double> losses(first, first + window);
    std::ranges::sort(losses);
    const auto worst = losses.end() - 1 - window / 10;
    std::fill(worst, losses.end(), *worst);
    double mean = 0;
    for (const double loss : losses) mean += loss / window;
    for (const double loss : losses) fall.error += std::pow((loss - mean) / window, 2);
    fall.size = mean - fall.size;
  }
  fall.error = std::sqrt(fall.error);
  return fall;
}

// Losses so noisy that they could hide a large fall show no plateau.
bool Schedule::converged() const {
  if (steps() < kFewestSteps) return false;
  const Fall fall = last_fall(steps() / 10);
  return fall.size <= 3 * fall.error + negligible_fall_ && 2 * fall.error <= std::max(1.0, 10 * negligible_fall_);
}

}  // namespace cobnut::variational
