// The closure-phase likelihood, for residuals Δ = model − data with errors σ.
// Lone triangles are von Mises, with residual 2 sin(Δ/2)/σ. In correlated groups, sin Δ/σ is whitened
// group by group, and rows (1 − cos Δ)/σ remove the false minimum that sines have at Δ = π.
#include <algorithm>

#include "graph/ops.hpp"
#include "interferometry/likelihood/blocks.hpp"
#include "interferometry/likelihood/closure_phasor.hpp"
#include "interferometry/likelihood/nuisance.hpp"

namespace cobnut::interferometry {
namespace {

/// An Eigen matrix as a constant of the graph, which sees its transpose.
Expr transposed_constant(Graph& graph, const Matrix& matrix) {
  return graph.constant({matrix.data(), static_cast<std::size_t>(matrix.size())},
                        {static_cast<int>(matrix.cols()), static_cast<int>(matrix.rows())});
}

/// Everything here is in the order of the closure patterns: triangle by triangle, groups fastest.
class Phases {
 public:
  Phases(const Dataset& dataset, const Visibility& model)
      : dataset_(dataset), graph_(model.total.graph()), order_(dataset.closure.order()) {
    const Observations& data = dataset.data;
    Indices legs;
    std::vector<double> errors;
    for (const int i : order_) {
      legs.insert(legs.end(), &data.triangles[3 * i], &data.triangles[3 * i] + 3);
      observed_.push_back(data.phi[i]);
      errors.push_back(data.d_phi[i]);
    }
    const Parameters noise = dataset.section("noise");
    sigma_ = widened(graph_.constant(errors), noise.get("phi_scale", 1, 0), {noise.get("phi_error", 0, 0)});
    phasor_ = closure_phasor(model.flux, legs, observed_);
    if (dataset.statement["closureOffsets"]) offsets_ = offset_modes(dataset.section("closureOffsets"), data, order_);
  }

  [[nodiscard]] Block lone() const {
    const Expr nu = dataset_.nu;
    const Expr chi2 = 2 * (1 - phasor_.re) / square(sigma_);
    const Expr log_scale = nu ? log(sigma_) : kLogTwoPi / 2 + log(scaled_bessel_i(0, 1 / square(sigma_)));
    const Expr each = group_log_density(nu, 1, chi2, log_scale);
    const Expr chord = 2 * sin(0.5 * atan2(phasor_.im, phasor_.re));
    const auto rows = [=, sigma = sigma_] {
      Exprs all = scale_rows(nu, 1, log(sigma), chord.size());
      all.push_back(row_weight(nu, 1, chi2) * chord / stop_gradient(sigma));
      return all;
    };
    return {.log_density = {each}, .residuals = {chord / sigma_}, .rows = rows, .pointwise = [each] { return each; }};
  }

  [[nodiscard]] Block correlated() const {
    const Expr nu = dataset_.nu;
    const std::vector<Groups> all = groups(sigma_);
    Block block;
    Exprs each;
    for (const Groups& groups : all) {
      const Expr log_scale = sum_over_rows(groups.log_errors);
      each.push_back(group_log_density(nu, groups.rank, groups.chi2(), log_scale));
      if (!nu) block.log_density.push_back(group_log_density(nu, groups.rank, graph_.constant(0), log_scale));
    }
    const Whitened whitened = with_offsets(all, sigma_);
    block.residuals = {whitened.residuals, (1 - phasor_.re) / sigma_};
    if (nu) {
      block.log_density = each;
    } else {
      block.log_density.insert(block.log_density.end(), {-0.5 * square(block.residuals[0]),
                                                         -0.5 * square(block.residuals[1]), -whitened.log_normaliser});
    }
    if (!offsets_.values) block.pointwise = [each] { return concatenate(each); };
    return block;
  }

  [[nodiscard]] Exprs correlated_rows() const {
    const Expr nu = dataset_.nu;
    const Expr fixed = stop_gradient(sigma_);
    std::vector<Groups> all = groups(fixed);
    Exprs rows;
    for (Groups& groups : all) {
      const Expr weight = row_weight(nu, groups.rank, groups.chi2());
      groups.whitened = weight * groups.whitened;
      rows.push_back(weight * groups.penalty);
    }
    rows.push_back(with_offsets(all, fixed).residuals);
    for (const Groups& groups : groups(sigma_))
      std::ranges::copy(scale_rows(nu, groups.rank, groups.log_errors, groups.whitened.shape()[1]),
                        std::back_inserter(rows));
    return rows;
  }

  [[nodiscard]] bool is_correlated() const { return dataset_.closure.is_correlated() || offsets_.values; }

  [[nodiscard]] Expr prediction() const { return in_data_order(graph_.constant(0)); }

