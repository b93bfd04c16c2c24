// The secondary's Keplerian orbit about the primary. The third axis points away from the observer,
// Ω is the position angle of the node at which the secondary recedes, ω is the secondary's, and the
// position angle increases for i < 90°. Angles are in degrees, and times in days.
#pragma once

#include "interferometry/orbits/chart.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

struct Phase {
  Expr mean_anomaly;
  Expr log_jacobian;  ///< ln |∂M/∂θ|.
};
/// The phase at which an orbit has the position angle θ, in radians.
Phase phase_at(const Elements& elements, const Expr& position_angle);

class Orbit {
 public:
  Orbit(const Builder& builder, const Value& description);

  /// In mas. Repeated times are solved once.
  [[nodiscard]] SkyVector offset_at(const std::vector<double>& mjd) const;
  /// The radial velocity about the centre of mass, in km/s, of the primary (`star` 0) or the secondary (1) at
  /// each time. `scale` has the semi-amplitudes `K1` and `K2`, or else `massRatio` and `parallax`.
  [[nodiscard]] Expr velocity_at(const std::vector<double>& mjd, const Indices& star, const Parameters& scale) const;
  /// In radians from a periastron, and not wrapped.
  [[nodiscard]] Expr mean_anomaly_at(const std::vector<double>& mjd) const;
  [[nodiscard]] std::vector<Check> checks() const;
  /// ln |∂M/∂θ| for an orbit given by its position angle θ, which keeps the mean anomaly uniform.
  [[nodiscard]] const Expr& log_phase_jacobian() const { return log_phase_jacobian_; }

 private:
  void require_sky() const;
  void set_phase_from_position_angle(const Expr& degrees);

  Expr period_, e_, omega_;  ///< The angles are held in radians.
  Expr a_, inc_, node_;      ///< Null in a spectroscopic orbit.
  Expr epoch_, phase_at_epoch_, log_phase_jacobian_;
};

/// The statement kinds "orbit" (its checks, and the prior of the position-angle form), "positions" and "velocities".
void add_orbit(Builder& builder, const Value& statement);
void add_positions(Builder& builder, const Value& statement);
void add_velocities(Builder& builder, const Value& statement);

/// The statement kind "elements": variables with the given `priors`, which are sampled together in a `chart`.
void add_elements(Builder& builder, const Value& statement);
/// The statement kind "derivedPrior": a `distribution` of a `value` that other variables determine.
void add_derived_prior(Builder& builder, const Value& statement);

}  // namespace cobnut::interferometry
