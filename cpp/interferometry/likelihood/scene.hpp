#pragma once

#include "interferometry/likelihood/blocks.hpp"

namespace cobnut::interferometry {

/// A source seen in one dataset: the statement `{ source, data, noise, gains, closureOffsets, studentT,
/// smearing }`. If nothing in it is free, all its expressions are constants.
class Scene {
 public:
  Scene(const Builder& builder, const Value& statement);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  [[nodiscard]] const Observations& data() const { return dataset_.data; }
  [[nodiscard]] const Visibility& visibility() const { return visibility_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] std::vector<Check> checks() const;

 private:
  /// With one component left out, if `dark` is its number.
  [[nodiscard]] Visibility combine(int dark = -1) const;
  [[nodiscard]] Check companion_check(int component) const;

  Dataset dataset_;
  Sampling sampling_;
  Composition composition_;
  std::vector<Complex> parts_;
  Visibility visibility_;
  std::vector<Block> blocks_;
};

/// The statement kind "scene".
void add_scene(Builder& builder, const Value& statement);

}  // namespace cobnut::interferometry
