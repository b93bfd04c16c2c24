#include "graph/total.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "graph/differentiate.hpp"
#include "graph/ops.hpp"
#include "graph/program.hpp"
#include "math/eigen.hpp"

namespace cobnut {
namespace {

constexpr int kMostUnknowns = 256;

/// The few small nodes of which a long array is an affine function, with constant coefficients.
struct AffineForm {
  Exprs unknowns;
  int size = 0;
  double cost = 0;  ///< Of evaluating the array directly, in multiply-adds.
};

bool is_affine_step(const Expr& x) {
  if (x.is("multiply") || x.is("product")) return x.input(0).is_constant() || x.input(1).is_constant();
  return x.is("add") || x.is("subtract") || x.is("gather");
}

AffineForm affine_form(const Expr& array) {
  AffineForm form;
  std::unordered_set<int> needed{array.id()};
  const Indices ancestors = array.graph().ancestors({array});
  for (const int id : ancestors | std::views::reverse) {
    const Expr x = array.graph().expr(id);
    if (!needed.contains(id) || x.is_constant()) continue;
    if (x.size() < array.size() || !is_affine_step(x)) {
      form.unknowns.push_back(x);
      form.size += x.size();
      if (form.size > kMostUnknowns) return {};
      continue;
    }
    form.cost += x.is("product") ? std::max(x.input(0).size(), x.input(1).size()) : x.size();
    needed.insert(x.node().inputs.begin(), x.node().inputs.end());
  }
  std::ranges::reverse(form.unknowns);
  return form;
}

/// For r = Aθ + b, |r|² = |R (θ, 1)|², where [A b] = QR. Unlike AᵀA, R loses no digits.
Expr shortened(const Expr& residuals) {
  const AffineForm form = affine_form(residuals);
  const int k = form.size;
  const int n = residuals.size();
  if (k == 0 || n < 2 * (k + 1) || k * k > form.cost || static_cast<double>(n) * k > kMostEntries) return residuals;

  Graph& graph = residuals.graph();
  Exprs changes;
  for (const Expr& unknown : form.unknowns) changes.push_back(graph.input(unknown.shape()));
  Program slopes({changes}, {push_forward(residuals, form.unknowns, changes)});
  Program offset({form.unknowns}, {residuals});
  Matrix columns(n, k + 1);
  for (int j = 0; j <= k; ++j) {
    Program& program = j < k ? slopes : offset;
    std::ranges::fill(program.input(), 0.0);
    if (j < k) program.input()[j] = 1;
    program.run();
    std::ranges::copy(program.output(0), columns.col(j).data());
  }
  const Matrix r = triangular_factor(columns);
  if (!r.allFinite()) return residuals;
  const std::span<const double> by_column(r.data(), r.size());
  return matmul(concatenate(form.unknowns), graph.constant(by_column.first(k * (k + 1)), {k, k + 1})) +
         graph.constant(by_column.last(k + 1));
}

Expr distribute(const Expr& x, int& budget) {
  if (x.is_uniform() || x.is_constant() || --budget < 0) return sum(x);
  const auto part = [&](int which) { return distribute(x.input(which).with_shape(x.shape()), budget); };
  if (x.is("add") || x.is("subtract")) {
    const Expr first = part(0);
    return x.is("add") ? first + part(1) : first - part(1);
  }
  if (const auto [scale, rest] = split_scale(x); !scale.equals(1)) return scale * distribute(rest, budget);
  if (x.is("multiply") && x.input(0).id() == x.input(1).id()) return sum(square(shortened(x.input(0))));
  return sum(x);
}

}  // namespace

Expr total(const Expr& log_density) {
  int budget = 64;  // Shared subexpressions could otherwise be expanded exponentially often.
  return distribute(log_density, budget);
}

}  // namespace cobnut
