#include "model/builder.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "math/constants.hpp"
#include "model/builtins.hpp"
#include "model/recurrence.hpp"

namespace cobnut {
namespace {

using Kind = Support::Kind;
constexpr int kMostSiteEntries = 1 << 23;

template <class T>
void move_into(std::vector<T>& to, std::vector<T>& from) {
  std::ranges::move(from, std::back_inserter(to));
}

std::function<Exprs()> no_rows() {
  return [] { return Exprs{}; };
}

/// The leading axes of `shape`, after checking that the distribution broadcasts to it.
Shape batch_shape(const Distribution& distribution, const Shape& shape) {
  const Shape own = with_last(distribution.batch, distribution.event);
  const int axes = length(distribution.event);
  if (!broadcasts_to(own, shape) ||
      !std::equal(distribution.event.begin(), distribution.event.end(), shape.end() - axes)) {
    refuse(distribution.name, " has shape ", to_string(own), ", which does not broadcast to shape ", to_string(shape));
  }
  return without_last(shape, axes);
}

std::function<Exprs()> rows_of(const Distribution& distribution, const Expr& x, int items) {
  return [=] {
    return weighted_rows(distribution.rows ? distribution.rows(x) : Rows{{.value = distribution.log_density(x)}},
                         items);
  };
}

void check_observed(const std::string& name, const Distribution& distribution, const Expr& x) {
  if (!x || !x.is_constant()) refuse("the observed values must be data, or a formula of data alone");
  for (int i = 0, end = x.size(); i < end; ++i) {
    if (!std::isfinite(x.at(i)))
      refuse(name, subscript(x.shape(), i), " is ", x.at(i), "; observations must be finite");
  }
  // Only the bounds that are constant can be checked now.
  Support known = distribution.support;
  if (known.lower && !known.lower.is_constant()) known.lower = {};
  if (known.upper && !known.upper.is_constant()) known.upper = {};
  const Expr valid = inside(known, x);
  for (int i = 0, end = valid.size(); i < end; ++i) {
    if (valid.at(i) != 0) continue;
    refuse(name, subscript(valid.shape(), i), valid.size() == x.size() ? text(" = ", x.at(i)) : "",
           " is outside the support of ", distribution.name, ": it must be ", describe(known, valid.shape(), i));
  }
}

/// ln n! for each ordered vector, which normalises it if its entries are alike; null otherwise.
Expr ordering_normaliser(const Distribution& distribution, const Shape& shape, const Expr& like) {
  const Support& support = distribution.support;
  if (shape.empty() || support.kind != Kind::kInterval) refuse("only a vector of real numbers can be ordered");
  for (const Expr& bound : {support.lower, support.upper}) {
    if (bound && !bound.is_uniform() && bound.shape().back() != 1)
      refuse("the entries of an ordered vector must share their bounds");
  }
  const bool alike = distribution.event.empty() && (distribution.batch.empty() || distribution.batch.back() == 1);
  return alike ? like.number(count(without_last(shape)) * std::lgamma(shape.back() + 1)) : Expr{};
}

}  // namespace

Exprs weighted_rows(const Rows& rows, int items) {
  Exprs result;
  for (const auto& [value, per_item] : rows) {
    if (!value || value.is_constant() || items == 0) continue;
    const int stored = value.node().size;
    result.push_back(std::sqrt(static_cast<double>(items) * per_item / stored) * value.with_shape({stored}));
  }
  return result;
}

Builder::Builder(const Value& description, Inputs inputs, Extensions extensions)
    : inputs_(inputs),
      flat_coordinates_(description["flatCoordinates"].flag(true)),
      single_precision_(description["singlePrecision"].flag()),
      extensions_(std::move(extensions)) {
  for (const auto& [name, array] : description["data"].object()) {
    scope_.define(name, scope_.evaluate(array));
    unobserved_data_.insert(name);
  }
}

void Builder::add(const Value& statement) {
  const std::string& kind = statement["kind"].string();
  const std::string& name = statement["name"].string();
  pending_ = {};
  pending_names_.clear();
  try {
    if (kind == "variable") {
      add_variable(name, statement);
    } else if (kind == "observation") {
      add_observation(name, statement);
    } else if (const auto extension = extensions_.find(kind); extension != extensions_.end()) {
      extension->second(*this, statement);
    } else {
      add_definition(kind, name, statement);
    }
  } catch (const InputError& error) {
    refuse(kind, " '", name, "': ", error.what());
  }
  for (const auto& [defined, value] : pending_names_) {
    if (unobserved_data_.erase(defined) == 0) scope_.define(defined, value);
  }
  move_into(parts_.variables, pending_.variables);
  move_into(parts_.factors, pending_.factors);
  move_into(parts_.sites, pending_.sites);
  move_into(parts_.site_values, pending_.site_values);
  move_into(parts_.observations, pending_.observations);
  move_into(parts_.improper, pending_.improper);
}

void Builder::define(const std::string& name, const Expr& value, bool may_be_data) {
  if (name.empty() || name.find('`') != std::string::npos) refuse("a name cannot be empty or hold a back-quote");
  const bool is_data = unobserved_data_.contains(name);
  if (scope_.contains(name) && !(may_be_data && is_data))
    refuse("the name '", name, "' is already ", is_data ? "in the data" : "defined");
  pending_names_.emplace_back(name, value);
}

void Builder::record(const std::string& name, const Expr& value, double period) {
  define(name, value);
  pending_.sites.push_back({.name = name, .shape = value.shape(), .period = period});
  pending_.site_values.push_back(value);
}

void Builder::require_within(const Expr& value, std::string_view name, double low, double high) const {
  Expr least = value;
  Expr most = value;
  const auto variable = std::ranges::find(parts_.variables, value.id(), [](const Variable& v) { return v.value.id(); });
  if (variable != parts_.variables.end()) {
    least = variable->support.lower ? variable->support.lower : value.number(-kInfinity);
    most = variable->support.upper ? variable->support.upper : value.number(kInfinity);
  }
  for (const Expr& end : {least, most}) {
    for (int i = 0; end.is_constant() && i < end.size(); ++i) {
      if (end.at(i) >= low && end.at(i) <= high) continue;
      refuse(name, " must be ", high == kInfinity ? text(low, " or more") : text("between ", low, " and ", high),
             value.is_constant() ? ", but is " : ", but its prior reaches ", end.at(i));
    }
  }
}

Exprs Builder::inputs() const {
  Exprs result;
  for (const Variable& variable : parts_.variables) result.push_back(variable.input);
  return result;
}

Simulation Builder::read_distribution(const std::string& name, const Value& statement) const {
  return {.site = {.name = name},
          .distribution = make_distribution(scope_, statement["distribution"]),
          .lower = scope_.evaluate(statement["lower"]),
          .upper = scope_.evaluate(statement["upper"]),
          .ordered = statement["ordered"].flag()};
}

void Builder::add_guards(const std::string& name, const Distribution& distribution) {
  for (const Expr& truth : distribution.guards) {
    pending_.factors.push_back({.name = name, .terms = {where(truth, truth.number(0), -kInfinity)}, .rows = no_rows()});
  }
}

void Builder::add_variable(const std::string& name, const Value& statement) {
  Simulation simulation = read_distribution(name, statement);
  Distribution prior = truncated(simulation.distribution, simulation.lower, simulation.upper);
  if (prior.support.kind == Kind::kIntegers) {
    refuse(
        prior.name,
        " is discrete, and gradient-based inference needs continuous variables; sum it out with Mixture or logsumexp");
  }
  const Shape shape = statement["shape"] ? whole_numbers(scope_.evaluate(statement["shape"]), "a size")
                                         : with_last(prior.batch, prior.event);
  if (std::ranges::any_of(shape, [](int size) { return size < 1; }))
    refuse("every size must be at least 1, but the shape is ", to_string(shape));
  const int items = count(batch_shape(prior, shape));
  if (double{1} * count(shape) + total_size(parts_.sites) > kMostSiteEntries)
    refuse("its shape ", to_string(shape), " takes the model past the limit of ", kMostSiteEntries,
           " entries in its sites");
  const Expr zero = graph_.constant(0);
  const Expr ordering = simulation.ordered ? ordering_normaliser(prior, shape, zero) : zero;
  if (!prior.draw || !ordering) pending_.improper.push_back(name);

  prior.support.ordered = simulation.ordered;
  Support support = prior.support;
  if (!flat_coordinates_) support.flat = nullptr;
  const bool own = inputs_ == Inputs::kOwnParameters;
  const Shape coordinates = coordinate_shape(support, shape);
  const Expr input = graph_.input(own ? shape : coordinates);
  const Constrained x = own ? Constrained{.value = input, .log_jacobian = zero} : constrain(support, input, shape);
  const Expr log_prior =
      broadcast_to(own ? guarded_log_density(prior, x.value) : prior.log_density(x.value), batch_shape(prior, shape));

  const bool on_diagonal = (prior.fixed && prior.separable && !simulation.ordered) || !prior.draw;
  const bool in_fit = prior.support.flat == nullptr || !prior.fixed;
  const Expr diagonal_prior = on_diagonal ? sum(log_prior) : zero;
  auto& factors = pending_.factors;
  factors.push_back({.name = name,
                     .terms = {log_prior},
                     .rows = on_diagonal ? no_rows() : rows_of(prior, x.value, items),
                     .in_fit = in_fit});
  factors.push_back({.name = name, .terms = {plus(x.log_jacobian, ordering)}, .rows = no_rows(), .in_fit = false});
  if (const Expr ring = x.ring_residual) {
    factors.push_back({.name = name, .terms = {-0.5 * square(ring)}, .rows = [ring] { return Exprs{ring}; }});
  }
  add_guards(name, prior);

  record(name, x.value, support.kind == Kind::kAngle ? support.upper.at(0) - support.lower.at(0) : 0);
  pending_.sites.back().coordinates = count(coordinates);
  simulation.site = pending_.sites.back();
  if (prior.name == "AngleVector") record(name + "_vec", own ? unconstrain(support, input) : input);
  pending_.variables.push_back({.site = simulation.site,
                                .support = support,
                                .input = input,
                                .value = x.value,
                                .diagonal_terms = {diagonal_prior + x.log_jacobian, in_fit ? diagonal_prior : zero},
                                .simulation = simulation,
                                .location = simulation.ordered ? Expr{} : prior.location,
                                .spread = simulation.ordered ? Expr{} : prior.spread});
}

void Builder::add_observation(const std::string& name, const Value& statement) {
  if (!statement["values"] && !scope_.contains(name)) refuse("no values were given, and the data have no '", name, "'");
  const Expr x = statement["values"] ? scope_.evaluate(statement["values"]) : scope_.find(name);
  define(name, x, true);
  Simulation simulation = read_distribution(name, statement);
  const Distribution likelihood = truncated(simulation.distribution, simulation.lower, simulation.upper);
  const Shape batch = batch_shape(likelihood, x.shape());
  check_observed(name, likelihood, x);
  const Expr log_density = broadcast_to(guarded_log_density(likelihood, x), batch);
  Factor factor{.name = name,
                .terms = {log_density},
                .rows = rows_of(likelihood, x, count(batch)),
                .is_likelihood = true,
                .pointwise = [log_density] { return log_density; }};
  if (likelihood.residual) {
    factor.residuals = [residual = likelihood.residual, x] { return residual(x); };
    factor.independent_residuals = x.size();
  }
  pending_.factors.push_back(std::move(factor));
  add_guards(name, likelihood);
  simulation.site.shape = x.shape();
  pending_.observations.push_back(std::move(simulation));
}

void Builder::add_definition(const std::string& kind, const std::string& name, const Value& statement) {
  Expr value = scope_.evaluate(statement["formula"]);
  if (kind == "recurrence") {
    Exprs first;
    for (const Value& entry : statement["init"].list()) {
      first.push_back(scope_.evaluate(entry));
      if (!first.back() || first.back().rank() != 0) refuse("each entry of init must be one number");
    }
    const Expr size = scope_.evaluate(statement["length"]);
    if (!size) refuse("the length is missing");
    value =
        lower_recurrence(scope_, name, whole_number(size, "the length"), first, Formula(statement["step"].string()));
  } else if (!value) {
    refuse("the formula is missing");
  } else if (kind == "potential") {
    pending_.factors.push_back({.name = name, .terms = {value}});
  } else if (kind == "residuals") {
    pending_.factors.push_back({.name = name,
                                .terms = {-0.5 * square(value)},
                                .rows = [value] { return Exprs{value}; },
                                .residuals = [value] { return value; },
                                .independent_residuals = value.size()});
  } else if (kind != "deterministic") {
    refuse("unknown kind of statement");
  }
  if (statement["record"].flag()) {
    record(name, value, statement["period"].number_or(0));
  } else {
    define(name, value);
  }
}

}  // namespace cobnut
