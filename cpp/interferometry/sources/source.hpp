// Source models as graph builders. With x East and y North in mas, and (p, q) in cycles per mas,
// V(p, q) = ∫ I exp[−2πi(px + qy)] / ∫ I. Position angles are degrees from North through East.
#pragma once

#include "interferometry/data/observations.hpp"
#include "model/builder.hpp"

namespace cobnut::interferometry {

struct Complex {
  Expr re;
  Expr im;
};
Complex operator+(const Complex& a, const Complex& b);
Complex operator*(const Complex& a, const Complex& b);
Complex operator*(const Expr& factor, const Complex& z);

/// An offset on the sky, or a spatial frequency.
struct SkyVector {
  Expr east;
  Expr north;
};
/// Turned from North towards East.
SkyVector rotated(const SkyVector& v, const Expr& degrees);

/// Where and when visibilities are wanted.
struct Sampling {
  SkyVector frequency;
  Expr wavelength;
  Expr relative_bandwidth;  ///< Δλ/λ; zero for no smearing.
  std::vector<double> mjd;  ///< For each sample, or empty.
  bool single_precision = false;
};

/// Reads the parameters of one source, and checks their ranges.
class Parameters {
 public:
  Parameters(const Builder& builder, const Value& description) : builder_(builder), description_(description) {}

  [[nodiscard]] const Builder& builder() const { return builder_; }
  [[nodiscard]] const Value& raw(const char* name) const { return description_[name]; }
  [[nodiscard]] const std::string& type() const { return description_["type"].string(); }
  /// One number. If it is absent it is `otherwise`, unless that is NaN.
  [[nodiscard]] Expr get(const char* name, double otherwise = kNaN, double low = -kInfinity,
                         double high = kInfinity) const;
  [[nodiscard]] Expr size(const char* name) const { return get(name, kNaN, 0); }
  [[nodiscard]] Exprs list(const char* name) const;
  [[nodiscard]] SkyVector offset() const { return {.east = get("dra", 0), .north = get("ddec", 0)}; }
  /// The weight `flux`, which may be a spectrum.
  [[nodiscard]] Expr flux(const Expr& wavelength) const;

 private:
  [[nodiscard]] Expr scalar(const Value& given, std::string_view name) const;

  const Builder& builder_;
  const Value& description_;
};

/// A source with everything nested in it resolved.
struct Component {
  /// A leaf's own description, or null for a bare point.
  Value shape;
  /// Its share of the light, up to the common `Composition::total`.
  Expr weight;
  SkyVector offset;
  /// The weight that its own description gave it, and whether it is the first of its system.
  Expr flux;
  std::string name;
  bool is_first = true;
};

struct Composition {
  std::vector<Component> components;
  Expr total;
};

/// Flattens systems and binaries to their leaves.
Composition compose(const Builder& builder, const Value& source, const Sampling& sampling);

/// The component's visibility at its place, smeared, and not yet weighted.
Complex component_visibility(const Builder& builder, const Component& component, const Sampling& sampling);

/// A leaf's visibility about its own centre.
Complex centred_visibility(const Parameters& parameters, const Sampling& sampling);

/// The coefficients a_n of a limb-darkened disk's profile Σ a_n μⁿ.
Exprs limb_polynomial(const Parameters& parameters);

/// An ellipse's coordinates along its minor and major axes, the first multiplied by `squash`.
SkyVector along_axes(const SkyVector& v, const Expr& position_angle, const Expr& squash);

}  // namespace cobnut::interferometry
