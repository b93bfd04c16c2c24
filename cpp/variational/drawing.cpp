#include "variational/drawing.hpp"

#include <algorithm>
#include <cmath>

#include "diagnostics/pareto.hpp"

namespace cobnut::variational {

void Draws::add(Target& target, std::span<const double> position, int guide) {
  const auto sites = target.constrain(position);
  values.insert(values.end(), sites.begin(), sites.end());
  guides.push_back(guide);
}

Drawing::Drawing(Target& target, const Mixture& mixture, int count, int weighed, bool resamples, Random random)
    : target_(target),
      mixture_(mixture),
      count_(count),
      least_weighed_(std::max(weighed, resamples ? 5 * count : count)),
      first_weighed_(least_weighed_),
      most_weighed_(12 * weighed),
      resamples_(resamples),
      first_random_(random),
      random_(random),
      particles_(target.dimension()) {}

double Drawing::progress() const {
  return 0.8 * std::min(weighed(), first_weighed_) / first_weighed_ + 0.2 * kept_ / count_;
}

bool Drawing::step(Draws& out) {
  if (particles_.all_evaluated()) guides_ = mixture_.draw(particles_, random_);
  if (copies_.empty()) return weigh(out);
  if (const int p = particles_.evaluated; copies_[replayed_]-- > 0) {
    out.add(target_, particles_.position(p), guides_[p]);
    return ++kept_ < count_;
  }
  ++replayed_;
  ++particles_.evaluated;
  return true;
}

bool Drawing::weigh(Draws& out) {
  constexpr int kEnoughToTell = 200;
  constexpr double kMostRejected = 0.95;
  const int p = particles_.evaluated;
  log_ratios_.push_back(particles_.evaluate_next(target_));
  if (!std::isfinite(log_ratios_.back())) {
    ++rejected_;
    if (rejected_ >= kEnoughToTell && rejected_ > kMostRejected * weighed()) {
      refuse("the log density or its gradient is not finite at ", rejected_, " of the guide's ", weighed(),
             " draws. If a variable has bounds, declare them or transform it; otherwise lower learningRate");
    }
  } else if (!resamples_ && kept_ < count_) {
    out.add(target_, particles_.position(p), guides_[p]);
    ++kept_;
  }
  if (weighed() < least_weighed_ || weighed() - rejected_ < count_) return true;
  std::vector<double> log_weights = log_ratios_;
  quality_ = assess(log_weights);
  // If the weights are nearly equal, the largest of a few thousand are not yet a tail, and k̂ is often
  // high by mistake. More draws settle it.
  if (quality_.is_nearly_even() && quality_.khat > pareto_threshold(weighed()) && weighed() < most_weighed_) {
    least_weighed_ = most_weighed_;
    return true;
  }
  if (!resamples_) return false;
  copies_ = resample(log_weights, count_, random_);
  random_ = first_random_;
  particles_.evaluated = particles_.count;
  return true;
}

}  // namespace cobnut::variational
