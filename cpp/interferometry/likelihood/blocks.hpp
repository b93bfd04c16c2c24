// The likelihood of each kind of observable, given a model's visibilities.
#pragma once

#include "interferometry/data/closure.hpp"
#include "interferometry/likelihood/marginalise.hpp"
#include "interferometry/sources/source.hpp"

namespace cobnut::interferometry {

/// V = flux / total. Phases need no division.
struct Visibility {
  Complex flux;
  Expr total;

  [[nodiscard]] Expr squared() const;
};

/// One dataset, with what the statement says about its errors.
struct Dataset {
  const Builder& builder;
  Value statement;
  Observations data;
  ClosureStructure closure;
  /// The degrees of freedom of heavy tails; null for normal errors.
  Expr nu;

  [[nodiscard]] Parameters section(const char* name) const { return {builder, statement[name]}; }
  [[nodiscard]] Expr constant(const std::vector<double>& values) const {
    return builder.scope().graph().constant(values);
  }
};

struct Block {
  std::string name;
  /// Arrays whose entries sum to the log likelihood, and those whose squares sum to χ².
  Exprs log_density;
  Exprs residuals;
  int independent = 0;
  std::function<Exprs()> rows;
  std::function<Expr()> pointwise;
  /// The model's values, and a draw of the data with its noise multiplied by a factor.
  std::function<Expr()> prediction;
  std::function<Expr(Noise&, double noise_scale)> draw;
};

/// The blocks that the data have: "vis" and "phi", or "modes". `dataset` must outlive them.
std::vector<Block> likelihood_blocks(const Dataset& dataset, const Visibility& model);
Block phase_block(const Dataset& dataset, const Visibility& model);

/// Independent data with errors `sigma`. `nuisance` gives any shared modes, in the data's units.
Block independent_block(const Expr& nu, const Expr& model, const Expr& observed, const Expr& sigma,
                        const SparseModes& nuisance = {});

/// Makes a block of `size` data a term of the model.
void add_block(Builder& builder, const std::string& name, const Block& block, int size);

/// Errors scaled, and then added to in quadrature.
Expr widened(const Expr& errors, const Expr& scale, const Exprs& added);

/// The log density and Fisher rows of residuals in independent groups, normal or Student-t.
/// `chi2` and `log_scale` are for each group, and the groups all have `dimension` independent rows.
Expr group_log_density(const Expr& nu, int dimension, const Expr& chi2, const Expr& log_scale);
/// What the groups' whitened residuals are multiplied by to make them rows.
Expr row_weight(const Expr& nu, int dimension, const Expr& chi2);
Exprs scale_rows(const Expr& nu, int dimension, const Expr& log_errors, int groups);

}  // namespace cobnut::interferometry
