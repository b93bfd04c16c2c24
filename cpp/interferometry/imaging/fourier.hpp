#pragma once

#include "interferometry/imaging/quadrants.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

enum class FourierMethod : std::uint8_t {
  kCheapest,
  kDirect,   ///< A sum over pixels for each frequency.
  kLattice,  ///< Two small products, if the frequencies take few distinct values along each axis.
  kGridded,  ///< A lattice twice as fine as the field needs, then interpolation; good to 1e-6 of the flux.
};

/// Σ b exp[−2πi(px + qy)] over the pixels, for frequencies along the image's own axes.
Complex fourier_transform(const Quadrants& image, int side, double pixel_scale, const SkyVector& frequency,
                          bool single_precision, FourierMethod method = FourierMethod::kCheapest);

}  // namespace cobnut::interferometry
