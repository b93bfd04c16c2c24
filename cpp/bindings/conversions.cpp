#include "bindings/conversions.hpp"

#include "target/function_target.hpp"

namespace cobnut::bindings {
namespace {

constexpr std::array kForms{"diagonal", "dense", "lowRank"};

}  // namespace

std::shared_ptr<Model>& model_from(const Value& handle) {
  if (handle.kind() != Value::Kind::kNumber) refuse("this needs a Model, not an object with a log density");
  return std::any_cast<std::shared_ptr<Model>&>(held(handle));
}

std::shared_ptr<Target> target_from(const Value& given) {
  if (given.kind() == Value::Kind::kNumber) return model_from(given);
  return std::make_shared<FunctionTarget>(sites_from(given["sites"]), given["density"].callback(),
                                          given["hasGradient"].flag());
}

Values values_from(const Value& object) {
  Values values;
  for (const auto& [name, entries] : object.object()) values[name] = entries.numbers();
  return values;
}

Sites sites_from(const Value& list) {
  Sites sites;
  for (const Value& site : list.list())
    sites.push_back({.name = site["name"].string(), .shape = site["shape"].integers()});
  return sites;
}

std::vector<std::string> strings_from(const Value& list) {
  std::vector<std::string> strings;
  for (const Value& item : list.list()) strings.push_back(item.string());
  return strings;
}

std::uint64_t seed_from(const Value& arguments) { return static_cast<std::uint64_t>(arguments["seed"].number_or(0)); }

std::optional<MassForm> form_from(const Value& name) {
  if (!name || name.string() == "auto") return {};
  const auto form = std::ranges::find(kForms, name.string());
  if (form == kForms.end())
    refuse("a mass matrix's form must be 'diagonal', 'dense' or 'lowRank', not '", name.string(), "'");
  return static_cast<MassForm>(form - kForms.begin());
}

MetricRef metric_from(const Value& mass) {
  const Value& parts = mass["inverse"];
  const int n = mass["dimension"].integer();
  InverseMass inverse{.form = form_from(mass["form"]).value_or(MassForm::kDiagonal),
                      .diagonal = vector_of(parts["diagonal"].numbers()),
                      .eigenvalues = vector_of(parts["eigenvalues"].numbers())};
  const bool dense = inverse.form == MassForm::kDense;
  const int columns = dense ? n : length(inverse.eigenvalues);
  const Value::Numbers entries = parts["matrix"].numbers();
  if (n < 1 || length(entries) != count({n, columns}) || (!dense && length(inverse.diagonal) != n)) {
    refuse("the mass matrix's arrays do not match its dimension, ", n);
  }
  inverse.matrix = Eigen::Map<const Matrix>(entries.data(), n, columns);
  MetricRef metric = make_metric(std::move(inverse));
  if (!metric) refuse("the mass matrix is not positive definite");
  return metric;
}

Value to_value(const Sites& sites) {
  return list_value(sites, [](const Site& site) {
    return Value::Object{{"name", site.name},
                         {"shape", list_value(site.shape)},
                         {"free", site.coordinates > 0},
                         {"period", site.period > 0 ? site.period : Value()}};
  });
}

Value to_value(const std::vector<Warning>& warnings) {
  return list_value(warnings, [](const Warning& warning) {
    return Value::Object{{"code", warning.code}, {"message", warning.message}};
  });
}

Value to_value(MassForm form) { return kForms.at(static_cast<int>(form)); }

Value to_value(const Metric& metric) {
  const auto& [form, diagonal, matrix, eigenvalues] = metric.inverse();
  const Value::Object inverse{{"diagonal", numbers_value(span_of(diagonal))},
                              {"matrix", to_value(matrix)},
                              {"eigenvalues", numbers_value(span_of(eigenvalues))}};
  return Value::Object{{"form", to_value(form)},
                       {"dimension", metric.dimension()},
                       {"rank", form == MassForm::kDense ? metric.dimension() : length(eigenvalues)},
                       {"inverse", inverse}};
}

Value to_value(const Matrix& matrix) { return Value::Numbers(matrix.data(), matrix.data() + matrix.size()); }

Value point_value(Target& target, const Vector& position) {
  return Value::Object{{"sites", to_value(target.sites())},
                       {"values", numbers_value(target.constrain(span_of(position)))}};
}

}  // namespace cobnut::bindings
