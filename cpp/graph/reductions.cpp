// Sums. The sum of a product, a logarithm or a softplus is one primitive, so that its terms are never stored.
// Compiled for speed.
#include "graph/ops.hpp"
#include "math/elementary.hpp"
#include "math/matrix.hpp"

namespace cobnut {
namespace {

/// Σ_i f(inputs[i]), where `Derived` gives the sum over a block and the slope of f.
template <class Derived>
class Reduction : public Operator<Reduction<Derived>> {
 public:
  using Operator<Reduction>::Operator;
  static void run(const Step& step) { *step.out = (step.offset == 0 ? 0 : *step.out) + Derived::total(step); }
  [[nodiscard]] Streaming streaming(const Expr& out) const override {
    return {.length = out.input(0).size(), .inputs = ~0U};
  }
  [[nodiscard]] Expr tangent(const Expr& out, int input, const Expr& change) const override {
    return sum(Derived::slope(out, input) * change);
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override {
    return cotangent * Derived::slope(out, input);
  }
};

struct Sum {
  static double total(const Step& step) { return matrix::sum(step.in[0], step.count); }
  static Expr slope(const Expr& out, int /*input*/) { return out.number(1).with_shape(out.input(0).shape()); }
};

struct Dot {
  static double total(const Step& step) { return matrix::dot(step.in[0], step.in[1], step.count); }
  static Expr slope(const Expr& out, int input) { return out.input(1 - input); }
};

struct SumOfLogs {
  static double total(const Step& step) { return simd::sum_of_logs(step.in[0], step.count); }
  static Expr slope(const Expr& out, int /*input*/) { return 1 / out.input(0); }
};

/// Its second input is p = logistic(x), which the gradient needs anyway. softplus x = max(x, 0) − ln max(p, 1 − p),
/// which keeps every digit that matters in a sum.
struct SumOfSoftplus {
  static double total(const Step& step) {
    constexpr int kChunk = 256;
    std::array<double, kChunk> larger;  // NOLINT(*-member-init)
    std::array<double, kChunk> ramp;    // NOLINT(*-member-init)
    double result = 0;
    for (int first = 0; first < step.count; first += kChunk) {
      const int size = std::min(kChunk, step.count - first);
      for (int i = 0; i < size; i += simd::kLanes) {
        const simd::Batch x = simd::load(step.in[0] + first + i);
        const simd::Batch p = simd::load(step.in[1] + first + i);
        const auto is_positive = x > simd::Batch(0.0);
        simd::store(&ramp[i], xsimd::select(is_positive, x, simd::Batch(0.0)));
        simd::store(&larger[i], xsimd::select(is_positive, p, 1.0 - p));
      }
      result += matrix::sum(ramp.data(), size) - simd::sum_of_logs(larger.data(), size);
    }
    return result;
  }
  static Expr slope(const Expr& out, int input) {
    return input == 0 ? logistic(out.input(0)) : out.number(0).with_shape(out.input(0).shape());
  }
};

template <class Kind>
Expr reduce(std::string_view name, const Exprs& inputs) {
  return inputs[0].graph().apply(std::make_shared<Reduction<Kind>>(name), inputs, 1).with_shape({});
}

}  // namespace

Expr sum(const Expr& x) {
  if (x.is_uniform()) return x.size() == 0 ? x.number(0) : x.with_shape({}) * x.size();
  if (const auto [scale, rest] = split_scale(x); !scale.equals(1)) return scale * sum(rest);
  if (x.is("multiply")) return reduce<Dot>("dot", {x.input(0), x.input(1)});
  if (x.is("log")) return reduce<SumOfLogs>("sum_of_logs", {x.input(0)});
  if (x.is("softplus"))
    return reduce<SumOfSoftplus>("sum_of_softplus", {x.input(0), stop_gradient(logistic(x.input(0)))});
  return reduce<Sum>("sum", {x});
}

Expr sum_last(const Expr& x) {
  const Shape rest = without_last(x.shape());
  const int size = x.shape().back();
  if (count(rest) == 1) return sum(x).with_shape(rest);
  if (x.is_uniform()) return x.with_shape(rest) * size;
  return scatter_add(x, broadcast_indices(with_last(rest, {1}), x.shape()), count(rest)).with_shape(rest);
}

Expr max_last(const Expr& x) {
  const int size = x.shape().back();
  if (size == 0) refuse("an empty array has no largest or smallest entry");
  if (size == 1) return entry_last(x, 0);
  const int half = (size + 1) / 2;  // The halves of an odd length overlap, which does no harm.
  return max_last(maximum(slice_last(x, 0, half), slice_last(x, size - half, half)));
}

Expr log_sum_exp_last(const Expr& x) {
  const Expr largest = stop_gradient(maximum(max_last(x), x.number(-kLargest)));
  return largest + log(sum_last(exp(x - unsqueeze(largest))));
}

}  // namespace cobnut
