// The pieces of NUTS on their own: in the model's own parameters, and with unit mass.
#include "bindings/conversions.hpp"
#include "sampler/slice_tree.hpp"

namespace cobnut::bindings {
namespace {

class Dynamics {
 public:
  explicit Dynamics(const Value& arguments)
      : target_(target_from(arguments["model"])),
        density_(arguments["model"].kind() == Value::Kind::kNumber ? model_from(arguments["model"])->own_density()
                                                                   : *target_),
        space_(density_, identity_metric(density_.dimension())),
        start_(arguments["gradient"] ? space_.point_at(arguments["position"].numbers(), arguments["gradient"].numbers())
                                     : space_.point_at(arguments["position"].numbers())) {
    space_.set_momentum(*start_, arguments["momentum"].numbers());
  }

  PhaseSpace& space() { return space_; }
  [[nodiscard]] const PhasePoint& start() const { return *start_; }

  /// Position, momentum and gradient end to end, then the log density and the energy.
  [[nodiscard]] Value to_value(const PhasePoint& point) const {
    Value::Numbers all;
    for (double* array : {point.position, point.momentum, point.gradient})
      all.insert(all.end(), array, array + space_.dimension());
    all.push_back(std::isnan(point.log_density) ? -kInfinity : point.log_density);
    all.push_back(std::isnan(point.energy) ? kInfinity : point.energy);
    return all;
  }

 private:
  std::shared_ptr<Target> target_;
  Density& density_;
  PhaseSpace space_;
  PhasePoint* start_;
};

Value leapfrog(const Value& arguments) {
  Dynamics dynamics(arguments);
  const Value& step = arguments["stepSize"];
  return dynamics.to_value(step ? *dynamics.space().leapfrog(dynamics.start(), step.number()) : dynamics.start());
}

Value build_tree(const Value& arguments) {
  Dynamics dynamics(arguments);
  Random random(seed_from(arguments), static_cast<std::uint64_t>(arguments["stream"].number()));
  const SliceTree tree =
      build_slice_tree(dynamics.space(), random, dynamics.start(), arguments["logSlice"].number(),
                       arguments["depth"].integer(), arguments["stepSize"].number(), arguments["H0"].number());
  return Value::List{dynamics.to_value(*tree.minus),
                     dynamics.to_value(*tree.plus),
                     dynamics.to_value(*tree.proposal),
                     tree.valid,
                     tree.stop,
                     tree.acceptance_sum,
                     tree.steps};
}

Value u_turn(const Value& arguments) {
  std::array<Value::Numbers, 4> arrays;
  std::ranges::transform(arguments.list(), arrays.begin(), &Value::numbers);
  return is_u_turn({.position = arrays[0].data(), .momentum = arrays[2].data()},
                   {.position = arrays[1].data(), .momentum = arrays[3].data()}, length(arrays[0]));
}

const Commands kCommands{{"leapfrog", leapfrog}, {"buildTree", build_tree}, {"isUTurn", u_turn}};

}  // namespace
}  // namespace cobnut::bindings
