#pragma once

#include <functional>
#include <map>

#include "graph/graph.hpp"
#include "model/formula.hpp"
#include "model/indexing.hpp"
#include "model/value.hpp"

namespace cobnut {

/// A model's names, and the evaluation of formulas over them.
class Scope {
 public:
  /// What a recurrence adds while its step is evaluated.
  struct Loop {
    std::string name;
    Expr time;
    std::function<Expr(const std::vector<Subscript>&)> earlier;
  };

  explicit Scope(Graph& graph) : graph_(graph) {}

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] bool contains(const std::string& name) const { return names_.contains(name); }
  void define(const std::string& name, const Expr& value) { names_[name] = value; }
  [[nodiscard]] Expr find(const std::string& name) const;

  /// A number, a formula, an array `{ shape, values }`, or a list of these. Null gives null.
  [[nodiscard]] Expr evaluate(const Value& argument) const;
  /// The value of each of a formula's terms; the last is the formula's own.
  [[nodiscard]] Exprs evaluate_terms(const Formula& formula, const Loop* loop = nullptr) const;

 private:
  [[nodiscard]] Expr evaluate_term(const Term& term, const std::vector<Term>& terms, const Exprs& values,
                                   const Loop* loop) const;

  Graph& graph_;
  std::map<std::string, Expr> names_;
};

}  // namespace cobnut
