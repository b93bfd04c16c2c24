#pragma once

#include <functional>

#include "target/target.hpp"

namespace cobnut {

/// A model that is just a function of unconstrained parameters.
class FunctionTarget final : public Target {
 public:
  /// Returns the log density, and writes the gradient unless that is null.
  using Function = std::function<double(const double* position, double* gradient)>;

  /// Without `has_gradient`, the gradient is taken by central differences.
  FunctionTarget(Sites sites, Function function, bool has_gradient = true);

  [[nodiscard]] int dimension() const override { return dimension_; }
  double log_density(const double* position, double* gradient) override;
  [[nodiscard]] const Sites& sites() const override { return sites_; }
  std::span<const double> constrain(std::span<const double> position) override { return position; }
  void unconstrain(const Values& values, std::span<double> position) override;
  void verify_gradient(std::span<const double> position) override;

 private:
  /// The one-sided slopes, backwards and forwards, along one coordinate.
  std::pair<double, double> slopes(std::span<double> position, int coordinate, double centre, double step);

  Sites sites_;
  Function function_;
  bool has_gradient_;
  int dimension_;
  std::vector<double> scratch_;
};

}  // namespace cobnut
