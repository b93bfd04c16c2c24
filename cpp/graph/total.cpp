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
  Expr grouped;     ///< Besides them, many effects spread over the rows, as in `alpha[group]`.
  double cost = 0;  ///< Of evaluating the array directly, in multiply-adds.
};

bool is_affine_step(const Expr& x) {
  if (x.is("multiply") || x.is("product")) return x.input(0).is_constant() || x.input(1).is_constant();
  return x.is("add") || x.is("subtract") || x.is("gather");
}

bool is_grouping(const Expr& x, int rows) {
  constexpr int kFewGroups = 16;
  return x.is("gather") && x.size() == rows && x.input(0).size() > kFewGroups && 3 * x.input(0).size() <= rows;
}

AffineForm affine_form(const Expr& array) {
  AffineForm form;
  std::unordered_set<int> needed{array.id()};
  const Indices ancestors = array.graph().ancestors({array});
  for (const int id : ancestors | std::views::reverse) {
    const Expr x = array.graph().expr(id);
    if (!needed.contains(id) || x.is_constant()) continue;
    if (!form.grouped && is_grouping(x, array.size())) {
      form.grouped = x;
      continue;
    }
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

/// M (θ, 1), for a matrix with a column more than there are unknowns.
Expr applied(Graph& graph, const Matrix& matrix, const AffineForm& form) {
  const int rows = static_cast<int>(matrix.rows());
  const std::span<const double> by_column(matrix.data(), matrix.size());
  const Expr offset = graph.constant(by_column.last(rows));
  if (form.size == 0) return offset;
  return matmul(concatenate(form.unknowns), graph.constant(by_column.first(form.size * rows), {form.size, rows})) +
         offset;
}

/// Moves from `columns` their parts along each group's `weights`, and returns those parts as one row for each group.
Expr group_rows(const AffineForm& form, const Vector& weights, Matrix& columns) {
  const Indices& group = form.grouped.node().primitive->parameters();
  const Expr effects = form.grouped.input(0);
  Vector norms = Vector::Zero(effects.size());
  for (int i = 0; i < length(group); ++i) norms[group[i]] += weights[i] * weights[i];
  for (double& norm : norms) norm = std::sqrt(norm);
  const auto unit = [&](int i) { return weights[i] == 0 ? 0 : weights[i] / norms[group[i]]; };
  Matrix along = Matrix::Zero(effects.size(), columns.cols());
  for (int j = 0; j < columns.cols(); ++j) {
    for (int i = 0; i < length(group); ++i) along(group[i], j) += unit(i) * columns(i, j);
    for (int i = 0; i < length(group); ++i) columns(i, j) -= unit(i) * along(group[i], j);
  }
  return effects.graph().constant(span_of(norms)) * effects + applied(effects.graph(), along, form);
}

/// For r = Aθ + b, |r|² = |R (θ, 1)|², where [A b] = QR. Unlike AᵀA, R loses no digits. The columns of group
/// effects are orthogonal already, and each adds one row.
Expr shortened(const Expr& residuals) {
  const AffineForm form = affine_form(residuals);
  const int k = form.size;
  const int n = residuals.size();
  const double new_cost = static_cast<double>(k) * (k + (form.grouped ? form.grouped.input(0).size() : 0));
  if ((k == 0 && !form.grouped) || n < 2 * (k + 1) || new_cost > form.cost || static_cast<double>(n) * k > kMostEntries)
    return residuals;

  Graph& graph = residuals.graph();
  Exprs variables = form.unknowns;
  if (form.grouped) variables.push_back(form.grouped);
  Exprs changes;
  for (const Expr& variable : variables) changes.push_back(graph.input(variable.shape()));
  Program slopes({changes}, {push_forward(residuals, variables, changes)});
  Program offset({variables}, {residuals});
  Matrix columns(n, k + 1);
  for (int j = 0; j <= k; ++j) {
    Program& program = j < k ? slopes : offset;
    std::ranges::fill(program.input(), 0.0);
    if (j < k) program.input()[j] = 1;
    program.run();
    std::ranges::copy(program.output(0), columns.col(j).data());
  }
  Exprs parts;
  if (form.grouped) {
    // Each row must depend on its own entry alone, or a later product or gather has mixed the groups.
    const auto response = [&](auto change) {
      std::ranges::fill(slopes.input(), 0.0);
      for (int i = 0; i < n; ++i) slopes.input()[k + i] = change(i);
      slopes.run();
      return vector_of(slopes.output(0));
    };
    const auto probe = [](int i) { return 2 + std::sin(static_cast<double>(i) * i); };
    const Vector weights = response([](int) { return 1; });
    const Vector probed = response(probe);
    for (int i = 0; i < n; ++i) {
      if (!(std::abs(probed[i] - weights[i] * probe(i)) <= 1e-14 * std::abs(probed[i]))) return residuals;
    }
    parts.push_back(group_rows(form, weights, columns));
  }
  const Matrix r = triangular_factor(columns);
  if (!r.allFinite()) return residuals;
  parts.push_back(applied(graph, r, form));
  return concatenate(parts);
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
