// Lowers a model's statements to one graph.
#pragma once

#include <set>

#include "model/distribution.hpp"
#include "target/target.hpp"

namespace cobnut {

/// How to draw a site, given all that it depends on.
struct Simulation {
  Site site;
  Distribution distribution;  ///< Before truncation.
  Expr lower;
  Expr upper;
  bool ordered = false;
};

struct Variable {
  Site site;
  Support support;
  Expr input;  ///< The value itself, or its unconstrained coordinates.
  Expr value;
  /// The terms whose second derivatives go on the diagonal P, for each `Objective`.
  std::array<Expr, 2> diagonal_terms;
  Simulation simulation;
  Expr location;
  Expr spread;
  /// For a variable that is transformed together with others: its unbounded coordinates, from their own values.
  Expr joint_coordinates;
};

/// A warning, given when the value exceeds the limit at a fitted point.
struct Check {
  Expr value;
  double limit = 0;
  std::function<Warning(double value)> warning;
  /// The values of checks with the same pool are added, as when several datasets see one companion.
  std::string pool;
};

/// Arrays to be summed into the log density. Parts that only some algorithms need are built on demand.
struct Factor {
  std::string name;
  Exprs terms;
  std::function<Exprs()> rows;      ///< Null if its curvature is unknown.
  std::function<Expr()> residuals;  ///< For χ².
  int independent_residuals = 0;
  std::function<std::vector<Check>()> checks;
  bool in_fit = true;
  bool is_likelihood = false;
  bool is_penalty = false;  ///< Part of the prior, but not normalised.
  /// One log density for each independent observation, if there are such.
  std::function<Expr()> pointwise;
};

class Builder;
/// Statement kinds that other parts of the core add, by name.
using Extensions = std::map<std::string, void (*)(Builder&, const Value&), std::less<>>;

class Builder {
 public:
  enum class Inputs : std::uint8_t { kOwnParameters, kUnconstrained };

  /// Takes the data and options of `description`; its statements are passed to `add`.
  Builder(const Value& description, Inputs inputs, Extensions extensions);

  /// A statement that is refused leaves the model as it was.
  void add(const Value& statement);

  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] bool is_unconstrained() const { return inputs_ == Inputs::kUnconstrained; }
  /// Whether large products with constant matrices may run in single precision.
  [[nodiscard]] bool single_precision() const { return single_precision_; }
  /// Refuses a name that is taken, and takes it when the statement succeeds.
  void define(const std::string& name, const Expr& value, bool may_be_data = false);
  void record(const std::string& name, const Expr& value, double period = 0);
  /// Refuses a value that can leave [low, high] according to its prior, or as a constant.
  void require_within(const Expr& value, std::string_view name, double low, double high) const;

  struct Parts {
    std::vector<Variable> variables;
    std::vector<Factor> factors;
    Sites sites;
    Exprs site_values;
    std::vector<Simulation> observations;
    std::vector<std::string> improper;
  };
  /// What the statement in progress adds.
  Parts& pending() { return pending_; }
  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] Exprs inputs() const;

 private:
  void add_variable(const std::string& name, const Value& statement);
  void add_observation(const std::string& name, const Value& statement);
  void add_definition(const std::string& kind, const std::string& name, const Value& statement);
  void add_guards(const std::string& name, const Distribution& distribution);
  [[nodiscard]] Simulation read_distribution(const std::string& name, const Value& statement) const;

  Graph graph_;
  Scope scope_{graph_};
  Inputs inputs_;
  bool flat_coordinates_;
  bool single_precision_;
  Extensions extensions_;
  std::set<std::string> unobserved_data_;
  Parts parts_;
  Parts pending_;
  std::vector<std::pair<std::string, Expr>> pending_names_;
};

/// The rows as arrays, each weighted for the number of the `items` that share it.
Exprs weighted_rows(const Rows& rows, int items);

}  // namespace cobnut
