// Draws of a model's variables and observations, and the likelihood of each observation.
#pragma once

#include <memory>

#include "model/model.hpp"

namespace cobnut {

class Predictor {
 public:
  /// With `from_prior`, the free variables are drawn too.
  Predictor(const Model& model, bool from_prior, std::uint64_t seed);
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;
  ~Predictor();

  [[nodiscard]] const Sites& sites() const { return sites_; }
  /// Appends one draw of every site. `free_values` is empty when drawing from the prior.
  void draw(std::span<const double> free_values, std::vector<double>& out);

 private:
  class SiteSampler;

  std::shared_ptr<Model> model_;
  Random random_;
  Noise noise_;
  Sites sites_;
  std::vector<SiteSampler> variables_;
  std::vector<SiteSampler> observations_;
};

/// The log likelihood of each independent observation, from the free sites' own values.
class Pointwise {
 public:
  explicit Pointwise(std::shared_ptr<Model> model);
  /// One site for each term of the likelihood.
  [[nodiscard]] const Sites& sites() const { return sites_; }
  std::span<const double> operator()(std::span<const double> free_values);

 private:
  Program compile();

  std::shared_ptr<Model> model_;
  Sites sites_;
  Program program_;
};

}  // namespace cobnut
