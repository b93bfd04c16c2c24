// Compiled for speed.
#include "interferometry/likelihood/closure_phasor.hpp"

#include "graph/ops.hpp"
#include "math/simd.hpp"

namespace cobnut::interferometry {
namespace {

using simd::Batch;
using simd::kLanes;

/// Tᵀw: each closure phase's weight, added with its sign to its three legs.
class SpreadToLegs final : public Operator<SpreadToLegs> {
 public:
  explicit SpreadToLegs(Indices legs) : Operator("spread_to_legs", std::move(legs)) {}
  void run(const Step& step) const {
    double* out = step.out;
    const double* weight = step.in[0];
    std::fill_n(out, step.count, 0.0);
    for (const int *leg = parameters().data(), *end = leg + parameters().size(); leg != end; leg += 3) {
      const double w = *weight++;
      out[leg[0]] += w;
      out[leg[1]] += w;
      out[leg[2]] -= w;
    }
  }
  [[nodiscard]] Expr tangent(const Expr& out, int /*input*/, const Expr& change) const override {
    return build(change, parameters(), out.size());
  }
  [[nodiscard]] Expr adjoint(const Expr& /*out*/, int /*input*/, const Expr& cotangent) const override {
    return around_triangles(cotangent, parameters());
  }

  static Expr build(const Expr& weights, const Indices& legs, int samples) {
    const auto [scale, rest] = split_scale(weights);
    return scale * weights.graph().apply(std::make_shared<SpreadToLegs>(legs), {dense(rest)}, samples);
  }

  /// Tx.
  static Expr around_triangles(const Expr& x, const Indices& legs) {
    const auto leg = [&](int which) {
      Indices samples;
      for (int i = which; i < length(legs); i += 3) samples.push_back(legs[i]);
      return gather(x, std::move(samples));
    };
    return leg(0) + leg(1) - leg(2);
  }
};

/// From Re V, Im V and the data's cosines and sines, to cos Δ and then sin Δ.
class ClosurePhasor final : public Operator<ClosurePhasor> {
 public:
  explicit ClosurePhasor(Indices legs) : Operator("closure_phasor", std::move(legs)) {}

  void run(const Step& step) const {
    const int size = step.count / 2;
    const int* legs = parameters().data();
    const double* re = step.in[0];
    const double* im = step.in[1];
    const double* cosines = step.in[2];
    const double* sines = step.in[3];
    double* out = step.out;
    // The triangles from number i on; with a stride of 0, that one in every lane.
    const auto work = [=](int i, int stride) __attribute__((always_inline)) {
      const auto fetch = [&](const double* from, int leg) {
        return simd::from_lanes([&](int lane) { return from[legs[3 * (i + stride * lane) + leg]]; });
      };
      const std::array v{fetch(re, 0), fetch(im, 0), fetch(re, 1), fetch(im, 1), fetch(re, 2), fetch(im, 2)};
      const Batch ab_re = v[0] * v[2] - v[1] * v[3];
      const Batch ab_im = v[0] * v[3] + v[1] * v[2];
      const Batch cd_re = v[4] * simd::load(cosines + i) - v[5] * simd::load(sines + i);
      const Batch cd_im = v[4] * simd::load(sines + i) + v[5] * simd::load(cosines + i);
      const Batch x = ab_re * cd_re + ab_im * cd_im;
      const Batch y = ab_im * cd_re - ab_re * cd_im;
      const Batch inverse = 1.0 / xsimd::sqrt(x * x + y * y + kSmallest);
      return std::pair(x * inverse, y * inverse);
    };
    int i = 0;
    for (; i + kLanes <= size; i += kLanes) {
      const auto [cosine, sine] = work(i, 1);
      simd::store(out + i, cosine);
      simd::store(out + size + i, sine);
    }
    for (; i < size; ++i) {
      const auto [cosine, sine] = work(i, 0);
      out[i] = cosine.first();
      out[size + i] = sine.first();
    }
  }

  [[nodiscard]] Expr tangent(const Expr& out, int input, const Expr& change) const override {
    const Expr turn = SpreadToLegs::around_triangles(phase_slope(out, input) * change, parameters());
    const int size = out.size() / 2;
    return concatenate({-slice(out, size, size) * turn, slice(out, 0, size) * turn});
  }

  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override {
    const int size = out.size() / 2;
    const Expr turn =
        slice(out, 0, size) * slice(cotangent, size, size) - slice(out, size, size) * slice(cotangent, 0, size);
    const Expr per_sample = SpreadToLegs::build(turn, parameters(), out.input(0).size()) / power(out);
    return input == 0 ? -(per_sample * out.input(1)) : per_sample * out.input(0);
  }

 private:
  /// |V|², kept from 0 so that a sample that no triangle uses can be dark.
  static Expr power(const Expr& out) { return square(out.input(0)) + square(out.input(1)) + kSmallest; }
  /// ∂ arg V/∂ Re V or ∂ arg V/∂ Im V.
  static Expr phase_slope(const Expr& out, int input) {
    return (input == 0 ? -out.input(1) : out.input(0)) / power(out);
  }
};

}  // namespace

Complex closure_phasor(const Complex& visibility, const Indices& legs, const std::vector<double>& phases) {
  Graph& graph = visibility.re.graph();
  const int size = length(phases);
  const Expr data = graph.constant(phases);
  const Expr both =
      graph.apply(std::make_shared<ClosurePhasor>(legs),
                  {dense(visibility.re), dense(visibility.im), dense(cos(data)), dense(sin(data))}, 2 * size);
  return {.re = slice(both, 0, size), .im = slice(both, size, size)};
}

}  // namespace cobnut::interferometry
