// Points of phase space, and the leapfrog integrator that moves between them.
#pragma once

#include <deque>
#include <vector>

#include "math/random.hpp"
#include "metric/metric.hpp"
#include "target/target.hpp"

namespace cobnut {

/// Its arrays are padded with zeros to whole SIMD registers.
struct PhasePoint {
  double* position = nullptr;
  double* momentum = nullptr;
  double* gradient = nullptr;
  /// M⁻¹ times the momentum and the gradient. Carrying both costs one product with M⁻¹ per step.
  double* velocity = nullptr;
  double* acceleration = nullptr;
  double log_density = 0;
  double energy = 0;
};

/// Owns the points, which are passed round by address and never copied.
class PhaseSpace {
 public:
  PhaseSpace(Density& density, MetricRef metric);

  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] int padded_dimension() const { return padded_; }
  [[nodiscard]] const MetricRef& metric() const { return metric_; }
  [[nodiscard]] double gradients() const { return gradients_; }
  [[nodiscard]] std::span<double> view(double* array) const { return {array, static_cast<std::size_t>(dimension_)}; }

  /// A point with its density and gradient, and no momentum.
  PhasePoint* point_at(std::span<const double> position);
  /// A point with a gradient that is already known.
  PhasePoint* point_at(std::span<const double> position, std::span<const double> gradient);
  void move(PhasePoint& point, std::span<const double> position);
  void set_metric(MetricRef metric, PhasePoint& current);
  void set_momentum(PhasePoint& point, std::span<const double> momentum) const;
  void draw_momentum(PhasePoint& point, Random& random) const;

  PhasePoint* leapfrog(const PhasePoint& from, double step_size);

  void release(PhasePoint* point) { free_.push_back(point); }
  void release_all_but(const PhasePoint* kept);

 private:
  PhasePoint* acquire();
  void update_energy(PhasePoint& point) const;

  Density& density_;
  MetricRef metric_;
  int dimension_;
  int padded_;
  double gradients_ = 0;
  std::deque<std::pair<PhasePoint, std::vector<double>>> storage_;
  std::vector<PhasePoint*> all_;
  std::vector<PhasePoint*> free_;
};

}  // namespace cobnut
