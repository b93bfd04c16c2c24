// Compiled for speed.
#include "sampler/trace.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut {

Trace::Trace(Sites sites, const std::optional<std::vector<std::string>>& keep) : sites_(std::move(sites)) {
  for (const Site& site : sites_) {
    is_kept_.push_back(!keep || std::ranges::find(*keep, site.name) != keep->end());
    (is_kept_.back() ? kept_ : others_).push_back(site);
  }
  for (const std::string& name : keep.value_or(std::vector<std::string>{})) find_site(sites_, name, "keep");
  for (const Site& site : others_) moments_.periods.insert(moments_.periods.end(), count(site.shape), site.period);
  moments_.mean.resize(total_size(others_));
  moments_.squares.resize(moments_.mean.size());
}

void Trace::add(std::span<const double> values) {
  if (others_.empty()) {
    draws_.insert(draws_.end(), values.begin(), values.end());
    return;
  }
  const double share = 1 / ++moments_.count;
  int at = 0;
  for (int s = 0; s < length(sites_); ++s) {
    const auto entries = values.first(count(sites_[s].shape));
    values = values.subspan(entries.size());
    if (is_kept_[s]) {
      draws_.insert(draws_.end(), entries.begin(), entries.end());
      continue;
    }
    for (const double value : entries) {
      const double offset = moments_.offset(at, value);
      moments_.mean[at] += offset * share;
      moments_.squares[at] += offset * offset * (1 - share);
      ++at;
    }
  }
}

double Trace::Moments::offset(int entry, double value) const {
  return periods[entry] > 0 && count > 1 ? std::remainder(value - mean[entry], periods[entry]) : value - mean[entry];
}

std::vector<double> Trace::Moments::deviations() const {
  std::vector<double> result = squares;
  for (double& value : result) value = std::sqrt(value / (count - 1));
  return result;
}

void Trace::Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const double share = other.count / (count + other.count);
  for (int i = 0; i < length(mean); ++i) {
    const double offset = this->offset(i, other.mean[i]);
    mean[i] += offset * share;
    squares[i] += other.squares[i] + offset * offset * count * share;
  }
  count += other.count;
}

}  // namespace cobnut
