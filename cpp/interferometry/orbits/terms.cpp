// The likelihoods of positions and of radial velocities.
#include <algorithm>

#include "graph/ops.hpp"
#include "interferometry/likelihood/blocks.hpp"
#include "interferometry/orbits/measurements.hpp"
#include "interferometry/orbits/orbit.hpp"

namespace cobnut::interferometry {
namespace {

/// One value for all instruments, or one for each, spread over the velocities.
Expr per_instrument(const Parameters& parameters, const char* name, const Indices& instrument) {
  const Exprs values = parameters.list(name);
  if (values.size() <= 1) return values.empty() ? parameters.get(name, 0) : values[0];
  if (length(values) <= std::ranges::max(instrument))
    refuse(name, " has ", length(values), " entries, but there are more instruments");
  return gather(concatenate(values), instrument);
}

}  // namespace

void add_positions(Builder& builder, const Value& statement) {
  const Positions table = Positions::from(statement["table"]);
  if (table.size() == 0) refuse("there are no positions");
  const auto data = [&](const std::vector<double>& values) { return builder.graph().constant(values); };
  const SkyVector model = Orbit(builder, statement["orbit"]).offset_at(table.mjd);
  const Expr scale = Parameters(builder, statement).get("scale", 1, 0);
  const Expr l11 = data(table.l11);
  const Expr l21 = data(table.l21);
  const Expr l22 = data(table.l22);
  const Expr east = (model.east - data(table.dra)) / l11;
  const Expr north = (model.north - data(table.ddec) - l21 * east) / l22;
  const Expr each =
      group_log_density({}, 2, square(east / scale) + square(north / scale), log(l11 * l22) + 2 * log(scale));
  const std::string& name = statement["name"].string();
  const int size = table.size();
  builder.define(name, {});
  builder.pending().factors.push_back(
      {.name = name,
       .terms = {each},
       .rows =
           [=] {
             return weighted_rows(
                 {{east / stop_gradient(scale)}, {north / stop_gradient(scale)}, informed(scale.number(4), log(scale))},
                 size);
           },
       .residuals = [=] { return concatenate({east, north}) / scale; },
       .independent_residuals = 2 * size,
       .is_likelihood = true,
       .pointwise = [each] { return each; }});
  const auto draw = [=](Noise& noise, const Shape&) {
    const Expr first = scale * noise.normal({size});
    return concatenate_last({unsqueeze(model.east + l11 * first),
                             unsqueeze(model.north + l21 * first + l22 * scale * noise.normal({size}))});
  };
  builder.pending().observations.push_back(
      {.site = {.name = name, .shape = {size, 2}}, .distribution = {.draw = draw}});
}

void add_velocities(Builder& builder, const Value& statement) {
  const Velocities table = Velocities::from(statement["table"]);
  if (table.size() == 0) refuse("there are no velocities");
  Graph& graph = builder.graph();
  const Parameters parameters(builder, statement);
  const Expr ratio = parameters.size("massRatio");
  // Each star moves about the centre of mass by the other's share of the mass.
  const Expr is_secondary = graph.constant(std::vector<double>(table.star.begin(), table.star.end()));
  const Expr share = is_secondary - ratio / (1 + ratio);
  const Expr model =
      per_instrument(parameters, "gamma", table.instrument) +
      kAuPerDay / parameters.get("parallax") * share * Orbit(builder, statement["orbit"]).recession_at(table.mjd);
  const Expr sigma =
      widened(graph.constant(table.error), graph.constant(1), {per_instrument(parameters, "jitter", table.instrument)});
  add_block(builder, statement["name"].string(), independent_block({}, model, graph.constant(table.rv), sigma),
            table.size());
}

}  // namespace cobnut::interferometry
