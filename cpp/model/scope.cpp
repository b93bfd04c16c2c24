#include "model/scope.hpp"

#include "graph/ops.hpp"
#include "math/constants.hpp"
#include "model/builtins.hpp"

namespace cobnut {

Expr Scope::find(const std::string& name) const {
  if (const auto found = names_.find(name); found != names_.end()) {
    if (!found->second) refuse("'", name, "' names a term of the density, which has no value");
    return found->second;
  }
  if (name == "pi") return graph_.constant(kPi);
  std::vector<std::string> known;
  for (const auto& entry : names_) known.push_back(entry.first);
  const std::string near = suggestion(name, known);
  refuse("unknown name '", name, "'.", near.empty() ? " Put it in the data, or define it before it is used." : near);
}

Expr Scope::evaluate(const Value& argument) const {
  switch (argument.kind()) {
    case Value::Kind::kNull:
      return {};
    case Value::Kind::kString:
      return evaluate_terms(Formula(argument.string())).back();
    case Value::Kind::kNumbers:
      return graph_.constant(argument.stored_numbers());
    case Value::Kind::kObject:
      return reshape(graph_.constant(argument["values"].numbers()), argument["shape"].integers());
    case Value::Kind::kList: {
      Exprs items;
      for (const Value& item : argument.list()) items.push_back(item ? evaluate(item) : graph_.constant(item.number()));
      return stack(graph_, items);
    }
    default:
      return graph_.constant(argument.number());
  }
}

Exprs Scope::evaluate_terms(const Formula& formula, const Loop* loop) const {
  Exprs values;
  for (const Term& term : formula.terms()) {
    try {
      values.push_back(evaluate_term(term, formula.terms(), values, loop));
      if (values.size() == formula.terms().size() && !values.back()) refuse("'", term.text, "' needs an index");
    } catch (const InputError& error) {
      formula.fail(term.position, error.what());
    }
  }
  return values;
}

Expr Scope::evaluate_term(const Term& term, const std::vector<Term>& terms, const Exprs& values,
                          const Loop* loop) const {
  using Kind = Term::Kind;
  // The recurrence's own name has no value until it is indexed.
  const auto value_of = [&](int child) {
    if (child >= 0 && !values[child])
      refuse("'", terms[child].text, "' needs an index, as in ", terms[child].text, "[t - 1]");
    return child < 0 ? Expr{} : values[child];
  };
  if (term.kind == Kind::kNumber) return graph_.constant(term.number);
  if (term.kind == Kind::kRange || term.kind == Kind::kNewAxis) return {};
  if (term.kind == Kind::kName) {
    if (loop != nullptr && term.text == loop->name) return {};
    return loop != nullptr && term.text == "t" ? loop->time : find(term.text);
  }
  if (term.kind == Kind::kIndex) {
    std::vector<Subscript> subscripts;
    for (const int child : std::span(term.children).subspan(1)) {
      if (terms[child].kind == Kind::kRange) {
        subscripts.push_back({.start = value_of(terms[child].children[0]), .end = value_of(terms[child].children[1])});
      } else {
        subscripts.push_back(terms[child].kind == Kind::kNewAxis ? Subscript{.new_axis = true}
                                                                 : Subscript{.indices = value_of(child)});
      }
    }
    const Expr& array = values[term.children[0]];
    if (!array && loop != nullptr) return loop->earlier(subscripts);
    Selection selection = select(array.shape(), subscripts);
    return gather(array, std::move(selection.positions)).with_shape(selection.shape);
  }

  Exprs arguments;
  for (const int child : term.children) arguments.push_back(value_of(child));
  if (term.kind == Kind::kVector) return stack(graph_, arguments);
  const Builtin& builtin = find_builtin(term.text);
  if (length(arguments) < builtin.least_arguments || length(arguments) > builtin.most_arguments) {
    refuse(term.text, " takes ", builtin.least_arguments,
           builtin.most_arguments > builtin.least_arguments ? text(" to ", builtin.most_arguments) : "",
           builtin.most_arguments == 1 ? " argument" : " arguments", ", not ", length(arguments));
  }
  return builtin.build(arguments);
}

}  // namespace cobnut
