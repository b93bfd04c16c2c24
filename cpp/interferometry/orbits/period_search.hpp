// A global search for orbits: a grid of period, eccentricity and phase with a linear fit at each point (Hartkopf,
// McAlister & Franz 1989), whose best peaks are then polished.
#pragma once

#include "interferometry/orbits/linear_fit.hpp"

namespace cobnut::interferometry {

struct SearchLimits {
  double shortest = 0, longest = 0;  ///< Periods, in days.
  double least_ecc = 0, most_ecc = 1;
};

/// A rough orbit in degrees. Positions give ω and Ω only up to half a turn in both.
struct RoughOrbit {
  double score, period, ecc, t_peri;
  double a = 0, inc = 0, omega = 0, node = 0;
  /// From the velocities alone; ω is the secondary's.
  double spectroscopic_omega = 0;
  std::array<double, 2> amplitudes{};
  std::vector<std::array<double, 2>> offsets_and_scatter;
};

class PeriodSearch {
 public:
  PeriodSearch(const Positions& positions, const Velocities& velocities, const SearchLimits& limits);

  /// False once the search has ended.
  bool step();
  [[nodiscard]] double progress() const;
  /// The best first.
  std::vector<RoughOrbit> orbits();

 private:
  /// The frequency is in turns per day, and the phase in turns at the middle time.
  struct Trial {
    double frequency = 0, ecc = 0, phase = 0;
    double score = 0;
  };
  /// One eccentricity, tabulated over a turn.
  struct Shape {
    double ecc;
    int phases;
    bool is_coarse;  ///< Whether it is tried at short periods too.
    std::vector<PlanePoint> table;
  };

  [[nodiscard]] double frequency_step(double frequency) const;
  [[nodiscard]] double prior_score(double frequency) const;
  void scan_frequency();
  void keep_best(std::vector<Trial>& trials, int most) const;
  LinearSolution solve_exactly(const Trial& trial);
  [[nodiscard]] Trial polished(const Trial& start);

  LinearFit rough_, exact_;
  SearchLimits limits_;
  double middle_ = 0, span_ = 0;
  std::vector<Shape> shapes_;
  std::vector<unsigned> places_;
  std::vector<double> anomalies_;
  std::vector<PlanePoint> points_;

  double frequency_;
  bool is_scanning_ = true;
  Trial previous_;
  bool was_falling_ = true;
  /// The minima along frequency, and each eccentricity's best at long periods, where minima are few and broad.
  std::vector<Trial> peaks_, broad_;
  int polished_ = 0;
};

}  // namespace cobnut::interferometry
