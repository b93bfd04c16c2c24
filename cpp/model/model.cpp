#include "model/model.hpp"

#include <algorithm>
#include <cmath>

#include "graph/differentiate.hpp"
#include "graph/groups.hpp"
#include "graph/ops.hpp"
#include "graph/total.hpp"
#include "math/constants.hpp"

namespace cobnut {
namespace {

/// Arrays end to end; there may be none.
Expr joined(Builder& builder, const Exprs& parts) {
  return parts.empty() ? builder.graph().constant({}, {0}) : concatenate(parts);
}

Program density_program(Builder& builder, bool (*includes)(const Factor&)) {
  Expr log_density = builder.graph().constant(0);
  for (const Factor& factor : builder.parts().factors) {
    if (!includes(factor)) continue;
    for (const Expr& term : factor.terms) log_density = log_density + total(term);
  }
  log_density = by_groups(log_density);
  return {{builder.inputs()}, {log_density, joined(builder, gradient(log_density, builder.inputs()))}};
}

/// Stage 0 takes the point and gives P, stage 1 gives Jv, and stage 2 gives Jᵀw.
Program curvature_program(Builder& builder, Objective which) {
  Graph& graph = builder.graph();
  const Exprs inputs = builder.inputs();
  Exprs directions;
  Exprs diagonal;
  for (const Variable& variable : builder.parts().variables) {
    const Expr& z = variable.input;
    directions.push_back(graph.input(z.shape()));
    const Expr slope = gradient(variable.diagonal_terms[static_cast<int>(which)], {z})[0];
    diagonal.push_back(maximum(-push_forward(slope, {z}, {z.number(1).with_shape(z.shape())}), z.number(0)));
  }
  Exprs all_rows;
  for (const Factor& factor : builder.parts().factors) {
    if (factor.rows) std::ranges::copy(factor.rows(), std::back_inserter(all_rows));
  }
  const Expr rows = joined(builder, all_rows);
  const Expr weights = graph.input(rows.shape());
  return {{inputs, directions, {weights}},
          {joined(builder, diagonal), push_forward(rows, inputs, directions),
           joined(builder, pull_back(rows, weights, inputs))}};
}

class ProgramCurvature final : public Curvature {
 public:
  explicit ProgramCurvature(std::shared_ptr<Program> program) : program_(std::move(program)) {}
  [[nodiscard]] int rows() const override { return length(program_->output(1)); }
  void move_to(std::span<const double> position) override { program_->run(position); }
  [[nodiscard]] std::span<const double> prior_diagonal() const override { return program_->output(0); }
  std::span<const double> times(std::span<const double> direction) override { return run(1, direction); }
  std::span<const double> transposed_times(std::span<const double> weights) override { return run(2, weights); }

