// The secondary's Keplerian orbit about the primary. The third axis points away from the observer,
// Ω is the position angle of the node at which the secondary recedes, ω is the secondary's, and the
// position angle increases for i < 90°. Angles are in degrees, and times in days.
#pragma once

#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

/// km/s for 1 mas/day at a parallax of 1 mas, which is 1 au/day.
inline constexpr double kAuPerDay = 149597870.7 / 86400;

class Orbit {
 public:
  Orbit(const Builder& builder, const Value& description);

  /// In mas. Repeated times are solved once.
  [[nodiscard]] SkyVector offset_at(const std::vector<double>& mjd) const;
  /// Away from the observer, in mas/day.
  [[nodiscard]] Expr recession_at(const std::vector<double>& mjd) const;
  /// ln |∂M/∂θ| for an orbit given by its position angle θ, which keeps the mean anomaly uniform.
  [[nodiscard]] const Expr& log_phase_jacobian() const { return log_phase_jacobian_; }

 private:
  [[nodiscard]] Expr anomaly_at(const std::vector<double>& mjd) const;
  void set_phase_from_position_angle(const Expr& degrees);

  Expr period_, e_, a_, inc_, omega_, node_;  ///< The angles are held in radians.
  Expr epoch_, phase_at_epoch_, log_phase_jacobian_;
};

/// The statement kinds "orbit" (the prior of the position-angle form), "positions" and "velocities".
void add_orbit(Builder& builder, const Value& statement);
void add_positions(Builder& builder, const Value& statement);
void add_velocities(Builder& builder, const Value& statement);

}  // namespace cobnut::interferometry
