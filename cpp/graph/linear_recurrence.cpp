// A linear recurrence is a banded triangular solve, x = (I − A)⁻¹ b. Its adjoint is the transposed
// solve, which runs backwards in time.
// Compiled for speed.
#include <algorithm>

#include "graph/ops.hpp"

namespace cobnut {
namespace {

/// x[t − lag], or x[t + lag] if `lag` is negative, with zeros shifted in.
Expr delayed(const Expr& x, int lag) {
  const int gap = std::min(std::abs(lag), x.size());
  const Expr zeros = x.number(0).with_shape({gap});
  return lag > 0 ? concatenate({zeros, slice(x, 0, x.size() - gap)})
                 : concatenate({slice(x, gap, x.size() - gap), zeros});
}

/// Its parameters are the lags; its inputs are the coefficients, lag after lag, and the drive.
class Recurrence final : public Operator<Recurrence> {
 public:
  Recurrence(const Indices& lags, bool backwards)
      : Operator(backwards ? "recurrence_transposed" : "recurrence", lags), backwards_(backwards) {}

  static Expr build(const Indices& lags, bool backwards, const Expr& coefficients, const Expr& drive) {
    const auto [scale, rest] = split_scale(drive);
    return scale * drive.graph().apply(std::make_shared<Recurrence>(lags, backwards),
                                       {dense(coefficients), dense(rest)}, drive.size());
  }

  void run(const Step& step) const {
    const Indices& lags = parameters();
    const double* a = step.in[0];
    const double* b = step.in[1];
    double* x = step.out;
    const int n = step.count;
    if (lags.size() == 1 && lags[0] == 1) {  // The usual case keeps its state in a register.
      if (backwards_) {
        double state = x[n - 1] = b[n - 1];
        for (int t = n - 2; t >= 0; --t) x[t] = state = b[t] + a[t + 1] * state;
      } else {
        double state = x[0] = b[0];
        for (int t = 1; t < n; ++t) x[t] = state = b[t] + a[t] * state;
      }
      return;
    }
    for (int i = 0; i < n; ++i) {
      const int t = backwards_ ? n - 1 - i : i;
      double total = b[t];
      for (int j = 0; j < length(lags); ++j) {
        if (lags[j] > i) continue;
        total += backwards_ ? a[j * n + t + lags[j]] * x[t + lags[j]] : a[j * n + t] * x[t - lags[j]];
      }
      x[t] = total;
    }
  }

  [[nodiscard]] Expr tangent(const Expr& out, int input, const Expr& change) const override {
    const Indices& lags = parameters();
    Expr drive = input == 1 ? change : Expr{};
    for (int j = 0; input == 0 && j < length(lags); ++j) {
      const Expr row = slice(change, j * out.size(), out.size());
      drive = plus(drive, backwards_ ? delayed(row * out, -lags[j]) : row * delayed(out, lags[j]));
    }
    return build(lags, backwards_, out.input(0), drive);
  }

  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override {
    Expr pulled = build(parameters(), !backwards_, out.input(0), cotangent);
    if (input == 1) return pulled;
    Exprs rows;
    for (const int lag : parameters())
      rows.push_back(backwards_ ? out * delayed(pulled, lag) : pulled * delayed(out, lag));
    return concatenate(rows);
  }

 private:
  bool backwards_;
};

}  // namespace

Expr linear_recurrence(const Indices& lags, const Exprs& coefficients, const Expr& drive) {
  return lags.empty() ? drive : Recurrence::build(lags, false, concatenate(coefficients), drive);
}

Expr cumsum_last(const Expr& x) {
  if (x.size() == 0) return x;
  // With the last axis first, each entry adds the one a whole row before it.
  const int rows = x.size() / x.shape().back();
  const Expr by_time = transpose(x.with_shape({rows, x.shape().back()}));
  const Expr sums = linear_recurrence({rows}, {x.number(1).with_shape({x.size()})}, by_time.flat());
  return transpose(sums.with_shape(by_time.shape())).with_shape(x.shape());
}

}  // namespace cobnut
