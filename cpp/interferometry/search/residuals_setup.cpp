#include <algorithm>
#include <cmath>

#include "interferometry/search/residuals.hpp"

namespace cobnut::interferometry {

Residuals::Residuals(Observations data, bool smearing)
    : data_(std::move(data)), whitening_(data_), is_smeared_(smearing && !data_.bandwidth.empty()) {
  for (int i = 0; i < data_.samples(); ++i) {
    east_.push_back(-2 * kPi * kMas * data_.u[i] / data_.wavel[i]);
    north_.push_back(-2 * kPi * kMas * data_.v[i] / data_.wavel[i]);
    half_widths_.push_back(is_smeared_ ? data_.bandwidth[i] / data_.wavel[i] / 2 : 0);
  }
  for (auto* padded : {&east_, &north_, &half_widths_}) padded->resize(data_.samples() + kTrials);
  for (const double phase : data_.phi) {
    cosines_.push_back(std::cos(phase));
    sines_.push_back(std::sin(phase));
  }
  for (const auto* errors : {&data_.errors, &data_.d_vis, &data_.d_phi}) {
    for (const double error : *errors) stated_weights_.push_back(1 / error);
  }
  weights_ = stated_weights_;
  polar_.resize(kTrials, 2 * data_.samples());
  raw_.resize(kTrials, length(weights_));
  rows_.resize(kTrials, whitening_.rows());
}

void Residuals::tabulate_row(double spacing) {
  row_spacing_ = spacing;
  row_turns_.resize(kTrials, 4 * data_.samples());
  for (int i = 0; i < data_.samples(); ++i) {
    for (int trial = 0; trial < kTrials; ++trial) {
      const double turn = -trial * spacing * east_[i];
      int column = 4 * i;
      for (const double angle : {turn, turn * half_widths_[i]}) {
        row_turns_(trial, column++) = std::cos(angle);
        row_turns_(trial, column++) = std::sin(angle);
      }
    }
  }
}

double Residuals::squared_frequency(int sample) const {
  return (east_[sample] * east_[sample] + north_[sample] * north_[sample]) / (4 * kPi * kPi);
}

void Residuals::allow_for(double noise, const Backdrop& star) {
  const auto squared = [&](int sample) {
    const double model = star.re[sample] * star.re[sample] + star.im[sample] * star.im[sample];
    return std::max(model, sample < length(data_.vis) ? data_.vis[sample] : 0) + 0.1 * noise * noise;
  };
  const auto widen = [&](int row, double variance) {
    weights_[row] = stated_weights_[row] = 1 / std::sqrt(std::pow(stated_weights_[row], -2) + variance);
  };
  for (int i = 0; i < length(data_.vis); ++i) widen(i, 4 * squared(i) * noise * noise);
  // Within three times the noise of a null, a visibility's sign is in doubt, and its phase says nothing.
  for (int i = 0; i < length(data_.phi); ++i) {
    for (int leg = 0; leg < 3; ++leg)
      widen(length(data_.vis) + i, std::pow(11 * noise * noise / squared(data_.triangles[3 * i + leg]), 2));
  }
}

// The scatter is judged by the upper quartile, which outliers do not move. It is not believed to be
// below the stated errors, and is rough for few data, so then an outlier has to be further out.
bool Residuals::temper_outliers() {
  constexpr double kNormalQuartile = 1.15;
  const std::vector<double> before = weights_;
  const int first_phase = length(weights_) - length(data_.phi);
  for (const auto& [first, end] : {std::pair(0, first_phase), std::pair(first_phase, length(weights_))}) {
    if (first == end) continue;
    std::vector<double> sizes;
    for (int i = first; i < end; ++i) sizes.push_back(std::abs(raw_(0, i)) * stated_weights_[i]);
    std::vector<double> sorted = sizes;
    std::ranges::sort(sorted);
    const double scatter = std::max(1.0, sorted[3 * sorted.size() / 4] / kNormalQuartile);
    const double limit = (5 + 30.0 / length(sizes)) * scatter;
    for (int i = first; i < end; ++i)
      weights_[i] = stated_weights_[i] * (sizes[i - first] > limit ? 3 * scatter / sizes[i - first] : 1);
  }
  return weights_ != before;
}

}  // namespace cobnut::interferometry
