#include "interferometry/likelihood/blocks.hpp"

#include <algorithm>

#include "graph/ops.hpp"
#include "interferometry/likelihood/nuisance.hpp"

namespace cobnut::interferometry {
namespace {

Block visibility_block(const Dataset& dataset, const Visibility& visibility) {
  const Observations& data = dataset.data;
  const Parameters noise = dataset.section("noise");
  const Expr model = slice(visibility.squared(), 0, length(data.vis));
  const Expr sigma = widened(dataset.constant(data.d_vis), noise.get("vis_scale", 1, 0),
                             {noise.get("vis_error", 0, 0), noise.get("vis_error_rel", 0, 0) * model});
  const SparseModes gains = dataset.statement["gains"] ? gain_modes(dataset.section("gains"), data) : SparseModes{};
  // A gain g in ln|V| changes V² by 2V²g to first order, which is meant for widths below about 0.2.
  SparseModes linear = gains;
  if (gains.values) linear.values = 2 * gains.values * gather(model, gains.rows);
  Block block = independent_block(dataset.nu, model, dataset.constant(data.vis), sigma, linear);
  block.name = "vis";
  if (gains.values) {
    block.draw = [=, plain = block.draw](Noise& random, double noise_scale) {
      const Expr amplitudes = gather(random.normal({std::ranges::max(gains.modes) + 1}), gains.modes);
      return plain(random, noise_scale) +
             model * expm1(2 * scatter_add(gains.values * amplitudes, gains.rows, model.size()));
    };
  }
  return block;
}

/// Rows of the operator that touch only amplitudes, or only phases, skip the other half.
Expr apply_modes(const Dataset& dataset, const std::array<Expr, 2>& halves, bool single_precision) {
  const Observations& data = dataset.data;
  const int n = data.samples();
  Expr result = dataset.constant({0}).with_shape({length(data.values)});
  for (int half = 0; half < 2; ++half) {
    Indices rows;
    std::vector<double> entries;
    for (int row = 0; row < length(data.values); ++row) {
      const auto part = std::span(data.operator_).subspan((2 * row + half) * n, n);
      if (std::ranges::count(part, 0.0) == n) continue;
      rows.push_back(row);
      entries.insert(entries.end(), part.begin(), part.end());
    }
    if (rows.empty()) continue;
    const Expr projected = constant_product(dataset.constant(entries).with_shape({length(rows), n}),
                                            unsqueeze(halves[half]), single_precision);
    result = result + scatter_add(projected.flat(), rows, length(data.values));
  }
  return result;
}

Block mode_block(const Dataset& dataset, const Visibility& visibility) {
  const Value& statement = dataset.statement;
  for (const auto& [name, value] : statement["noise"].object()) {
    if (name != "vis_scale" && name != "wavel_scale" && name != "north_angle")
      refuse("linear modes take vis_scale as their error scale, not ", name);
  }
  if (statement["gains"] || statement["closureOffsets"])
    refuse("gains and closure offsets cannot be used with linear modes");
  const Expr model =
      apply_modes(dataset, {0.5 * log(visibility.squared()), atan2(visibility.flux.im, visibility.flux.re)},
                  dataset.builder.single_precision());
  Block block =
      independent_block(dataset.nu, model, dataset.constant(dataset.data.values),
                        dataset.section("noise").get("vis_scale", 1, 0) * dataset.constant(dataset.data.errors));
  block.name = "modes";
  return block;
}

}  // namespace

Expr Visibility::squared() const { return (square(flux.re) + square(flux.im)) / square(total); }

Expr widened(const Expr& errors, const Expr& scale, const Exprs& added) {
  Expr variance;
  for (const Expr& term : added) {
    if (!term.equals(0)) variance = plus(variance, square(term));
  }
  return variance ? sqrt(square(scale * errors) + variance) : scale * errors;
}

Expr group_log_density(const Expr& nu, int dimension, const Expr& chi2, const Expr& log_scale) {
  return (nu ? student_t_log_density(nu, nu.number(dimension), chi2) : -0.5 * chi2 - dimension * kLogTwoPi / 2) -
         log_scale;
}

// An outlier's row is scaled down as in iteratively reweighted least squares, where the model may
// be steep; on average the weight is the Fisher information, (ν + d)/(ν + d + 2).
Expr row_weight(const Expr& nu, int dimension, const Expr& chi2) {
  return nu ? stop_gradient((nu + dimension) / sqrt((nu + chi2) * (nu + dimension + 2))) : chi2.number(1);
}

Exprs scale_rows(const Expr& nu, int dimension, const Expr& log_errors, int groups) {
  if (!nu) return weighted_rows({informed(log_errors.number(2), log_errors, dimension)}, groups);
  return weighted_rows(student_t_shape_rows(nu, nu.number(dimension),
                                            dimension == 1 ? log_errors : sum_last(transpose(log_errors)) / dimension),
                       groups);
}

Block independent_block(const Expr& nu, const Expr& model, const Expr& observed, const Expr& sigma,
                        const SparseModes& nuisance) {
  const int size = observed.size();
  const auto whiten = [=](const Expr& errors) {
    SparseModes modes = nuisance;
    if (modes.values) modes.values = modes.values / gather(errors, modes.rows);
    return marginalise((model - observed) / errors, modes);
  };
  const auto [residuals, log_normaliser] = whiten(sigma);
  const Expr each = group_log_density(nu, 1, square(residuals), log(sigma));
  Block block{.log_density = {each, -log_normaliser}, .residuals = {residuals}, .independent = size};
  block.rows = [=] {
    const Expr fixed_errors = whiten(stop_gradient(sigma)).residuals;
    Exprs rows = scale_rows(nu, 1, log(sigma), size);
    rows.push_back(row_weight(nu, 1, square(fixed_errors)) * fixed_errors);
    return rows;
  };
  if (!nuisance.values) block.pointwise = [each] { return each; };
  block.prediction = [=] { return broadcast_to(model, {size}); };
  block.draw = [=](Noise& noise, double noise_scale) {
    Expr deviate = noise.normal({size});
    if (nu) deviate = deviate * noise.student_factor(nu, {size});
    return model + noise_scale * sigma * deviate;
  };
  return block;
}

void add_block(Builder& builder, const std::string& name, const Block& block, int size) {
  builder.define(name, {});
  builder.pending().factors.push_back({.name = name,
                                       .terms = block.log_density,
                                       .rows = block.rows,
                                       .residuals = [parts = block.residuals] { return concatenate(parts); },
                                       .independent_residuals = block.independent,
                                       .is_likelihood = true,
                                       .pointwise = block.pointwise});
  builder.pending().observations.push_back(
      {.site = {.name = name, .shape = {size}},
       .distribution = {.draw = [draw = block.draw](Noise& noise, const Shape&) { return draw(noise, 1); }}});
}

std::vector<Block> likelihood_blocks(const Dataset& dataset, const Visibility& model) {
  if (dataset.data.has_modes()) return {mode_block(dataset, model)};
  std::vector<Block> blocks;
  if (!dataset.data.vis.empty()) blocks.push_back(visibility_block(dataset, model));
  if (!dataset.data.phi.empty()) blocks.push_back(phase_block(dataset, model));
  return blocks;
}

}  // namespace cobnut::interferometry
