// The interpolation step of a non-uniform Fourier transform, with the "exponential of semicircle"
// kernel of Barnett, Magland & af Klinteberg (2019) on a lattice oversampled twice.
#pragma once

#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

inline constexpr int kGriddingWidth = 8;

/// The kernel's Fourier transform at this many cycles per cell, by which pixels are divided first.
double gridding_response(double cycles);

class Interpolation {
 public:
  /// Positions are in cells of a row-major lattice `across` wide, at least half a kernel from its edge.
  Interpolation(std::span<const double> columns, std::span<const double> rows, int across);
  Complex operator()(const Complex& lattice) const;

 private:
  Indices corners_;  ///< Each point's first cell, and last the lattice's width.
  std::vector<double> weights_;
};

}  // namespace cobnut::interferometry
