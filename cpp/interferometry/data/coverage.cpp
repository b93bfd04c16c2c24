#include "interferometry/data/coverage.hpp"

#include <algorithm>
#include <complex>

#include "math/eigen.hpp"

namespace cobnut::interferometry {
namespace {

/// East as the real part, North as the imaginary.
using Point = std::complex<double>;

constexpr std::array<Point, 7> kNirissHoles{{{0, -2.64},
                                             {-2.28631, 0},
                                             {2.28631, -1.32},
                                             {-2.28631, 1.32},
                                             {-1.14315, 1.98},
                                             {2.28631, 1.32},
                                             {1.14315, 1.98}}};
constexpr double kHoleDiameter = 0.82;

/// From North towards East.
Point turned_point(Point p, double degrees) { return p * std::polar(1.0, -degrees * kDegree); }

void add_sample(Observations& data, Point baseline, double wavelength) {
  data.u.push_back(baseline.real());
  data.v.push_back(baseline.imag());
  data.wavel.push_back(wavelength);
}

/// One exposure: every pair and triangle of stations, in lexicographic order, channel fastest.
void add_frame(Observations& data, std::span<const Point> stations, std::span<const double> wavelengths,
               double sigma_v2, double sigma_phase) {
  const int n = length(stations);
  const int frame = data.frame.empty() ? 0 : data.frame.back() + 1;
  Indices first_sample(n * n);
  for (int a = 0; a < n; ++a) {
    for (int b = a + 1; b < n; ++b) {
      first_sample[a * n + b] = data.samples();
      for (const double wavelength : wavelengths) {
        add_sample(data, stations[b] - stations[a], wavelength);
        data.frame.push_back(frame);
        data.stations.insert(data.stations.end(), {a + 1, b + 1});
      }
    }
  }
  for (int triple = 0; triple < n * n * n; ++triple) {
    const int a = triple / (n * n);
    const int b = triple / n % n;
    const int c = triple % n;
    for (int k = 0; a < b && b < c && k < length(wavelengths); ++k) {
      data.triangles.insert(data.triangles.end(),
                            {first_sample[a * n + b] + k, first_sample[b * n + c] + k, first_sample[a * n + c] + k});
    }
  }
  data.vis.resize(data.samples(), 1);
  data.d_vis.resize(data.samples(), sigma_v2);
  data.phi.resize(data.triangles.size() / 3, 0);
  data.d_phi.resize(data.phi.size(), sigma_phase * kDegree);
}

/// The mask's optical transfer function: the overlap of its holes when shifted by b.
double transfer(Point b) {
  double total = 0;
  for (const Point first : kNirissHoles) {
    for (const Point second : kNirissHoles) {
      const double t = std::min(std::abs(b - (second - first)) / kHoleDiameter, 1.0);
      total += std::acos(t) - t * std::sqrt(1 - t * t);
    }
  }
  return total * 2 / (kPi * length(kNirissHoles));
}

/// The squared singular values and right vectors of diag(w), with the responses' span removed.
Spectrum modes_without(const Vector& weights, Matrix responses) {
  triangular_factor(responses);  // Leaves its columns orthonormal.
  const Matrix removed = weights.asDiagonal() * responses;
  Matrix information = -outer_product(removed, removed);
  information.diagonal() += weights.cwiseAbs2();
  return symmetric_spectrum(information);
}

}  // namespace

Observations nrm_coverage(double wavelength, double rotation, double sigma_v2, double sigma_phase) {
  std::vector<Point> holes;
  for (const Point hole : kNirissHoles) holes.push_back(turned_point(hole, rotation));
  Observations data;
  add_frame(data, holes, {&wavelength, 1}, sigma_v2, sigma_phase);
  return data;
}

Observations array_coverage(const ArrayPlan& plan) {
  const int n = length(plan.stations) / 2;
  if (n < 2 || n > 25 || plan.stations.size() % 2 != 0)
    refuse("stations must be from 2 to 25 pairs of East and North positions");
  const double size = std::max(1.0, 1.0 * length(plan.nights)) * length(plan.hour_angles) * length(plan.wavelengths) *
                      n * (n - 1) / 2 * std::max(1.0, (n - 2) / 3.0);
  if (size > kMostSamples) refuse("this coverage has ", size, " points, past the limit of ", kMostSamples);
  const double l = plan.latitude * kDegree;
  const double d = plan.declination * kDegree;
  Observations data;
  for (const double night : plan.nights.empty() ? std::vector{0.0} : plan.nights) {
    for (const double hours : plan.hour_angles) {
      const double h = 15 * hours * kDegree;
      std::vector<Point> projected;
      for (int i = 0; i < n; ++i) {
        const double east = plan.stations[2 * i];
        const double north = plan.stations[2 * i + 1];
        projected.emplace_back(east * std::cos(h) - north * std::sin(l) * std::sin(h),
                               east * std::sin(d) * std::sin(h) +
                                   north * (std::sin(l) * std::sin(d) * std::cos(h) + std::cos(l) * std::cos(d)));
      }
      add_frame(data, projected, plan.wavelengths, plan.sigma_v2, plan.sigma_phase);
      if (!plan.nights.empty()) data.mjd.resize(data.samples(), night + hours / 24);
    }
  }
  return data;
}

Observations ami_coverage(double wavelength, double pitch, double rotation, double sigma, double keep) {
  constexpr double kReach = 6.1;  // The longest baseline and a hole, in metres.
  if (!(pitch >= 0.15 && pitch <= 2)) refuse("the pitch must be from 0.15 to 2 metres, not ", pitch);
  const int reach = static_cast<int>(std::ceil(kReach / pitch));
  Observations data;
  std::vector<double> transfers;
  for (int row = 0; row <= reach; ++row) {
    for (int column = row == 0 ? 1 : -reach; column <= reach; ++column) {
      const Point cell(pitch * column, pitch * row);
      if (transfer(cell) <= 0) continue;
      transfers.push_back(transfer(cell) / sigma);
      add_sample(data, turned_point(cell, rotation), wavelength);
    }
  }
  const int cells = data.samples();
  const Vector weights = vector_of(transfers);
  Matrix position(cells, 2);
  position << weights.cwiseProduct(vector_of(data.u)), weights.cwiseProduct(vector_of(data.v));
  const std::array spectra{modes_without(weights, weights), modes_without(weights, position)};

  // The two blocks' modes, merged from the most informative down.
  std::array next{cells - 1, cells - 1};
  for (double wanted = std::min(keep, 1 - 1e-9) * (spectra[0].values.sum() + spectra[1].values.sum()); wanted > 0;) {
    const int block = spectra[0].values[next[0]] >= spectra[1].values[next[1]] ? 0 : 1;
    const int mode = next[block]--;
    wanted -= spectra[block].values[mode];
    data.errors.push_back(1 / std::sqrt(spectra[block].values[mode]));
    data.operator_.resize(data.operator_.size() + 2 * cells);
    std::copy_n(spectra[block].vectors.col(mode).data(), cells, data.operator_.end() - (2 - block) * cells);
  }
  data.values.resize(data.errors.size());
  return data;
}

}  // namespace cobnut::interferometry
