// Compiled for speed.
#include "interferometry/imaging/gridding.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "math/constants.hpp"
#include "math/simd.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kWidth = kGriddingWidth;
constexpr int kWide = kWidth / simd::kLanes * simd::kLanes;

double kernel(double cells) {
  const double z = 2 * cells / kWidth;
  return std::exp(2.3 * kWidth * (std::sqrt(std::max(0.0, 1 - z * z)) - 1));
}

/// From a lattice to points, or its transpose. The second input has each point's weights along its
/// row and then its column.
class Gridding final : public Operator<Gridding> {
 public:
  Gridding(const Indices& corners, bool spreads)
      : Operator(spreads ? "spread" : "interpolate", corners), spreads_(spreads) {}

  static Expr build(const Indices& corners, bool spreads, const Expr& x, const Expr& weights, int size) {
    const auto [scale, rest] = split_scale(x);
    return scale * x.graph().apply(std::make_shared<Gridding>(corners, spreads), {dense(rest), dense(weights)}, size);
  }

  void run(const Step& step) const {
    const Indices& corners = parameters();
    if (spreads_) std::fill_n(step.out, step.count, 0.0);
    for (int point = 0; point + 1 < length(corners); ++point) {
      const double* weights = step.in[1] + 2 * kWidth * point;
      if (spreads_) {
        spread(step.in[0][point], weights, step.out + corners[point], corners.back());
      } else {
        step.out[point] = interpolate(weights, step.in[0] + corners[point], corners.back());
      }
    }
  }
  [[nodiscard]] Expr tangent(const Expr& out, int /*input*/, const Expr& change) const override {
    return build(parameters(), spreads_, change, out.input(1), out.size());
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int /*input*/, const Expr& cotangent) const override {
    return build(parameters(), !spreads_, cotangent, out.input(1), out.input(0).size());
  }

 private:
  static double interpolate(const double* weights, const double* cells, int across) {
    simd::Batch total(0.0);
    double rest = 0;
    for (int row = 0; row < kWidth; ++row, cells += across) {
      simd::Batch along = simd::load(weights) * simd::load(cells);
      for (int i = simd::kLanes; i < kWide; i += simd::kLanes) along += simd::load(weights + i) * simd::load(cells + i);
      for (int i = kWide; i < kWidth; ++i) rest += weights[i] * cells[i] * weights[kWidth + row];
      total += along * weights[kWidth + row];
    }
    return xsimd::reduce_add(total) + rest;
  }

  static void spread(double value, const double* weights, double* cells, int across) {
    for (int row = 0; row < kWidth; ++row, cells += across) {
      const double share = value * weights[kWidth + row];
      for (int i = 0; i < kWide; i += simd::kLanes)
        simd::store(cells + i, simd::load(cells + i) + share * simd::load(weights + i));
      for (int i = kWide; i < kWidth; ++i) cells[i] += share * weights[i];
    }
  }

  bool spreads_;
};

}  // namespace

// The kernel is smooth and vanishes at its ends, so the midpoint rule is exact to its own accuracy.
double gridding_response(double cycles) {
  constexpr int kNodes = 20 * kWidth;
  double total = 0;
  for (int i = 0; i < kNodes; ++i) {
    const double cells = (i + 0.5) * kWidth / (2 * kNodes);
    total += kernel(cells) * std::cos(2 * kPi * cycles * cells);
  }
  return total * kWidth / kNodes;
}

Interpolation::Interpolation(std::span<const double> columns, std::span<const double> rows, int across) {
  count({length(rows), 2 * kWidth});
  for (int point = 0; point < length(rows); ++point) {
    int corner = 0;
    for (const auto& [position, stride] : {std::pair(columns[point], 1), std::pair(rows[point], across)}) {
      const int first = static_cast<int>(std::floor(position)) + 1 - kWidth / 2;
      for (int i = 0; i < kWidth; ++i) weights_.push_back(kernel(position - first - i));
      corner += first * stride;
    }
    corners_.push_back(corner);
  }
  corners_.push_back(across);
}

Expr Interpolation::operator()(const Expr& lattice) const {
  return Gridding::build(corners_, false, lattice, lattice.graph().constant(weights_), length(corners_) - 1);
}

}  // namespace cobnut::interferometry
