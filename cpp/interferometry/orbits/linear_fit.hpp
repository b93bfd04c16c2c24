// Given the period, the eccentricity and the phase, positions and velocities are linear in all else.
#pragma once

#include <array>
#include <span>

#include "interferometry/orbits/measurements.hpp"

namespace cobnut::interferometry {

/// An orbit with a = 1 in its own plane: the position, and the velocities that ω = 0 and ω = 90° give for K = 1.
struct PlanePoint {
  double x, y, along, across;
};

void fill_plane_points(std::span<const double> mean_anomalies, double eccentricity, std::span<PlanePoint> out);

struct LinearSolution {
  /// Minus the log of the likelihood, integrated over the linear parameters and roughly over error scales.
  double score = 0;
  /// The Thiele–Innes constants: East is Bx + Gy, and North is Ax + Fy.
  double b = 0, g = 0, a = 0, f = 0;
  /// Each star's K cos ω and K sin ω, with its own ω.
  std::array<std::array<double, 2>, 2> amplitudes{};
};

class LinearFit {
 public:
  /// `floor` times the scatter of the data is added to their errors, to allow for a coarse grid.
  LinearFit(const Positions& positions, const Velocities& velocities, double floor);

  /// The times of the positions, and then those of the velocities, series by series.
  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  /// Row i is at `points[(places[i] + shift) & mask]`.
  [[nodiscard]] LinearSolution solve(const PlanePoint* points, const unsigned* places, unsigned shift,
                                     unsigned mask) const;

  /// The offset of each series, and the scatter of its residuals, for rows that are at `points` in order.
  [[nodiscard]] std::vector<std::array<double, 2>> offsets_and_scatter(const LinearSolution& solution,
                                                                       const PlanePoint* points) const;

 private:
  /// The inverse covariance W, and W times the position.
  struct PositionRow {
    double ee, en, nn, east, north;
  };
  /// The weight, and the velocity less the weighted mean of its series.
  struct VelocityRow {
    double weight, value;
  };
  struct Series {
    int first, end, star;
    double weight, mean;
  };
  /// Data that share linear parameters, with their χ² about zero and the precision of those parameters' prior.
  struct Block {
    int size = 0;
    double chi2 = 0;
    double ridge = 0;
  };

  void add_positions(const Positions& positions, double floor);
  void add_velocities(const Velocities& velocities, double floor);

  std::vector<double> times_;
  std::vector<PositionRow> positions_;
  std::vector<VelocityRow> velocities_;
  std::vector<Series> series_;
  Block sky_;
  std::array<Block, 2> stars_;
};

}  // namespace cobnut::interferometry
