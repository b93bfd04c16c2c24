// The visibility of each kind of leaf. Bessel functions appear as Λ_ν(x²), which is smooth at x = 0.
#include "graph/ops.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kMostTerms = 22;

Expr squared_length(const SkyVector& v) { return square(v.east) + square(v.north); }
Expr gaussian(const Expr& fwhm, const SkyVector& frequency) {
  return exp(-kPi * kPi / (4 * std::numbers::ln2) * square(fwhm) * squared_length(frequency));
}
Expr disk_argument(const Expr& diameter, const SkyVector& frequency) {
  return square(kPi * diameter) * squared_length(frequency);
}

/// A profile μⁿ has flux 1/(n + 2) and visibility Λ_{n/2+1} (Quirrenbach et al. 1996).
Expr limb_darkened(const Parameters& parameters, const SkyVector& frequency) {
  const Expr argument = disk_argument(parameters.size("diam"), frequency);
  Expr weighted;
  Expr flux;
  int n = 0;
  for (const Expr& coefficient : limb_polynomial(parameters)) {
    weighted = plus(weighted, coefficient / (n + 2) * bessel_lambda(n + 2, argument));
    flux = plus(flux, coefficient / (n + 2));
    ++n;
  }
  return weighted / flux;
}

/// A thin ring of brightness 1 + Σ A_m cos m(φ − φ_m), blurred in its plane and then inclined.
/// With w = X e^{iψ}/2, J_m(X) e^{imψ} = Λ_m wᵐ/m!, so no angle of the frequency is needed.
Complex modulated_rim(const Parameters& parameters, const SkyVector& frequency) {
  const Expr pa = parameters.get("pa", 0);
  const Expr diameter = parameters.size("diam");
  const SkyVector stretched =
      along_axes(frequency, pa, maximum(cos(kDegree * parameters.get("inc", 0)), pa.number(1e-8)));
  const Expr argument = disk_argument(diameter, stretched);
  const Exprs amplitudes = parameters.list("azAmps");
  const Exprs azimuths = parameters.list("azPas");
  if (amplitudes.size() != azimuths.size() || length(amplitudes) > kMostTerms)
    refuse("azAmps and azPas need the same number of entries, at most ", kMostTerms);

  const Expr zero = pa.number(0);
  const Complex w = kPi / 2 * diameter * Complex{.re = stretched.north, .im = stretched.east};
  Complex power{.re = zero + 1, .im = zero};
  Complex turn = power;  // (−i)ᵐ
  Complex ring{.re = bessel_lambda(2, argument) - argument / 8 * bessel_lambda(4, argument), .im = zero};
  for (int m = 1; m <= length(amplitudes); ++m) {
    power = pa.number(1.0 / m) * (power * w);
    turn = turn * Complex{.re = zero, .im = zero - 1};
    const Expr angle = m * kDegree * (azimuths[m - 1] - pa);
    ring = ring +
           amplitudes[m - 1] * bessel_lambda(2 * m, argument) * (power.re * cos(angle) + power.im * sin(angle)) * turn;
  }
  return gaussian(parameters.size("fwhm"), stretched) * ring;
}

Expr real_visibility(const Parameters& parameters, const SkyVector& frequency) {
  const std::string& type = parameters.type();
  if (type == "PointSource") return frequency.east.number(1);
  if (type == "Resolved") return equal(squared_length(frequency), frequency.east.number(0));
  if (type == "UniformDisk") return bessel_lambda(2, disk_argument(parameters.size("diam"), frequency));
  if (type == "LimbDarkenedDisk") return limb_darkened(parameters, frequency);
  if (type == "GaussianDisk") return exp(-2 * kPi * kPi * square(parameters.size("sigma")) * squared_length(frequency));
  if (type != "EllipticalGaussian") refuse("unknown source '", type, "'");
  return gaussian(parameters.size("fwhm"),
                  along_axes(frequency, parameters.get("pa", 0), parameters.get("ratio", 1, 0, 1)));
}

}  // namespace

// I = 1 − Σ u_n (1 − μ)ⁿ, expanded binomially.
Exprs limb_polynomial(const Parameters& parameters) {
  const Exprs u = parameters.list("u");
  if (length(u) > kMostTerms) refuse("u has ", length(u), " entries; the limit is ", kMostTerms);
  Exprs coefficients(u.size() + 1, parameters.builder().scope().graph().constant(0));
  coefficients[0] = coefficients[0] + 1;
  for (int n = 1; n <= length(u); ++n) {
    double binomial = 1;
    for (int k = 0; k <= n; ++k) {
      coefficients[k] = coefficients[k] - binomial * u[n - 1];
      binomial *= -static_cast<double>(n - k) / (k + 1);
    }
  }
  return coefficients;
}

Complex centred_visibility(const Parameters& parameters, const Sampling& sampling) {
  if (parameters.type() == "ModulatedGaussianRim") return modulated_rim(parameters, sampling.frequency);
  return {.re = real_visibility(parameters, sampling.frequency), .im = sampling.wavelength.number(0)};
}

}  // namespace cobnut::interferometry
