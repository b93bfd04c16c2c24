// Compiled for speed.
#include "variational/layer.hpp"

#include <algorithm>
#include <cmath>

#include "math/constants.hpp"

namespace cobnut::variational {
namespace {

/// A conditional log scale stays within ± this, so that a far particle cannot overflow.
constexpr double kScaleLimit = 6;
/// The knots start evenly spread over this many standard deviations either way, and this blunt.
constexpr double kReach = 3.5;
constexpr double kSoftness = 0.7;
constexpr int kUnitOwnParameters = 3;

/// Ramps come in pairs, of which one rises to the right and the other falls to the left.
double side(int unit) { return unit % 2 == 0 ? 1 : -1; }

/// A positive function that is 1 + x near 0, and cheaper than exp.
double positive(double x) { return x + std::sqrt(1 + x * x); }
/// Its derivative, from its value.
double positive_slope(double value) { return 2 * value * value / (1 + value * value); }

}  // namespace

Layer::Layer(int dimension, const LayerShape& shape)
    : dimension_(dimension),
      shape_(shape),
      offsets_{0},
      units_(dimension * shape.units),
      scales_(dimension),
      terms_(dimension),
      x_(dimension),
      h_(units_.size()),
      ramp_slopes_(units_.size()),
      inverse_radii_(units_.size()),
      x_adjoints_(dimension),
      h_adjoints_(units_.size()) {
  for (int i = 0; i < dimension; ++i) {
    const Block at = block(i);
    offsets_.push_back(at.units + shape.units * at.unit_size);
  }
}

inline Layer::Block Layer::block(int i) const {
  const int seen = std::min(i, shape_.context);
  const int features = seen * (1 + shape_.units);
  const int first = offsets_[i] + 2;
  return {.seen = seen,
          .features = features,
          .shift_weights = first,
          .scale_weights = first + features,
          .units = first + (shape_.units > 0 ? 2 : 1) * features,
          .unit_size = kUnitOwnParameters + seen};
}

// Adam moves every weight by about the same amount, so n of them move their sum √n to n times as far.
void Layer::write_rates(double* rates) const {
  for (int i = 0; i < dimension_; ++i) {
    const Block at = block(i);
    std::fill(rates + offsets_[i], rates + offsets_[i + 1], std::pow(std::max(1, at.seen), -0.75));
    rates[offsets_[i]] = rates[offsets_[i] + 1] = 1;
    for (int k = 0; k < shape_.units; ++k) {
      double* own = rates + at.units + k * at.unit_size;
      own[0] = own[1] = 1;
      own[2] = 3;  // A height is divided by the number of units.
    }
  }
}

void Layer::use(const double* parameters) {
  parameters_ = parameters;
  const int units = shape_.units;
  for (int i = 0; i < dimension_; ++i) {
    if (units == 0 || i == 0) scales_[i] = std::exp(parameters[offsets_[i] + 1]);
    const Block at = block(i);
    for (int k = 0; k < units; ++k) {
      const double* own = parameters + at.units + k * at.unit_size;
      const double outwards = kReach * ((k >> 1) + 0.5) / (units >> 1);
      units_[i * units + k] = {.knot = own[0] - side(k) * outwards,
                               .softness = kSoftness * positive(own[1]),
                               .height = shape_.bends ? (positive(own[2]) - 1) / units : 0};
    }
  }
}

void Layer::condition(int i) {
  const Block at = block(i);
  const double* own = parameters_ + offsets_[i];
  Terms& terms = terms_[i];
  terms.shift = own[0];
  if (at.seen > 0) gather(terms.shift, parameters_ + at.shift_weights, x_.data(), at.seen);
  if (shape_.units == 0 || i == 0) {
    terms.log_scale = own[1];
    terms.scale = scales_[i];
    return;
  }
  Row free = 0;
  gather(terms.shift, parameters_ + at.shift_weights + at.seen, h_.data(), at.features - at.seen);
  gather(free, parameters_ + at.scale_weights, x_.data(), at.seen);
  gather(free, parameters_ + at.scale_weights + at.seen, h_.data(), at.features - at.seen);
  const Row shrink = 1 / sqrt(1 + free * free * (1 / (kScaleLimit * kScaleLimit)));
  terms.limit_slope = shrink * shrink * shrink;
  terms.log_scale = own[1] + free * shrink;
  terms.scale = exp(terms.log_scale);
}

// The ramp is (v ± r)/2 with r = √(v² + softness²).
void Layer::bend(int i, const Row& x) {
  const Block at = block(i);
  Row bent = x;
  Row slope = 1;
  x_[i] = x;
  for (int k = 0, u = i * shape_.units; k < shape_.units; ++k, ++u) {
    const auto [knot, softness, height] = units_[u];
    Row v = x + knot;
    const double* weights = parameters_ + at.units + k * at.unit_size + kUnitOwnParameters;
    for (int j = 0; j < at.seen; ++j) v += weights[j] * x_[j];
    const Row signed_radius = side(k) * sqrt(v * v + softness * softness);
    inverse_radii_[u] = 1 / signed_radius;
    h_[u] = 0.5 * (v + signed_radius);
    ramp_slopes_[u] = h_[u] * inverse_radii_[u];
    if (!shape_.bends) continue;
    bent += height * h_[u];
    slope += height * ramp_slopes_[u];
  }
  terms_[i].bent = bent;
  terms_[i].slope = slope;
}

void Layer::forward(Rows& x, Row& log_density) {
  for (int i = 0; i < dimension_; ++i) {
    Row& value = x[coordinate(i)];
    const Terms& terms = terms_[i];
    condition(i);
    bend(i, value);
    value = terms.shift + terms.scale * terms.bent;
    log_density = log_density - (shape_.bends ? terms.log_scale + log(terms.slope) : terms.log_scale);
  }
}

// Newton's method. A step that leaves the bracket, or fails to halve, gives way to bisection.
void Layer::inverse(Rows& y, Row& log_density) {
  constexpr int kMostIterations = 200;
  for (int i = 0; i < dimension_; ++i) {
    Row& x = y[coordinate(i)];
    const Terms& terms = terms_[i];
    condition(i);
    const Row goal = (x - terms.shift) / terms.scale;
    Row low = -kInfinity;
    Row high = kInfinity;
    Row last_step = kInfinity;
    x = goal;
    bool moved = true;
    for (int iteration = 0; iteration < kMostIterations && moved; ++iteration) {
      bend(i, x);
      moved = false;
#pragma GCC unroll 1
      for (int p = 0; p < kParticles; ++p) {
        const double step = (goal[p] - terms.bent[p]) / terms.slope[p];
        if (!(std::abs(step) > 1e-13 * (1 + std::abs(x[p])))) continue;
        (step > 0 ? low : high)[p] = x[p];
        const double middle = (low[p] + high[p]) / 2;
        const bool helps = x[p] + step > low[p] && x[p] + step < high[p] && 2 * std::abs(step) < last_step[p];
        const double next = helps || !std::isfinite(middle) ? x[p] + step : middle;
        last_step[p] = std::abs(next - x[p]);
        moved |= next != x[p];
        x[p] = next;
      }
    }
    log_density = log_density - terms.log_scale - log(terms.slope);
  }
}

/// Passes the adjoints of a coordinate's shift, log scale and units' arguments (which are in
/// `h_adjoints_`) to the coordinates before it, and to its weights if there is a `gradient`.
void Layer::spread(int i, const Row& of_shift, const Row& of_log_scale, double* gradient) {
  const Block at = block(i);
  if (at.seen == 0) return;
  const auto through = [&](const Row& adjoint, int first, int hidden) {
    scatter(adjoint, parameters_ + first, x_adjoints_.data(), at.seen);
    if (gradient) correlate(adjoint, x_.data(), gradient + first, at.seen);
    if (hidden == 0) return;
    scatter(adjoint, parameters_ + first + at.seen, h_adjoints_.data(), hidden);
    if (gradient) correlate(adjoint, h_.data(), gradient + first + at.seen, hidden);
  };
  through(of_shift, at.shift_weights, at.features - at.seen);
  if (shape_.units > 0) through(of_log_scale * terms_[i].limit_slope, at.scale_weights, at.features - at.seen);
  for (int k = 0; k < shape_.units; ++k)
    through(h_adjoints_[i * shape_.units + k], at.units + k * at.unit_size + kUnitOwnParameters, 0);
}

// The scores obey Jᵀ out + ∇ ln det J = in. J is triangular, so a backward sweep of out·y + ln det J
// can solve for each entry of `out` just before it is needed (Vaitl et al. 2024, arXiv:2403.15881).
void Layer::push_score(Rows& score) {
  std::ranges::fill(x_adjoints_, 0);
  std::ranges::fill(h_adjoints_, 0);
  for (int i = dimension_ - 1; i >= 0; --i) {
    const Terms& terms = terms_[i];
    const int first = i * shape_.units;
    const Row inverse_slope = 1 / terms.slope;
    Row known = x_adjoints_[i];
    for (int u = first; u < first + shape_.units; ++u) {
      Row adjoint = h_adjoints_[u] * ramp_slopes_[u];
      if (shape_.bends) {
        const Row& inverse = inverse_radii_[u];
        const double weight = units_[u].height * units_[u].softness * units_[u].softness / 2;
        adjoint += weight * inverse * inverse * inverse * inverse_slope;
      }
      h_adjoints_[u] = adjoint;
      known += adjoint;
    }
    Row& out = score[coordinate(i)];
    const Row of_bent = (out - known) * inverse_slope;
    out = of_bent / terms.scale;
    for (int u = first; shape_.bends && i > 0 && u < first + shape_.units; ++u)
      h_adjoints_[u] += units_[u].height * of_bent * ramp_slopes_[u];
    spread(i, out, of_bent * terms.bent + 1, nullptr);
  }
}

void Layer::pull_back(Rows& adjoint, double* gradient) {
  std::ranges::fill(x_adjoints_, 0);
  std::ranges::fill(h_adjoints_, 0);
  for (int i = dimension_ - 1; i >= 0; --i) {
    const Block at = block(i);
    const Row of_shift = adjoint[coordinate(i)];
    const Row of_bent = of_shift * terms_[i].scale;
    const Row of_log_scale = of_bent * terms_[i].bent;
    gradient[offsets_[i]] += total(of_shift);
    gradient[offsets_[i] + 1] += total(of_log_scale);
    Row of_x = x_adjoints_[i] + of_bent;
    for (int k = 0, u = i * shape_.units; k < shape_.units; ++k, ++u) {
      const auto [knot, softness, height] = units_[u];
      double* own = gradient + at.units + k * at.unit_size;
      const Row of_h = h_adjoints_[u] + height * of_bent;
      h_adjoints_[u] = of_h * ramp_slopes_[u];
      of_x += h_adjoints_[u];
      own[0] += total(h_adjoints_[u]);
      own[1] += total(of_h * inverse_radii_[u]) * softness / 2 * kSoftness * positive_slope(softness / kSoftness);
      if (shape_.bends) own[2] += total(of_bent * h_[u]) * positive_slope(1 + height * shape_.units) / shape_.units;
    }
    spread(i, of_shift, of_log_scale, gradient);
    adjoint[coordinate(i)] = of_x;
  }
}

}  // namespace cobnut::variational
