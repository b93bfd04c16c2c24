// The likelihoods of positions and of radial velocities.
#include <algorithm>

#include "graph/ops.hpp"
#include "interferometry/likelihood/blocks.hpp"
#include "interferometry/orbits/measurements.hpp"
#include "interferometry/orbits/orbit.hpp"

namespace cobnut::interferometry {
namespace {

/// A value for each series, spread over the velocities.
Expr per_series(const Builder& builder, const Value& given, const Indices& series, const char* name, double low) {
  Exprs values;
  const Value entries = given.kind() == Value::Kind::kNumbers ? list_value(given.numbers()) : given;
  for (const Value& entry : entries.list())
    values.push_back(Parameters(builder, Value::Object{{name, entry}}).get(name, 0, low));
  if (length(values) <= std::ranges::max(series)) refuse(name, " needs an entry for each series");
  const bool shared = std::ranges::count(values, values[0].id(), &Expr::id) == length(values);
  return shared ? values[0] : gather(concatenate(values), series);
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
  const Expr model =
      per_series(builder, statement["gamma"], table.series, "gamma", -kInfinity) +
      Orbit(builder, statement["orbit"]).velocity_at(table.mjd, table.star, Parameters(builder, statement));
  const Expr sigma = widened(graph.constant(table.error), graph.constant(1),
                             {per_series(builder, statement["jitter"], table.series, "jitter", 0)});
  add_block(builder, statement["name"].string(), independent_block({}, model, graph.constant(table.rv), sigma),
            table.size());
}

}  // namespace cobnut::interferometry
