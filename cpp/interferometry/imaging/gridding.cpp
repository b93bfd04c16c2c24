// Compiled for speed.
#include "interferometry/imaging/gridding.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "math/constants.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kWidth = kGriddingWidth;

/// A real and an imaginary part fill one register, so cells that overlap do so whole.
using Pair = double __attribute__((vector_size(16)));
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Pair value;
};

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
    const auto* in = reinterpret_cast<const Unaligned*>(step.in[0]);
    auto* out = reinterpret_cast<Unaligned*>(step.out);
    const int across = corners.back();
    for (int point = 0, end = length(corners) - 1; point < end; ++point) {
      const double* weights = step.in[1] + 2 * kWidth * point;
      if (spreads_) {
        spread(in[point].value, weights, out + corners[point], across);
      } else {
        out[point].value = interpolate(weights, in + corners[point], across);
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
  static Pair interpolate(const double* weights, const Unaligned* cells, int across) {
    std::array<Pair, kWidth> columns{};
#pragma GCC unroll 1
    for (int row = 0; row < kWidth; ++row, cells += across) {
      for (int i = 0; i < kWidth; ++i) columns[i] += weights[kWidth + row] * cells[i].value;
    }
    Pair total{};
    for (int i = 0; i < kWidth; ++i) total += weights[i] * columns[i];
    return total;
  }

  static void spread(Pair value, const double* weights, Unaligned* cells, int across) {
    std::array<Pair, kWidth> columns;  // NOLINT(*-member-init)
    for (int i = 0; i < kWidth; ++i) columns[i] = weights[i] * value;
#pragma GCC unroll 1
    for (int row = 0; row < kWidth; ++row, cells += across) {
      const double share = weights[kWidth + row];
      for (int i = 0; i < kWidth; ++i) cells[i].value += share * columns[i];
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

Complex Interpolation::operator()(const Complex& lattice) const {
  const int points = length(corners_) - 1;
  const Expr pairs = transpose(concatenate({lattice.re, lattice.im}).with_shape({2, lattice.re.size()}));
  const Expr values =
      Gridding::build(corners_, false, pairs, pairs.graph().constant(weights_), 2 * points).with_shape({points, 2});
  return {.re = entry_last(values, 0), .im = entry_last(values, 1)};
}

}  // namespace cobnut::interferometry
