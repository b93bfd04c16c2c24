#pragma once

#include <optional>

#include "graph/program.hpp"
#include "model/builder.hpp"

namespace cobnut {

/// A log density with its gradient, compiled from some of a model's factors.
class ProgramDensity final : public Density {
 public:
  ProgramDensity(Builder& builder, bool (*includes)(const Factor&));
  [[nodiscard]] int dimension() const override { return dimension_; }
  double log_density(const double* position, double* gradient) override;
  [[nodiscard]] double cost() const { return program_.cost(); }

 private:
  Program program_;
  int dimension_;
};

/// A model's description as a `Target`. It is lowered twice, over its own parameters and over
/// unconstrained coordinates, and each program is compiled when it is first needed.
class Model final : public Target {
 public:
  explicit Model(const Value& description, const Extensions& extensions = {});

  /// Adds a statement, or refuses it and stays as it was. No algorithm may be using the model.
  void add(const Value& statement);

  [[nodiscard]] std::shared_ptr<Model> clone() const;

  /// The normalised joint density over the free sites' own values, end to end.
  Density& own_density();
  Builder& own() { return own_; }
  [[nodiscard]] Sites free_sites() const;
  /// The values of all free sites end to end, refusing any that are missing.
  [[nodiscard]] std::vector<double> pack(const Values& values, std::string_view role) const;
  /// Every site, from those values; valid until the next call.
  std::span<const double> derive(std::span<const double> own_values);

  [[nodiscard]] int dimension() const override;
  double log_density(const double* position, double* gradient) override {
    return objective(Objective::kPosterior, position, gradient);
  }
  [[nodiscard]] const Sites& sites() const override { return own_.parts().sites; }
  std::span<const double> constrain(std::span<const double> position) override;
  void unconstrain(const Values& values, std::span<double> position) override;
  double objective(Objective which, const double* position, double* gradient) override {
    return density(which).log_density(position, gradient);
  }
  [[nodiscard]] Traits traits() const override;
  std::unique_ptr<Curvature> curvature(Objective which) override;
  Assessment assess(std::span<const double> position) override;
  [[nodiscard]] std::vector<bool> bounded() const override;
  [[nodiscard]] std::vector<std::pair<double, double>> starting_box() const override;
  std::vector<std::string> at_bound(std::span<const double> position) override;
  double cost() override { return density(Objective::kPosterior).cost(); }

 private:
  Builder& unconstrained();
  ProgramDensity& density(Objective which);

  Value description_;
  Extensions extensions_;
  std::vector<Value> statements_;
  Builder own_;

  struct Compiled {
    std::unique_ptr<Builder> unconstrained;
    std::optional<ProgramDensity> own_density;
    std::array<std::optional<ProgramDensity>, 2> densities;
    std::array<std::vector<std::shared_ptr<Program>>, 2> curvatures;
    std::optional<Program> constrain, unconstrain, derive, assess;
    std::vector<Check> checks;
  };
  Compiled compiled_;
};

}  // namespace cobnut
