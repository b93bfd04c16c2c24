#include "interferometry/orbits/linear_fit.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::interferometry {
namespace {

/// The linear parameters' prior is this many times wider than the data's range.
constexpr double kPriorWidth = 3;

double variance_of(const std::vector<double>& values) {
  double sum = 0;
  double squares = 0;
  for (const double x : values) {
    sum += x - values[0];
    squares += (x - values[0]) * (x - values[0]);
  }
  return (squares - sum * sum / length(values)) / length(values);
}

}  // namespace

LinearFit::LinearFit(const Positions& positions, const Velocities& velocities, double floor) : times_(positions.mjd) {
  if (positions.size() > 0) add_positions(positions, floor);
  if (velocities.size() > 0) add_velocities(velocities, floor);
}

void LinearFit::add_positions(const Positions& positions, double floor) {
  const double added = floor * floor * (variance_of(positions.dra) + variance_of(positions.ddec)) / 2;
  double widest = 0;
  for (int i = 0; i < positions.size(); ++i) {
    const double east = positions.dra[i];
    const double north = positions.ddec[i];
    const double ee = positions.l11[i] * positions.l11[i] + added;
    const double en = positions.l11[i] * positions.l21[i];
    const double nn = positions.l21[i] * positions.l21[i] + positions.l22[i] * positions.l22[i] + added;
    const double determinant = ee * nn - en * en;
    positions_.push_back({.ee = nn / determinant,
                          .en = -en / determinant,
                          .nn = ee / determinant,
                          .east = (nn * east - en * north) / determinant,
                          .north = (ee * north - en * east) / determinant});
    sky_.chi2 += east * positions_.back().east + north * positions_.back().north;
    widest = std::max(widest, east * east + north * north + ee);
  }
  sky_.size = 2 * positions.size();
  sky_.ridge = 1 / (kPriorWidth * kPriorWidth * widest);
}

void LinearFit::add_velocities(const Velocities& velocities, double floor) {
  std::array<double, 2> widest{};
  for (int first = 0, end = 0; first < velocities.size(); first = end) {
    while (end < velocities.size() && velocities.series[end] == velocities.series[first]) ++end;
    const double added = floor * floor * variance_of({velocities.rv.begin() + first, velocities.rv.begin() + end});
    Series series{.first = first, .end = end, .star = velocities.star[first], .weight = 0, .mean = 0};
    for (int i = first; i < end; ++i) {
      velocities_.push_back(
          {.weight = 1 / (velocities.error[i] * velocities.error[i] + added), .value = velocities.rv[i]});
      series.weight += velocities_[i].weight;
      series.mean += velocities_[i].weight * velocities.rv[i];
    }
    series.mean /= series.weight;
    Block& block = stars_.at(series.star);
    for (int i = first; i < end; ++i) {
      const double value = velocities_[i].value -= series.mean;
      block.chi2 += velocities_[i].weight * value * value;
      widest[series.star] = std::max(widest[series.star], value * value + 1 / velocities_[i].weight);
    }
    block.size += end - first;
    block.ridge = 1 / (kPriorWidth * kPriorWidth * widest[series.star]);
    series_.push_back(series);
  }
  times_.insert(times_.end(), velocities.mjd.begin(), velocities.mjd.end());
}

std::vector<std::array<double, 2>> LinearFit::offsets_and_scatter(const LinearSolution& solution,
                                                                  const PlanePoint* points) const {
  std::vector<std::array<double, 2>> result;
  for (const Series& series : series_) {
    const auto [along, across] = solution.amplitudes[series.star];
    std::vector<double> residuals;
    double offset = series.mean;
    for (int i = series.first; i < series.end; ++i) {
      const PlanePoint& point = points[positions_.size() + i];
      residuals.push_back(velocities_[i].value - along * point.along - across * point.across);
      offset += velocities_[i].weight * residuals.back() / series.weight;
    }
    result.push_back({offset, std::sqrt(variance_of(residuals))});
  }
  return result;
}

}  // namespace cobnut::interferometry
