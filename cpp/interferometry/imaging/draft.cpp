// A phase can take any value next to V = 0, so a search that comes near a null is drawn into it and
// sticks. Here each leg is V / √((|V|² + a²)/2), with a its observed amplitude. That is the unit
// phasor wherever the model fits, and it passes smoothly through 0.
#include "interferometry/imaging/draft.hpp"

#include <algorithm>

#include "graph/ops.hpp"
#include "interferometry/likelihood/scene.hpp"

namespace cobnut::interferometry {
namespace {

/// A sample without a V² takes that of the next longer baseline.
std::vector<double> observed_powers(const Observations& data) {
  const auto reach = [&](int i) {
    return (data.u[i] * data.u[i] + data.v[i] * data.v[i]) / (data.wavel[i] * data.wavel[i]);
  };
  std::map<double, double> by_reach;
  std::vector<double> powers;
  for (int i = 0; i < length(data.vis); ++i)
    powers.push_back(by_reach[reach(i)] = std::max(data.vis[i], data.d_vis[i]));
  by_reach[kInfinity] = powers.empty() ? 0.01 : by_reach.rbegin()->second;
  for (int i = length(powers); i < data.samples(); ++i) powers.push_back(by_reach.lower_bound(reach(i))->second);
  return powers;
}

}  // namespace

void add_draft(Builder& builder, const Value& statement) {
  // The product's length only has to tell Δ = 0 from Δ = π; the V² see to the amplitudes.
  constexpr double kLengthError = 0.3;
  const Scene scene(builder, statement);
  const Observations& data = scene.data();
  Graph& graph = builder.graph();
  Exprs residuals;
  for (const Block& block : scene.blocks()) {
    if (block.name != "phi") residuals.push_back(block.residuals[0]);
  }
  if (!data.phi.empty()) {
    const Visibility& model = scene.visibility();
    const Complex legs =
        1 / (model.total * sqrt((model.squared() + graph.constant(observed_powers(data))) / 2)) * model.flux;
    const Expr observed = graph.constant(data.phi);
    Complex product{.re = cos(observed), .im = -sin(observed)};
    for (int leg = 0; leg < 3; ++leg) {
      Indices samples;
      for (int i = leg; i < length(data.triangles); i += 3) samples.push_back(data.triangles[i]);
      product = product * Complex{.re = gather(legs.re, samples), .im = (leg == 2 ? -1 : 1) * gather(legs.im, samples)};
    }
    const Expr variance =
        square(graph.constant(data.d_phi)) + square(Parameters(builder, statement["noise"]).get("phi_error", 0));
    residuals.insert(residuals.end(),
                     {product.im / sqrt(variance), (product.re - 1) / sqrt(variance + kLengthError * kLengthError)});
  }
  const Expr rows = concatenate(residuals);
  builder.pending().factors.push_back({.name = statement["name"].string(),
                                       .terms = {-0.5 * square(rows)},
                                       .rows = [rows] { return Exprs{rows}; },
                                       .residuals = [rows] { return rows; },
                                       .independent_residuals = rows.size() - length(data.phi)});
}

}  // namespace cobnut::interferometry
