// Priors on quantities that are not coordinates of their own.
#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/orbits/chart.hpp"
#include "interferometry/orbits/orbit.hpp"

namespace cobnut::interferometry {
namespace {

/// One element, and what it is in the model.
struct Member {
  const char* key;
  Expr Elements::* element;
  double unit;
  double most;  ///< 360 for an angle that wraps.
};

constexpr std::array kMembers{
    Member{"period", &Elements::period, 1, kInfinity},
    Member{"ecc", &Elements::ecc, 1, 1},
    Member{"a_mas", &Elements::a, 1, kInfinity},
    Member{"inc", &Elements::inc, kDegree, 180},
    Member{"omega", &Elements::omega, kDegree, 360},
    Member{"Omega", &Elements::node, kDegree, 360},
    Member{"meanAnomaly", &Elements::mean_anomaly, kDegree, 360},
    Member{"positionAngle", &Elements::mean_anomaly, kDegree, 360},
};

Simulation read_prior(const Scope& scope, const Value& given) {
  return {.distribution = make_distribution(scope, given["distribution"]),
          .lower = scope.evaluate(given["lower"]),
          .upper = scope.evaluate(given["upper"])};
}

Distribution scalar_prior(const Simulation& read) {
  Distribution prior = truncated(read.distribution, read.lower, read.upper);
  if (!prior.batch.empty() || !prior.event.empty() || prior.support.kind == Support::Kind::kIntegers)
    refuse("a prior must describe one real number, but this ", prior.name, " does not");
  if (prior.name == "VonMises") refuse("an orbit's angles are in degrees, so use AngleVector instead of VonMises");
  return prior;
}

double bound_or(const Expr& bound, double otherwise) { return bound && bound.is_constant() ? bound.at(0) : otherwise; }

void add_prior_factors(Builder& builder, const std::string& name, const Distribution& prior, const Expr& x,
                       const Expr& extra) {
  builder.pending().factors.push_back({.name = name,
                                       .terms = {plus(prior.log_density(x), extra)},
                                       .rows = [=] { return weighted_rows(prior.rows ? prior.rows(x) : Rows{}, 1); },
                                       .in_fit = prior.support.flat == nullptr});
  builder.pending().factors.push_back({.name = name,
                                       .terms = {where(inside(prior.support, x), x.number(0), -kInfinity)},
                                       .rows = [] { return Exprs{}; }});
}

/// The turn that starts at a prior's lower bound, or is centred on it.
Expr within_turn(const Expr& degrees, const Distribution& prior) {
  return degrees - 360 * floor((degrees - bound_or(prior.support.lower, bound_or(prior.location, 180) - 180)) / 360);
}

struct JointVariable {
  Member member;
  Distribution prior;
  Variable variable;
};

Chart chart_for(const Value& settings, const std::vector<JointVariable>& joint) {
  constexpr double kWidestLogRange = 60;
  const std::string& kind = settings["kind"].string();
  Chart chart{.kind = kind == "state" ? Chart::Kind::kState
                      : kind == "arc" ? Chart::Kind::kArc
                                      : Chart::Kind::kElements,
              .is_eccentric = false,
              .is_on_sky = false,
              .is_retrograde = settings["retrograde"].flag(),
              .softening = settings["softening"].number(),
              .ring_width = settings["ringWidth"].number(),
              .lead = settings["lead"].number_or(0),
              .length = settings["length"].number_or(1),
              .time = settings["time"].number_or(1)};
  for (const auto& [member, prior, variable] : joint) {
    const double low = bound_or(prior.support.lower, 0);
    const double high = bound_or(prior.support.upper, member.most);
    if (low < 0 && member.most != 360) refuse(member.key, " cannot be negative, but its prior reaches ", low);
    if (high > member.most && member.most != 360)
      refuse(member.key, " cannot pass ", member.most, ", but its prior reaches ", high);
    if (member.element == &Elements::ecc) {
      chart.is_eccentric = true;
      chart.most_ecc = chart.kind == Chart::Kind::kElements ? high : 1;
    } else if (member.element == &Elements::a) {
      chart.is_on_sky = true;
      chart.most_log_a = std::min(std::log(high), kWidestLogRange / 2);
      chart.least_log_a = std::max(std::log(low), chart.most_log_a - kWidestLogRange);
    }
  }
  if (settings["node"]) chart.node = kDegree * settings["node"].number();
  return chart;
}

/// Gives the variables their values from the chart's coordinates.
void place_in_chart(Builder& builder, const Chart& chart, const Expr& period, std::vector<JointVariable>& joint) {
  Exprs coordinates;
  for (auto& [member, prior, variable] : joint) {
    const int size = variable.site.coordinates;
    variable.input = builder.graph().input({size});
    for (int i = 0; i < size; ++i) coordinates.push_back(slice(variable.input, i, 1).with_shape({}));
    // This is no part of the density: it stands for the prior's curvature where the data give none.
    variable.diagonal_terms = {-0.5 * sum(square(variable.input)), variable.input.number(0)};
  }
  const ChartPoint point = point_at(chart, coordinates, period);
  Expr log_jacobian = point.log_jacobian;
  for (auto& [member, prior, variable] : joint) {
    const bool is_position_angle = std::string_view(member.key) == "positionAngle";
    if (is_position_angle) log_jacobian = log_jacobian - phase_at(point.elements, point.position_angle).log_jacobian;
    const Expr value = (is_position_angle ? point.position_angle : point.elements.*member.element) / member.unit;
    variable.value = member.most == 360 ? within_turn(value, prior) : value;
    log_jacobian = log_jacobian - std::log(member.unit);
  }
  auto& factors = builder.pending().factors;
  factors.push_back(
      {.name = "chart", .terms = {log_jacobian}, .rows = [rows = point.rows] { return rows; }, .in_fit = false});
  if (const Expr ring = point.ring_residual)
    factors.push_back({.name = "chart", .terms = {-0.5 * square(ring)}, .rows = [ring] { return Exprs{ring}; }});
}

/// Makes the variables their own inputs, and gives them their coordinates.
void find_in_chart(Builder& builder, const Chart& chart, const Expr& period, std::vector<JointVariable>& joint) {
  const Expr zero = builder.graph().constant(0);
  Elements elements{.period = period, .ecc = zero, .omega = zero};
  for (auto& [member, prior, variable] : joint) {
    variable.value = variable.input = builder.graph().input({});
    const Expr value = member.unit * variable.value;
    const bool is_position_angle = std::string_view(member.key) == "positionAngle";
    elements.*member.element = is_position_angle ? phase_at(elements, value).mean_anomaly : value;
  }
  const Exprs coordinates = coordinates_of(chart, elements);
  auto next = coordinates.begin();
  for (auto& [member, prior, variable] : joint) {
    variable.joint_coordinates = concatenate(Exprs(next, next + variable.site.coordinates));
    next += variable.site.coordinates;
  }
}

}  // namespace

void add_elements(Builder& builder, const Value& statement) {
  const Expr zero = builder.graph().constant(0);
  std::vector<JointVariable> joint;
  for (const Member& member : kMembers) {
    const Value& given = statement["priors"][member.key];
    if (!given) continue;
    Simulation simulation = read_prior(builder.scope(), given);
    const Distribution prior = scalar_prior(simulation);
    const Site site{.name = given["name"].string(), .period = member.most == 360 ? 360.0 : 0, .coordinates = 1};
    simulation.site = site;
    const Support range{.lower = zero, .upper = zero + member.most};
    joint.push_back({member, prior, {.site = site, .support = range, .simulation = simulation}});
    if (!prior.draw) builder.pending().improper.push_back(site.name);
  }
  const Chart chart = chart_for(statement["chart"], joint);
  const bool holds_period = chart.kind != Chart::Kind::kElements;
  const int spare = chart.dimension() - length(joint);
  if (holds_period ? length(joint) != 7 : spare != 1) refuse("these elements do not make a chart");
  // A point near a ring is the last variable's two coordinates, as it is for any angle.
  if (spare > 0) ++joint.back().variable.site.coordinates;
  if (spare > 1) ++joint.front().variable.site.coordinates;
  const Expr period = holds_period ? Expr{} : Parameters(builder, statement).size("period");
  (builder.is_unconstrained() ? place_in_chart : find_in_chart)(builder, chart, period, joint);
  if (chart.is_on_sky && !holds_period) {
    // Chains start at a separation that the prior allows.
    const Distribution& prior = joint[chart.is_eccentric ? 1 : 0].prior;
    const bool is_bounded = bound_or(prior.support.lower, 0) > 0 && prior.support.upper;
    joint.end()[-2].variable.location = zero + (is_bounded ? (chart.least_log_a + chart.most_log_a) / 2 : 0);
  }
  for (const auto& [member, prior, variable] : joint) {
    add_prior_factors(builder, variable.site.name, prior, variable.value, {});
    builder.record(variable.site.name, variable.value, variable.site.period);
    builder.pending().sites.back() = variable.site;
    builder.pending().variables.push_back(variable);
  }
}

void add_derived_prior(Builder& builder, const Value& statement) {
  const Expr x = Parameters(builder, statement).get("value");
  builder.define(statement["name"].string(), {});
  add_prior_factors(builder, statement["name"].string(), scalar_prior(read_prior(builder.scope(), statement)), x,
                    statement["replacesLogUniform"].flag() ? log(x) : Expr{});
}

}  // namespace cobnut::interferometry