  /// Closure noise is σ (Tε)/√3 with one ε for each baseline, which has exactly the correlation R.
  [[nodiscard]] Expr draw(Noise& noise, double noise_scale) const {
    const Expr nu = dataset_.nu;
    Exprs deviates;
    for (const ClosurePattern& pattern : dataset_.closure.patterns) {
      const Expr incidence = transpose(transposed_constant(graph_, pattern.incidence));
      Expr deviate = matmul(incidence, noise.normal({incidence.shape()[1], pattern.groups})) / std::numbers::sqrt3;
      if (nu) deviate = deviate * noise.student_factor(nu, {pattern.groups});
      deviates.push_back(deviate);
    }
    Expr change = noise_scale * sigma_ * concatenate(deviates);
    if (offsets_.values) {
      change = change + scatter_add(offsets_.values *
                                        gather(noise.normal({std::ranges::max(offsets_.modes) + 1}), offsets_.modes),
                                    offsets_.rows, length(order_));
    }
    return in_data_order(change);
  }

 private:
  /// The groups of one pattern; each array has a column for each group.
  struct Groups {
    int rank;
    Expr whitened, penalty, log_errors;
    [[nodiscard]] Expr chi2() const { return sum_over_rows(square(whitened)) + sum_over_rows(square(penalty)); }
  };

  static Expr sum_over_rows(const Expr& x) {
    const auto [rows, columns] = std::pair(x.shape()[0], x.shape()[1]);
    Expr total;
    if (rows > columns) return sum_last(transpose(x));
    if (x.is("add"))
      return sum_over_rows(x.input(0).with_shape(x.shape())) + sum_over_rows(x.input(1).with_shape(x.shape()));
    for (int row = 0; row < rows; ++row) total = plus(total, slice(x, row * columns, columns));
    return total;
  }

  /// ln e_j, where Π e_j² = det(QRQᵀ) det(QDQᵀ) for the basis Q of the pattern and D = diag σ².
  [[nodiscard]] Expr log_errors(const ClosurePattern& pattern, const Expr& sigma) const {
    const int rank = pattern.rank();
    const Expr basis = transposed_constant(graph_, pattern.spectrum.vectors);
    const Expr log_variances = unsqueeze(log(graph_.constant(span_of(pattern.spectrum.values))));
    if (sigma.is_uniform())
      return broadcast_to(0.5 * log_variances + log(sigma.with_shape({})), {rank, pattern.groups});
    const auto [scale, rest] = split_scale(sigma);
    const Expr weighted = basis * transpose(square(rest)).with_shape({pattern.groups, 1, pattern.triangles()});
    return log(scale) + (0.5 * log_variances + transpose(log(diagonal(cholesky(matmul(weighted, transpose(basis)))))));
  }

  [[nodiscard]] std::vector<Groups> groups(const Expr& sigma) const {
    std::vector<Groups> result;
    int first = 0;
    for (const ClosurePattern& pattern : dataset_.closure.patterns) {
      const auto own = [&](const Expr& x) {
        return slice(x, first, length(pattern.members)).with_shape({pattern.triangles(), pattern.groups});
      };
      result.push_back(
          {.rank = pattern.rank(),
           .whitened = matmul(transposed_constant(graph_, pattern.whitening_transposed()), own(phasor_.im / sigma)),
           .penalty = own((1 - phasor_.re) / sigma),
           .log_errors = log_errors(pattern, own(sigma))});
      first += length(pattern.members);
    }
    return result;
  }

  [[nodiscard]] Whitened with_offsets(const std::vector<Groups>& all, const Expr& sigma) const {
    Exprs parts;
    for (const Groups& groups : all) parts.push_back(groups.whitened);
    SparseModes modes = offsets_;
    if (modes.values) modes.values = modes.values / gather(sigma, modes.rows);
    return marginalise(concatenate(parts), whitened_modes(modes, dataset_.closure));
  }

  /// The model's closure phases plus `change`, wrapped.
  [[nodiscard]] Expr in_data_order(const Expr& change) const {
    const Expr shift = graph_.constant(observed_) + change;
    const Complex turned = phasor_ * Complex{.re = cos(shift), .im = sin(shift)};
    return scatter_add(atan2(turned.im, turned.re), order_, length(order_));
  }

  const Dataset& dataset_;
  Graph& graph_;
  Indices order_;
  std::vector<double> observed_;
  Expr sigma_;
  Complex phasor_;
  SparseModes offsets_;
};

}  // namespace

Block phase_block(const Dataset& dataset, const Visibility& model) {
  const auto phases = std::make_shared<const Phases>(dataset, model);
  Block block = phases->is_correlated() ? phases->correlated() : phases->lone();
  if (phases->is_correlated()) block.rows = [phases] { return phases->correlated_rows(); };
  block.name = "phi";
  block.independent = dataset.closure.independent();
  block.prediction = [phases] { return phases->prediction(); };
  block.draw = [phases](Noise& noise, double noise_scale) { return phases->draw(noise, noise_scale); };
  return block;
}

}  // namespace cobnut::interferometry
