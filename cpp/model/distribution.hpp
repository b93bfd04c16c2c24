// A distribution is a set of functions that build graph nodes, so none has a hand-written derivative.
#pragma once

#include <functional>

#include "model/noise.hpp"
#include "model/scope.hpp"
#include "model/transforms.hpp"

namespace cobnut {

/// An array whose Jacobian J adds JᵀJ to the Fisher matrix. It has `per_item` entries for each item
/// of the batch; if it has fewer, the items share them.
struct Row {
  Expr value;
  int per_item = 1;
};
using Rows = std::vector<Row>;

/// The row √information × quantity, with the information held fixed; null if the quantity is.
Row informed(const Expr& information, const Expr& quantity, int per_item = 1);

struct Distribution {
  Support support;
  /// For each item of the batch, given an x in the support and valid arguments.
  std::function<Expr(const Expr& x)> log_density;
  /// ln P(X > x) if `upper`, else ln P(X ≤ x), for x inside the support. Needed for truncation.
  std::function<Expr(const Expr& x, bool upper)> log_tail;
  /// The Fisher information, with x as a location. Without it, the score serves.
  std::function<Rows(const Expr& x)> rows;
  /// Standard normal residuals, where χ² has a meaning.
  std::function<Expr(const Expr& x)> residual;
  /// Null for an improper distribution.
  std::function<Expr(Noise& noise, const Shape& shape)> draw;
  /// Where the prior lies, and how wide it is, in the sampler's coordinates; null if about 0 ± 1.
  Expr location;
  Expr spread;
  Shape event;
  /// Whether, with fixed arguments, the density in the sampler's coordinates is a sum over them.
  bool separable = true;

  // Filled in from the arguments.
  std::string name;
  Shape batch;
  bool fixed = true;
  /// Truth values about arguments that vary: all of them, and those that the density does not
  /// enforce by turning to NaN.
  Exprs conditions;
  Exprs guards;
};

/// Reads and checks a distribution's arguments: constants now, and the others at each point.
class Arguments {
 public:
  Arguments(const Scope& scope, const Value& description) : scope_(scope), description_(description) {}

  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] const Value& raw(const char* name) const { return description_[name]; }

  /// The last `event_axes` axes of an argument are not part of the batch.
  Expr any(const char* name, int event_axes = 0);
  Expr real(const char* name, int event_axes = 0);
  Expr positive(const char* name, int event_axes = 0);
  /// A positive argument of which the density takes the logarithm.
  Expr scale(const char* name);
  Expr non_negative(const char* name);
  Expr probability(const char* name);
  Expr simplex(const char* name);
  void require(const Expr& truth, std::string_view name, const Expr& value, std::string_view rule,
               bool implied = false);
  /// Takes in the batch shape and conditions of a component.
  void include(const Distribution& part);

  /// Completes a distribution with what has been read.
  [[nodiscard]] Distribution finish(Distribution distribution) const;

 private:
  const Scope& scope_;
  const Value& description_;
  Distribution read_;
};

/// From `{ type, …arguments }`.
Distribution make_distribution(const Scope& scope, const Value& description);

struct Family {
  std::string_view name;
  Distribution (*make)(Arguments& arguments);
};
std::span<const Family> continuous_families();
std::span<const Family> discrete_families();
std::span<const Family> composite_families();

/// The density, and −∞ outside the support.
Expr guarded_log_density(const Distribution& distribution, const Expr& x);

/// ln P(lower ≤ X ≤ upper); either bound may be null.
Expr log_mass(const Distribution& distribution, const Expr& lower, const Expr& upper);
/// `log_tail` for any x.
Expr log_tail_anywhere(const Distribution& distribution, const Expr& x, bool upper);

/// The distribution restricted to bounds, with its normaliser.
Distribution truncated(const Distribution& distribution, const Expr& lower, const Expr& upper);

// Pieces that several families share.
Expr log_beta(const Expr& a, const Expr& b);
/// The part of a Student-t log density in `dimension` dimensions that depends on ν and on |r|².
Expr student_t_log_density(const Expr& nu, const Expr& dimension, const Expr& squared_residual);
/// The Fisher rows of that density for ln σ and ν.
Rows student_t_shape_rows(const Expr& nu, const Expr& dimension, const Expr& log_scale);
Rows dirichlet_rows(const Expr& concentration, const Expr& log_x);

}  // namespace cobnut
