// The inner loops of a search: whitened residuals of eight trial companions at once.
// They are written by hand because a graph's program evaluates one point at a time, with a gradient.
#pragma once

#include "interferometry/search/whitening.hpp"

namespace cobnut::interferometry {

inline constexpr int kTrials = 8;
using Trials = std::array<double, kTrials>;

/// In these matrices each trial has a row, and each sample or residual a column.
struct Visibilities {
  Matrix re, im;
};

/// The visibility of what is already in the model, to which a companion is added.
struct Backdrop {
  std::vector<double> re, im;
  double flux = 1;  ///< Relative to the primary.
  double normalisation = 1;
};

class Residuals {
 public:
  Residuals(Observations data, bool smearing);

  [[nodiscard]] const Observations& data() const { return data_; }
  [[nodiscard]] const Whitening& whitening() const { return whitening_; }
  /// In cycles per mas.
  [[nodiscard]] double squared_frequency(int sample) const;

  /// The smeared visibilities of points.
  void fringes(const Trials& dra, const Trials& ddec, Visibilities& out) const;
  /// The same, several times faster, for points that follow one another westwards from a first.
  void fringes_in_row(double dra, double ddec, double spacing, Visibilities& out);
  /// Turns each trial's fringes into (1 − share) × `rest` + share × `shape` × fringes. `rest_im` and
  /// `shape` may be null.
  static void mix(Visibilities& fringes, const Trials& share, const std::array<const double*, kTrials>& rest_re,
                  const double* rest_im, const std::array<const double*, kTrials>& shape);

  /// Model minus data, with a phase residual Δ as its chord 2 sin(Δ/2). Valid until the next call.
  /// If `origin` is given, it is subtracted from each trial's.
  const Matrix& of(const Visibilities& model, const Trials& normalisation, const double* origin = nullptr);
  /// Their derivative with respect to the flux of a faint companion, which has these fringes or,
  /// with a `side` of −1, is on the opposite side of the star.
  const Matrix& slopes(const Visibilities& fringes, double side, const Backdrop& backdrop);

  /// Widens the errors to allow for an error of this size in each real visibility of a round star.
  void allow_for(double noise, const Backdrop& star);
  /// Widens the errors of the outliers of the first trial in the last call of `of`, so that they count as 3σ.
  /// Says whether any error changed.
  bool temper_outliers();

 private:
  void whiten();
  void tabulate_row(double spacing);

  Observations data_;
  Whitening whitening_;
  std::vector<double> east_, north_;  ///< Radians of phase per mas.
  std::vector<double> half_widths_;   ///< Δλ/2λ, or 0 for no smearing.
  bool is_smeared_;
  std::vector<double> cosines_, sines_;
  std::vector<double> stated_weights_, weights_;  ///< 1/σ.
  Matrix polar_, raw_, rows_;
  /// For each sample, the cosines and sines of how far the fringe, and its envelope, turn along a row.
  Matrix row_turns_;
  double row_spacing_ = 0;
};

/// Σ weight × change² for each trial.
Trials weighted_squares(const Matrix& changes, const Vector& weights);
/// The same for the product of each pair of trials.
Matrix weighted_gram(const Matrix& changes, const Vector& weights);

}  // namespace cobnut::interferometry
