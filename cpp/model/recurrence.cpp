// The step is evaluated for all t at once, with a placeholder for each lag of the result. Whatever
// does not depend on a placeholder is then already a vector operation. If the rest is linear it is
// one primitive; otherwise it alone is unrolled. A step that uses arrays at each t is unrolled whole.
#include "model/recurrence.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "graph/differentiate.hpp"
#include "graph/elementwise.hpp"
#include "graph/ops.hpp"
#include "model/builtins.hpp"

namespace cobnut {
namespace {

/// The value of each term of the step at the time that follows `entries`.
Exprs next_step(const Scope& scope, const std::string& name, const Exprs& entries, const Formula& step) {
  const auto earlier = [&](const std::vector<Subscript>& subscripts) {
    if (entries.empty()) refuse("'", name, "' has no earlier entries at t = 0; give its first ones in init");
    const Selection selection = select({length(entries)}, subscripts);
    Exprs picked;
    for (const int position : selection.positions) picked.push_back(entries[position]);
    return stack(scope.graph(), picked).with_shape(selection.shape);
  };
  const Scope::Loop loop{.name = name, .time = scope.graph().constant(length(entries)), .earlier = earlier};
  try {
    Exprs values = scope.evaluate_terms(step, &loop);
    if (values.back().rank() != 0)
      refuse("the step must give one number, not shape ", to_string(values.back().shape()));
    return values;
  } catch (const InputError& error) {
    refuse("at t = ", length(entries), ": ", error.what());
  }
}

/// Whether everything that varies with t is a scalar that came from scalars, entry by entry.
bool is_scalar_step(const std::string& name, const Formula& step, const Exprs& values) {
  using Kind = Term::Kind;
  std::vector<bool> varies;
  for (const Term& term : step.terms()) {
    const Expr& value = values[varies.size()];
    const bool is_self = term.kind == Kind::kName && term.text == name;
    varies.push_back(is_self || (term.kind == Kind::kName && term.text == "t") ||
                     std::ranges::any_of(term.children, [&](int child) { return child >= 0 && varies[child]; }));
    if (!varies.back() || term.kind == Kind::kName) continue;
    if (!value || value.rank() != 0) return false;
    if (term.kind != Kind::kIndex && !find_builtin(term.text).elementwise) return false;
  }
  return true;
}

/// The step for all t, as a function of the placeholders.
class VectorStep {
 public:
  VectorStep(const Scope& scope, const std::string& name, int start, int size, const Formula& step) {
    Graph& graph = scope.graph();
    std::vector<double> times(size - start);
    std::iota(times.begin(), times.end(), start);
    const Expr time = graph.constant(times);
    const auto earlier = [&](const std::vector<Subscript>& subscripts) {
      const Expr lag = time - subscripts[0].indices;
      has_fixed_lags_ &= lag.is_uniform();
      return placeholders_.try_emplace(static_cast<int>(lag.at(0)), graph.input(time.shape())).first->second;
    };
    const Scope::Loop loop{.name = name, .time = time, .earlier = earlier};
    value_ = broadcast_to(scope.evaluate_terms(step, &loop).back(), time.shape());

    for (const auto& entry : placeholders_) depends_.insert(entry.second.id());
    for (const int id : graph.ancestors({value_})) {
      if (std::ranges::none_of(graph.node(id).inputs, [&](int input) { return depends_.contains(input); })) continue;
      depends_.insert(id);
      sequential_.push_back(graph.expr(id));
    }
  }

  [[nodiscard]] bool has_fixed_lags() const { return has_fixed_lags_; }

  [[nodiscard]] bool is_linear() const {
    return std::ranges::all_of(sequential_, [&](const Expr& x) {
      const auto is_free = [&](int input) { return !depends_.contains(x.input(input).id()); };
      return x.is("add") || x.is("subtract") || (x.is("multiply") && (is_free(0) || is_free(1))) ||
             (x.is("where") && is_free(0));
    });
  }

  [[nodiscard]] Expr solve_linear(const Exprs& first) const {
    const Expr zero = value_.number(0);
    Indices lags;
    Exprs coefficients;
    for (const auto& [lag, placeholder] : placeholders_) {
      lags.push_back(lag);
      const Expr slope = push_forward(value_, {placeholder}, {value_.number(1).with_shape(placeholder.shape())});
      // Rows of the given entries reach back before the start, so one coefficient can serve for all.
      const bool same_throughout = slope.is_uniform() && lag >= length(first);
      coefficients.push_back(concatenate({(same_throughout ? slope : zero).with_shape({length(first)}), slope}));
    }
    Exprs drive = first;
    drive.push_back(broadcast_to(substitute([&](int) { return zero; }, std::identity{}), value_.shape()));
    return linear_recurrence(lags, coefficients, concatenate(drive));
  }

  /// The entry that follows `entries`, which is step number `index`.
  [[nodiscard]] Expr next(const Exprs& entries, int index) const {
    return substitute([&](int lag) { return entries.end()[-lag]; }, [&](const Expr& x) { return slice(x, index, 1); });
  }

 private:
  /// The step again, with `lagged(lag)` for each placeholder and `hoisted(x)` for each other array.
  [[nodiscard]] Expr substitute(const std::function<Expr(int)>& lagged,
                                const std::function<Expr(const Expr&)>& hoisted) const {
    std::unordered_map<int, Expr> replaced;
    for (const auto& [lag, placeholder] : placeholders_) replaced[placeholder.id()] = lagged(lag);
    const auto image = [&](const Expr& x) { return depends_.contains(x.id()) ? replaced[x.id()] : hoisted(x); };
    for (const Expr& x : sequential_) {
      Exprs operands;
      for (int i = 0; i < length(x.node().inputs); ++i) operands.push_back(image(x.input(i)));
      replaced[x.id()] = map(x.node().primitive, operands);
    }
    return image(value_);
  }

  std::map<int, Expr> placeholders_;
  bool has_fixed_lags_ = true;
  Expr value_;
  std::unordered_set<int> depends_;
  Exprs sequential_;
};

}  // namespace

Expr lower_recurrence(const Scope& scope, const std::string& name, int size, Exprs first, const Formula& step) {
  const int start = length(first);
  if (size < std::max(start, 1))
    refuse("the length is ", size, ", but it must be at least 1 and hold the ", start, " entries of init");
  Exprs entries = std::move(first);
  if (count({size}) > start && is_scalar_step(name, step, next_step(scope, name, entries, step))) {
    if (const VectorStep vector(scope, name, start, size, step); vector.has_fixed_lags()) {
      if (vector.is_linear()) return vector.solve_linear(entries);
      while (length(entries) < size) entries.push_back(vector.next(entries, length(entries) - start));
    }
  }
  while (length(entries) < size) entries.push_back(next_step(scope, name, entries, step).back());
  return concatenate(entries);
}

}  // namespace cobnut
