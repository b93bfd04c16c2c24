// Compiled for speed.
#include "variational/guide.hpp"

#include <utility>

#include "math/error.hpp"

namespace cobnut::variational {
namespace {

std::vector<LayerShape> shapes_of(GuideKind kind, int dimension) {
  // Beyond this many coordinates a flow's cost grows in proportion to them, not to their square.
  constexpr int kMostContext = 128;
  if (kind == GuideKind::kLaplace) return {};
  if (!is_flow(kind)) return {{.context = kind == GuideKind::kMvn ? dimension : 0}};
  const bool bends = kind == GuideKind::kBnaf;
  const int units = dimension <= 6 ? 6 : dimension <= 24 ? 4 : 2;
  std::vector<LayerShape> shapes;
  // Layers take the coordinates in opposite orders, so that any may depend on any other.
  for (int remaining = bends ? 2 : 3; remaining > 0; --remaining)
    shapes.push_back({.units = units, .context = kMostContext, .bends = bends, .reversed = remaining % 2 == 0});
  return shapes;
}

}  // namespace

Guide::Guide(GuideKind kind, Frame frame) : kind_(kind), frame_(std::move(frame)), score_(dimension()) {
  int size = frame_.size();
  for (const LayerShape& shape : shapes_of(kind, dimension())) size += layers_.emplace_back(dimension(), shape).size();
  parameters_.resize(size);
  refresh();
}

void Guide::refresh() {
  const double* next = parameters_.data();
  for (Layer& layer : layers_) layer.use(std::exchange(next, next + layer.size()));
  frame_.use(next);
}

std::vector<double> Guide::rates() const {
  std::vector<double> rates(parameters_.size(), 1);
  double* next = rates.data();
  for (const Layer& layer : layers_) layer.write_rates(std::exchange(next, next + layer.size()));
  return rates;
}

Row Guide::draw(Rows& noise) {
  Row log_density = log_standard_normal(noise);
  for (Layer& layer : layers_) layer.forward(noise, log_density);
  frame_.forward(noise, log_density);
  return log_density;
}

Row Guide::invert(Rows& positions) {
  Row log_density = 0;
  frame_.inverse(positions, log_density);
  for (int i = length(layers_) - 1; i >= 0; --i) layers_[i].inverse(positions, log_density);
  return log_density + log_standard_normal(positions);
}

void Guide::add_path_gradient(const Rows& noise, Rows& slopes, const Row& weights, std::span<double> gradient) {
  for (int i = 0; i < dimension(); ++i) score_[i] = -1 * noise[i];
  for (Layer& layer : layers_) layer.push_score(score_);
  frame_.pull_back(slopes);
  for (int i = 0; i < dimension(); ++i) slopes[i] = weights * (slopes[i] - score_[i]);
  double* next = gradient.data() + gradient.size() - frame_.size();
  frame_.add_gradient(slopes, next);
  for (int i = length(layers_) - 1; i >= 0; --i) layers_[i].pull_back(slopes, next -= layers_[i].size());
}

}  // namespace cobnut::variational