 private:
  std::span<const double> run(int stage, std::span<const double> input) {
    program_->run(input, stage);
    return program_->output(stage);
  }
  std::shared_ptr<Program> program_;
};

/// Runs the program that gives every site, compiling it first if need be.
std::span<const double> site_values(std::optional<Program>& program, Builder& builder, std::span<const double> input) {
  if (!program)
    program.emplace(std::vector<Exprs>{builder.inputs()}, Exprs{joined(builder, builder.parts().site_values)});
  program->run(input);
  return program->output(0);
}

}  // namespace

ProgramDensity::ProgramDensity(Builder& builder, bool (*includes)(const Factor&))
    : program_(density_program(builder, includes)), dimension_(length(program_.input())) {}

Model::Model(const Value& description, const Extensions& extensions)
    : description_(description),
      extensions_(extensions),
      own_(description, Builder::Inputs::kOwnParameters, extensions) {
  for (const Value& statement : description["statements"].list()) add(statement);
}

void Model::add(const Value& statement) {
  own_.add(statement);
  statements_.push_back(statement);
  compiled_ = {};
}

std::shared_ptr<Model> Model::clone() const {
  auto copy = std::make_shared<Model>(description_, extensions_);
  for (const Value& statement : std::span(statements_).subspan(copy->statements_.size())) copy->add(statement);
  return copy;
}

Builder& Model::unconstrained() {
  if (!compiled_.unconstrained) {
    auto builder = std::make_unique<Builder>(description_, Builder::Inputs::kUnconstrained, extensions_);
    for (const Value& statement : statements_) builder->add(statement);
    compiled_.unconstrained = std::move(builder);
  }
  return *compiled_.unconstrained;
}

Density& Model::own_density() {
  if (!compiled_.own_density) compiled_.own_density.emplace(own_, [](const Factor&) { return true; });
  return *compiled_.own_density;
}

ProgramDensity& Model::density(Objective which) {
  auto& density = compiled_.densities[static_cast<int>(which)];
  if (!density) {
    density.emplace(
        unconstrained(), which == Objective::kFit ? +[](const Factor& factor) { return factor.in_fit; }
                                                  : +[](const Factor&) { return true; });
  }
  return *density;
}

Sites Model::free_sites() const {
  Sites result;
  for (const Variable& variable : own_.parts().variables) result.push_back(variable.site);
  return result;
}

std::vector<double> Model::pack(const Values& values, std::string_view role) const {
  check_values(sites(), values, role);
  std::vector<double> packed;
  for (const Variable& variable : own_.parts().variables) {
    const auto given = values.find(variable.site.name);
    if (given == values.end()) refuse(role, " has no value for '", variable.site.name, "'");
    std::ranges::copy(given->second, std::back_inserter(packed));
  }
  return packed;
}

int Model::dimension() const {
  int size = 0;
  for (const Site& site : sites()) size += site.coordinates;
  return size;
}

std::span<const double> Model::derive(std::span<const double> own_values) {
  return site_values(compiled_.derive, own_, own_values);
}
std::span<const double> Model::constrain(std::span<const double> position) {
  return site_values(compiled_.constrain, unconstrained(), position);
}

void Model::unconstrain(const Values& values, std::span<double> position) {
  if (values.empty()) return;
  const auto& variables = own_.parts().variables;
  if (!compiled_.unconstrain) {
    Exprs coordinates;
    for (const Variable& variable : variables) {
      const Expr& joint = variable.joint_coordinates;
      coordinates.push_back(joint ? joint : cobnut::unconstrain(variable.support, variable.input));
    }
    compiled_.unconstrain.emplace(std::vector<Exprs>{own_.inputs()}, Exprs{joined(own_, coordinates)});
  }
  // A bound may depend on a site that is not given, whose own bound depends on one that is. Each
  // pass settles one more link of such a chain.
  Program& program = *compiled_.unconstrain;
  const auto is_given = [&](const Variable& variable) { return values.contains(variable.site.name); };
  const bool moves_joint = std::ranges::any_of(
      variables, [&](const Variable& variable) { return variable.joint_coordinates && is_given(variable); });
  bool changed = true;
  for (int pass = 0; pass <= length(variables) && std::exchange(changed, false); ++pass) {
    const double* current = constrain(position).data();
    auto input = program.input().begin();
    for (const Site& site : sites()) {
      const auto given = values.find(site.name);
      if (site.coordinates > 0)
        input = std::copy_n(given == values.end() ? current : given->second.data(), count(site.shape), input);
      current += count(site.shape);
    }
    program.run();
    int at = 0;
    for (const Variable& variable : variables) {
      const bool given = is_given(variable) || (variable.joint_coordinates && moves_joint);
      for (const int end = at + variable.site.coordinates; at < end; ++at) {
        const double z = program.output(0)[at];
        if (given && std::abs(z - std::exchange(position[at], z)) > 1e-12) changed = true;
      }
    }
  }
}

Traits Model::traits() const {
  Traits traits{.improper = own_.parts().improper};
  bool has_data_rows = false;
  for (const Factor& factor : own_.parts().factors) {
    if (!factor.rows && !std::ranges::all_of(factor.terms, &Expr::is_constant))
      traits.without_rows.push_back(factor.name);
    if (factor.is_penalty) traits.penalties.push_back(factor.name);
    has_data_rows |= factor.rows && (factor.is_likelihood || factor.residuals);
  }
  traits.has_curvature = has_data_rows || traits.without_rows.empty();
  return traits;
}

std::unique_ptr<Curvature> Model::curvature(Objective which) {
  // A program is lent again once its last borrower has gone.
  auto& programs = compiled_.curvatures[static_cast<int>(which)];
  for (const std::shared_ptr<Program>& program : programs) {
    if (program.use_count() == 1) return std::make_unique<ProgramCurvature>(program);
  }
  programs.push_back(std::make_shared<Program>(curvature_program(unconstrained(), which)));
  return std::make_unique<ProgramCurvature>(programs.back());
}

Assessment Model::assess(std::span<const double> position) {
  Builder& builder = unconstrained();
  if (!compiled_.assess) {
    Exprs outputs{builder.graph().constant(0)};
    for (const Factor& factor : builder.parts().factors) {
      if (factor.residuals) outputs[0] = outputs[0] + sum(square(factor.residuals()));
      for (Check& check : factor.checks ? factor.checks() : std::vector<Check>{}) {
        if (const auto pooled = std::ranges::find(compiled_.checks, check.pool, &Check::pool);
            pooled != compiled_.checks.end()) {
          pooled->value = pooled->value + check.value;
        } else {
          compiled_.checks.push_back(std::move(check));
        }
      }
    }
    for (const Check& check : compiled_.checks) outputs.push_back(check.value);
    compiled_.assess.emplace(std::vector<Exprs>{builder.inputs()}, outputs);
  }
  Program& program = *compiled_.assess;
  program.run(position);
  Assessment result{.chi2 = program.output(0)[0]};
  for (const Factor& factor : builder.parts().factors) result.data += factor.independent_residuals;
  for (int i = 0; i < length(compiled_.checks); ++i) {
    const Check& check = compiled_.checks[i];
    if (const double value = program.output(i + 1)[0]; value > check.limit)
      result.warnings.push_back(check.warning(value));
  }
  return result;
}

std::vector<bool> Model::bounded() const {
  std::vector<bool> result;
  for (const Variable& variable : own_.parts().variables) {
    const Support& support = variable.support;
    const bool free = support.kind == Support::Kind::kAngle || (support.kind == Support::Kind::kInterval &&
                                                                !support.lower && !support.upper && !support.ordered);
    result.insert(result.end(), variable.site.coordinates, !free && !variable.joint_coordinates);
  }
  return result;
}

std::vector<std::pair<double, double>> Model::starting_box() const {
  std::vector<std::pair<double, double>> box;
  for (const Variable& variable : own_.parts().variables) {
    const auto entries = [&](const Expr& x, double otherwise) {
      return x && x.is_constant() ? broadcast_to(x, variable.site.shape).values()
                                  : std::vector(variable.site.coordinates, otherwise);
    };
    const std::vector<double> centres = entries(variable.location, 0);
    const std::vector<double> spreads = entries(variable.spread, 1);
    // Among many effects some would start far out, and could fall into a minor mode of their own.
    const double share = std::clamp(2 / std::sqrt(count(variable.site.shape)), 1.0 / 3, 1.0);
    for (int i = 0; i < variable.site.coordinates; ++i) box.emplace_back(centres[i], share * std::min(spreads[i], 1.0));
  }
  return box;
}

// A small value alone does not show a bound, since a prior may span many decades. A fit that runs
// into one keeps going along its coordinate, so what shows it is a density that still rises there.
std::vector<std::string> Model::at_bound(std::span<const double> position) {
  constexpr double kFar = 6.9;  // Within 1e-3 of the range, in the flat coordinate.
  constexpr int kMostProbed = 100;
  const std::vector<bool> is_bounded = bounded();
  std::vector<double> probe(position.begin(), position.end());
  std::vector<double> gradient(probe.size());
  const double here = objective(Objective::kFit, probe.data(), gradient.data());
  std::vector<std::string> result;
  for (int i = 0, probed = 0; i < length(probe) && probed < kMostProbed; ++i) {
    if (!is_bounded[i] || std::abs(position[i]) < kFar) continue;
    ++probed;
    probe[i] += std::copysign(3.0, position[i]);
    if (objective(Objective::kFit, probe.data(), gradient.data()) > here - 1e-6) result.push_back(coordinate_name(i));
    probe[i] = position[i];
  }
  return result;
}

}  // namespace cobnut
