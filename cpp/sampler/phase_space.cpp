// Compiled for speed.
#include "sampler/phase_space.hpp"

#include <algorithm>

#include "math/matrix.hpp"
#include "math/simd.hpp"

namespace cobnut {

using simd::Batch;
using simd::kLanes;
using simd::load;
using simd::store;

PhaseSpace::PhaseSpace(Density& density, MetricRef metric)
    : density_(density),
      metric_(std::move(metric)),
      dimension_(density.dimension()),
      padded_((dimension_ + kLanes - 1) / kLanes * kLanes) {}

PhasePoint* PhaseSpace::acquire() {
  if (free_.empty()) {
    auto& [point, arrays] = storage_.emplace_back(PhasePoint{}, std::vector<double>(5 * padded_));
    double* next = arrays.data();
    for (double** array : {&point.position, &point.momentum, &point.gradient, &point.velocity, &point.acceleration})
      *array = std::exchange(next, next + padded_);
    all_.push_back(&point);
    return &point;
  }
  PhasePoint* point = free_.back();
  free_.pop_back();
  return point;
}

void PhaseSpace::release_all_but(const PhasePoint* kept) {
  free_.clear();
  for (PhasePoint* point : all_) {
    if (point != kept) free_.push_back(point);
  }
}

void PhaseSpace::move(PhasePoint& point, std::span<const double> position) {
  std::ranges::copy(position, point.position);
  point.log_density = density_.log_density(point.position, point.gradient);
  ++gradients_;
  metric_->velocity(point.gradient, point.acceleration);
}

PhasePoint* PhaseSpace::point_at(std::span<const double> position) {
  PhasePoint* point = acquire();
  move(*point, position);
  return point;
}

PhasePoint* PhaseSpace::point_at(std::span<const double> position, std::span<const double> gradient) {
  PhasePoint* point = acquire();
  std::ranges::copy(position, point->position);
  std::ranges::copy(gradient, point->gradient);
  metric_->velocity(point->gradient, point->acceleration);
  return point;
}

void PhaseSpace::set_metric(MetricRef metric, PhasePoint& current) {
  metric_ = std::move(metric);
  metric_->velocity(current.gradient, current.acceleration);
}

void PhaseSpace::update_energy(PhasePoint& point) const {
  metric_->velocity(point.momentum, point.velocity);
  point.energy = matrix::dot(point.momentum, point.velocity, padded_) / 2 - point.log_density;
}

void PhaseSpace::set_momentum(PhasePoint& point, std::span<const double> momentum) const {
  std::ranges::copy(momentum, point.momentum);
  update_energy(point);
}

void PhaseSpace::draw_momentum(PhasePoint& point, Random& random) const {
  random.fill_normal(view(point.momentum));
  metric_->colour(point.momentum);
  update_energy(point);
}

PhasePoint* PhaseSpace::leapfrog(const PhasePoint& from, double step_size) {
  PhasePoint* next = acquire();
  // Copies, since the compiler must assume that a store to an array could change the originals.
  const PhasePoint a = from;
  const PhasePoint b = *next;
  const int size = padded_;
  const Batch whole(step_size);
  const Batch half(step_size / 2);
  for (int i = 0; i < size; i += kLanes) {
    const Batch velocity = load(a.velocity + i) + half * load(a.acceleration + i);
    store(b.velocity + i, velocity);
    store(b.position + i, load(a.position + i) + whole * velocity);
  }
  next->log_density = density_.log_density(b.position, b.gradient);
  ++gradients_;
  metric_->velocity(b.gradient, b.acceleration);
  Batch twice_kinetic(0.0);
  for (int i = 0; i < size; i += kLanes) {
    const Batch momentum = load(a.momentum + i) + half * (load(a.gradient + i) + load(b.gradient + i));
    const Batch velocity = load(b.velocity + i) + half * load(b.acceleration + i);
    store(b.momentum + i, momentum);
    store(b.velocity + i, velocity);
    twice_kinetic += momentum * velocity;
  }
  next->energy = xsimd::reduce_add(twice_kinetic) / 2 - next->log_density;
  return next;
}

}  // namespace cobnut
