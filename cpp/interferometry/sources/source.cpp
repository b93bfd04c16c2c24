#include "interferometry/sources/source.hpp"

#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/imaging/pixel_image.hpp"
#include "interferometry/orbits/orbit.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kDeepestSystem = 32;

/// Shapes in F_λ, with `ratio` at the reference wavelength.
Expr spectrum(const Parameters& parameters, const Expr& wavelength) {
  constexpr double kSecondRadiationConstant = 0.01438776877;  // hc/k, in m K.
  const Expr ratio = parameters.size("ratio");
  const Expr reference = parameters.get("wavel0", 1.65e-6, kSmallest, 0.1);
  if (parameters.type() == "PowerLaw") return ratio * exp(parameters.get("index", 0) * log(wavelength / reference));
  if (parameters.type() != "BlackBody") refuse("unknown spectrum '", parameters.type(), "'");
  const Expr length = kSecondRadiationConstant / parameters.size("temperature");
  const auto log_planck = [&](const Expr& at) { return -5 * log(at) - length / at - log(-expm1(-length / at)); };
  return ratio * exp(log_planck(wavelength) - log_planck(reference));
}

SkyVector companion_offset(const Parameters& parameters, const Sampling& sampling) {
  if (parameters.type() == "BinaryModelCartesian")
    return {.east = parameters.get("dra"), .north = parameters.get("ddec")};
  if (parameters.type() == "BinaryModelAngular") {
    const Expr separation = parameters.size("sep");
    return rotated({.east = separation.number(0), .north = separation}, parameters.get("pa"));
  }
  if (sampling.mjd.empty()) refuse("OrbitalBinary needs data with times (mjd)");
  return Orbit(parameters.builder(), parameters.raw("orbit")).offset_at(sampling.mjd);
}

bool is_binary(const std::string& type) { return type.starts_with("BinaryModel") || type == "OrbitalBinary"; }

Composition compose_at(const Builder& builder, const Value& source, const Sampling& sampling, int depth) {
  if (depth > kDeepestSystem) refuse("systems are nested more than ", kDeepestSystem, " deep");
  const Parameters parameters(builder, source);
  const Expr one = sampling.wavelength.number(1);
  const SkyVector centre{.east = one.number(0), .north = one.number(0)};
  if (is_binary(parameters.type())) {
    const Expr flux = parameters.flux(sampling.wavelength);
    return {.components = {{.shape = parameters.raw("primary"), .weight = one, .offset = centre, .flux = one},
                           {.shape = parameters.raw("secondary"),
                            .weight = flux,
                            .offset = companion_offset(parameters, sampling),
                            .flux = flux,
                            .is_first = false}},
            .total = 1 + flux};
  }
  if (parameters.type() != "System")
    return {.components = {{.shape = source, .weight = one, .offset = parameters.offset(), .flux = one}}, .total = one};

  Composition system{.total = one.number(0)};
  const SkyVector shift = parameters.offset();
  for (const Value& part : parameters.raw("parts").list()) {
    const Parameters own(builder, part["source"]);
    const Expr flux = is_binary(own.type()) ? one : own.flux(sampling.wavelength);
    const Composition inner = compose_at(builder, part["source"], sampling, depth + 1);
    const bool is_first = system.components.empty();
    for (Component component : inner.components) {
      component.weight = flux * component.weight / inner.total;
      component.offset = {.east = component.offset.east + shift.east, .north = component.offset.north + shift.north};
      component.name = text(part["name"].string(), component.name.empty() ? "" : ".", component.name);
      if (inner.components.size() == 1) {
        component.flux = flux;
        component.is_first = is_first;
      }
      system.components.push_back(std::move(component));
    }
    system.total = system.total + flux;
  }
  if (system.total.equals(0)) refuse("a System needs a part whose flux is not 0");
  return system;
}

}  // namespace

Complex operator+(const Complex& a, const Complex& b) { return {.re = a.re + b.re, .im = a.im + b.im}; }
Complex operator*(const Complex& a, const Complex& b) {
  return {.re = a.re * b.re - a.im * b.im, .im = a.re * b.im + a.im * b.re};
}
Complex operator*(const Expr& factor, const Complex& z) { return {.re = factor * z.re, .im = factor * z.im}; }

SkyVector rotated(const SkyVector& v, const Expr& degrees) {
  const Expr c = cos(kDegree * degrees);
  const Expr s = sin(kDegree * degrees);
  return {.east = v.east * c + v.north * s, .north = v.north * c - v.east * s};
}

SkyVector along_axes(const SkyVector& v, const Expr& position_angle, const Expr& squash) {
  const SkyVector turned = rotated(v, -position_angle);
  return {.east = squash * turned.east, .north = turned.north};
}

Expr Parameters::scalar(const Value& given, std::string_view name) const {
  Expr value = builder_.scope().evaluate(given);
  if (!value || value.rank() != 0) refuse(name, " must be one number");
  if (value.is_constant() && !std::isfinite(value.at(0))) refuse(name, " must be finite, but is ", value.at(0));
  return value;
}

Expr Parameters::get(const char* name, double otherwise, double low, double high) const {
  const std::string path = raw("type") ? text(type(), "'s ", name) : name;
  if (!raw(name) && std::isnan(otherwise)) refuse(path, " is missing");
  if (!raw(name)) return builder_.scope().graph().constant(otherwise);
  Expr value = scalar(raw(name), path);
  builder_.require_within(value, path, low, high);
  return value;
}

Exprs Parameters::list(const char* name) const {
  const Expr all = builder_.scope().evaluate(raw(name));
  Exprs entries;
  for (int i = 0; all && i < all.size(); ++i) entries.push_back(slice(all, i, 1).with_shape({}));
  return entries;
}

Expr Parameters::flux(const Expr& wavelength) const {
  if (raw("flux").kind() == Value::Kind::kObject) return spectrum(Parameters(builder_, raw("flux")), wavelength);
  return get("flux", is_binary(type()) ? kNaN : 1, 0);
}

Composition compose(const Builder& builder, const Value& source, const Sampling& sampling) {
  return compose_at(builder, source, sampling, 0);
}

Complex component_visibility(const Builder& builder, const Component& component, const Sampling& sampling) {
  const Expr phase = (-2 * kPi * sampling.frequency.east) * component.offset.east +
                     (-2 * kPi * sampling.frequency.north) * component.offset.north;
  const Complex shift{.re = cos(phase), .im = sin(phase)};
  const Expr drift = sampling.relative_bandwidth / 2 * phase;
  const Parameters leaf(builder, component.shape);
  if (component.shape && leaf.type() == "PixelImage") return PixelImage(leaf).visibility(sampling, drift) * shift;
  const Complex shape =
      component.shape ? centred_visibility(leaf, sampling) : Complex{.re = phase.number(1), .im = phase.number(0)};
  // A top-hat channel averages the fringe to sinc(phase Δλ/2λ).
  return (bessel_lambda(1, square(drift)) * shape) * shift;
}

}  // namespace cobnut::interferometry
