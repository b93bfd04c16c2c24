#include "model/distribution.hpp"

#include <algorithm>

#include "graph/ops.hpp"
#include "math/constants.hpp"

namespace cobnut {

Row informed(const Expr& information, const Expr& quantity, int per_item) {
  if (quantity.is_constant()) return {};
  return {.value = stop_gradient(sqrt(maximum(information, information.number(0)))) * quantity, .per_item = per_item};
}

Expr Arguments::any(const char* name, int event_axes) {
  Expr value = scope_.evaluate(raw(name));
  if (!value) refuse("the argument ", name, " is missing");
  if (value.rank() < event_axes)
    refuse(name, " must be a ", event_axes == 1 ? "vector" : "matrix", ", not shape ", to_string(value.shape()));
  read_.batch = broadcast_shapes(read_.batch, without_last(value.shape(), event_axes));
  read_.fixed &= value.is_constant();
  return value;
}

Expr Arguments::real(const char* name, int event_axes) {
  Expr value = any(name, event_axes);
  if (value.is_constant()) require(less(abs(value), value.number(kInfinity)), name, value, "finite");
  return value;
}

Expr Arguments::positive(const char* name, int event_axes) {
  Expr value = real(name, event_axes);
  require(less(value.number(0), value), name, value, "positive");
  return value;
}

Expr Arguments::scale(const char* name) {
  Expr value = real(name);
  require(less(value.number(0), value), name, value, "positive", true);
  return value;
}

Expr Arguments::non_negative(const char* name) {
  Expr value = real(name);
  require(less_equal(value.number(0), value), name, value, "0 or more");
  return value;
}

Expr Arguments::probability(const char* name) {
  Expr value = real(name);
  if (!value.is("logistic"))
    require(less_equal(value.number(0), value) * less_equal(value, value.number(1)), name, value, "between 0 and 1");
  return value;
}

Expr Arguments::simplex(const char* name) {
  Expr value = real(name, 1);
  require(less_equal(value.number(0), value), name, value, "0 or more");
  require(inside({.kind = Support::Kind::kSimplex}, value), text("the sum of ", name), sum_last(value), "1");
  return value;
}

void Arguments::require(const Expr& truth, std::string_view name, const Expr& value, std::string_view rule,
                        bool implied) {
  if (!truth.is_constant()) {
    read_.conditions.push_back(truth);
    if (!implied) read_.guards.push_back(truth);
    return;
  }
  for (int i = 0, end = truth.size(); i < end; ++i) {
    if (truth.at(i) == 0)
      refuse(name, subscript(truth.shape(), i), " must be ", rule, ", but is ",
             broadcast_to(value, truth.shape()).at(i));
  }
}

void Arguments::include(const Distribution& part) {
  read_.batch = broadcast_shapes(read_.batch, part.batch);
  read_.fixed &= part.fixed;
  std::ranges::copy(part.conditions, std::back_inserter(read_.conditions));
  std::ranges::copy(part.guards, std::back_inserter(read_.guards));
}

Distribution Arguments::finish(Distribution distribution) const {
  distribution.name = raw("type").string();
  distribution.batch = read_.batch;
  distribution.fixed = read_.fixed;
  distribution.conditions = read_.conditions;
  distribution.guards = read_.guards;
  return distribution;
}

Distribution make_distribution(const Scope& scope, const Value& description) {
  const std::string& type = description["type"].string();
  for (const auto families : {continuous_families(), discrete_families(), composite_families()}) {
    const auto family = std::ranges::find(families, type, &Family::name);
    if (family == families.end()) continue;
    try {
      Arguments arguments(scope, description);
      return arguments.finish(family->make(arguments));
    } catch (const InputError& error) {
      refuse(type, ": ", error.what());
    }
  }
  refuse("unknown distribution '", type, "'");
}

Expr guarded_log_density(const Distribution& distribution, const Expr& x) {
  Support closed = distribution.support;
  closed.open = false;
  Expr valid = inside(closed, x);
  while (valid.rank() > x.rank() - length(distribution.event)) valid = -max_last(-valid);
  return where(valid, distribution.log_density(x), -kInfinity);
}

Expr log_tail_anywhere(const Distribution& distribution, const Expr& x, bool upper) {
  const Support& support = distribution.support;
  const bool discrete = support.kind == Support::Kind::kIntegers;
  Expr tail = distribution.log_tail(discrete ? floor(x) : x, upper);
  if (support.lower || x.is_constant()) {
    tail = where((discrete ? less : less_equal)(x, support.lower ? support.lower : x.number(-kInfinity)),
                 upper ? 0 : -kInfinity, tail);
  }
  if (support.upper || x.is_constant()) {
    tail = where(less_equal(support.upper ? support.upper : x.number(kInfinity), x), upper ? -kInfinity : 0, tail);
  }
  return tail;
}

Expr log_mass(const Distribution& distribution, const Expr& lower, const Expr& upper) {
  const auto tail = [&](const Expr& x, bool above) { return log_tail_anywhere(distribution, x, above); };
  if (!lower) return tail(upper, false);
  const Expr start = distribution.support.kind == Support::Kind::kIntegers ? -floor(-lower) - 1 : lower;
  if (!upper) return tail(start, true);
  // The difference is taken in the tail where both terms are small.
  const auto difference = [](const Expr& a, const Expr& b) { return a + log(-expm1(b - a)); };
  return where(less(tail(start, true), tail(start, false)), difference(tail(start, true), tail(upper, true)),
               difference(tail(upper, false), tail(start, false)));
}

Distribution truncated(const Distribution& distribution, const Expr& lower, const Expr& upper) {
  if (!lower && !upper) return distribution;
  Distribution result = distribution;
  result.location = result.spread = {};
  Support& support = result.support;
  for (const Expr& bound : {lower, upper}) {
    if (!bound) continue;
    result.batch = broadcast_shapes(result.batch, bound.shape());
    result.fixed &= bound.is_constant();
  }
  if (lower) support.lower = support.lower ? maximum(lower, support.lower) : lower;
  if (upper) support.upper = support.upper ? minimum(upper, support.upper) : upper;
  if (support.lower && support.upper) {
    const Expr room = (support.kind == Support::Kind::kIntegers ? less_equal : less)(support.lower, support.upper);
    for (int i = 0; room.is_constant() && i < room.size(); ++i) {
      if (room.at(i) == 0) refuse("the bounds leave no room: the value must be ", describe(support, room.shape(), i));
    }
  }
  if (distribution.name == "Flat") return result;
  if (!distribution.log_tail)
    refuse(distribution.name, " cannot be truncated, since the normaliser cannot be computed");
  const Expr normaliser = log_mass(distribution, lower, upper);
  if (normaliser.is_constant() && !less(normaliser.number(-kInfinity), normaliser).equals(1)) {
    refuse("the bounds are so far in the tail of ", distribution.name, " that the normaliser cannot be computed");
  }
  result.log_density = [whole = distribution.log_density, normaliser](const Expr& x) { return whole(x) - normaliser; };
  // The score of a latent value vanishes at the mode, so the untruncated rows are kept for it.
  result.rows = [whole = distribution.rows, density = result.log_density](const Expr& x) {
    return whole && !x.is_constant() ? whole(x) : Rows{{.value = density(x)}};
  };
  result.residual = nullptr;
  return result;
}

}  // namespace cobnut
