#include "bindings/conversions.hpp"
#include "interferometry/extensions.hpp"

namespace cobnut::bindings {
namespace {

Value add_statement(const Value& arguments) {
  std::shared_ptr<Model>& model = model_from(arguments["model"]);
  if (model.use_count() > 1) model = model->clone();  // A task is still running on it.
  model->add(arguments["statement"]);
  return {};
}

Value log_prob(const Value& arguments) {
  Model& model = *model_from(arguments["model"]);
  const std::vector<double> values = model.pack(values_from(arguments["values"]), "the point");
  std::vector<double> gradient(values.size());
  const double value = model.own_density().log_density(values.data(), gradient.data());
  return Value::Object{{"logProb", std::isnan(value) ? -kInfinity : value}, {"gradient", std::move(gradient)}};
}

const Commands kCommands{
    {"compile",
     [](const Value& description) { return hold(std::make_shared<Model>(description, interferometry::extensions())); }},
    {"addStatement", add_statement},
    {"sites", [](const Value& arguments) { return to_value(target_from(arguments["model"])->sites()); }},
    {"cost", [](const Value& arguments) { return Value(target_from(arguments["model"])->cost()); }},
    {"logProb", log_prob},
};

}  // namespace
}  // namespace cobnut::bindings
