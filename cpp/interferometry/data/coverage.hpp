// The uv coverage of real instruments, holding an unresolved star, for simulations.
#pragma once

#include "interferometry/data/observations.hpp"

namespace cobnut::interferometry {

/// The seven-hole mask of JWST's NIRISS. Angles are in degrees.
Observations nrm_coverage(double wavelength, double rotation, double sigma_v2, double sigma_phase);

/// The same mask as a uv lattice, reduced to the linear modes that hold a fraction `keep` of the
/// information once total flux and position are projected out.
Observations ami_coverage(double wavelength, double pitch, double rotation, double sigma, double keep);

struct ArrayPlan {
  std::vector<double> stations;  ///< East and North, in metres, for each.
  double latitude = 0, declination = 0;
  std::vector<double> hour_angles, wavelengths;
  std::vector<double> nights;  ///< MJD; empty for one night with no times.
  double sigma_v2 = 0, sigma_phase = 0;
};

/// A long-baseline array as the Earth turns.
Observations array_coverage(const ArrayPlan& plan);

}  // namespace cobnut::interferometry
