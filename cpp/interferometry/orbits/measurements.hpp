// Tables of relative positions and of radial velocities.
#pragma once

#include "model/value.hpp"

namespace cobnut::interferometry {

/// Offsets in mas, each with the lower Cholesky factor of its covariance.
struct Positions {
  std::vector<double> mjd, dra, ddec;
  std::vector<double> l11, l21, l22;

  /// From `{ mjd, dra, ddec, dDra, dDdec, corr }`, or from `{ mjd, sep, pa, dSep, dPa }`, whose errors
  /// are propagated linearly. Either form may have an error ellipse `{ dMajor, dMinor, ellipsePa }` instead.
  /// Null gives none.
  static Positions from(const Value& table);
  /// As `{ mjd, dra, ddec, dDra, dDdec, corr }`.
  [[nodiscard]] Value to_value() const;
  [[nodiscard]] int size() const { return length(mjd); }
};

/// In km/s, positive when receding.
struct Velocities {
  std::vector<double> mjd, rv, error;
  Indices star;    ///< 0 for the primary and 1 for the secondary.
  Indices series;  ///< From 0. A series is one star seen by one instrument.

  static Velocities from(const Value& table);
  [[nodiscard]] int size() const { return length(mjd); }
};

}  // namespace cobnut::interferometry
