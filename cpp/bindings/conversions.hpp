// The core's types as the plain data that TypeScript declares for them.
#pragma once

#include "bindings/commands.hpp"
#include "math/constants.hpp"
#include "metric/metric.hpp"
#include "model/model.hpp"

namespace cobnut::bindings {

std::shared_ptr<Model>& model_from(const Value& handle);
/// From a model's handle, or from `{ sites, density, hasGradient }`.
std::shared_ptr<Target> target_from(const Value& given);

Values values_from(const Value& object);
Sites sites_from(const Value& list);
std::vector<std::string> strings_from(const Value& list);
std::uint64_t seed_from(const Value& arguments);
std::optional<MassForm> form_from(const Value& name);
MetricRef metric_from(const Value& mass);

Value to_value(const Sites& sites);
Value to_value(const std::vector<Warning>& warnings);
Value to_value(MassForm form);
Value to_value(const Metric& metric);
/// Column after column.
Value to_value(const Matrix& matrix);
/// `{ sites, values }`, with every site's values at a position end to end.
Value point_value(Target& target, const Vector& position);

}  // namespace cobnut::bindings
