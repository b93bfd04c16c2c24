#pragma once

#include <cstdint>

#include "variational/frame.hpp"
#include "variational/layer.hpp"

namespace cobnut::variational {

enum class GuideKind : std::uint8_t { kBnaf, kIaf, kMvn, kLaplace, kDiagonal, kLowRank };

inline bool is_flow(GuideKind kind) { return kind <= GuideKind::kIaf; }
/// Whether its memory grows with the square of the dimension.
inline bool is_dense(GuideKind kind) { return kind <= GuideKind::kLaplace; }

/// A distribution q: standard normal noise, passed through some layers and then a frame.
/// Its parameters start at zero, where it is the frame's Gaussian.
class Guide {
 public:
  Guide(GuideKind kind, Frame frame);
  Guide(const Guide&) = delete;
  Guide& operator=(const Guide&) = delete;

  [[nodiscard]] GuideKind kind() const { return kind_; }
  [[nodiscard]] int dimension() const { return frame_.dimension(); }
  /// After a change to them, call `refresh`.
  std::span<double> parameters() { return parameters_; }
  void refresh();
  /// How fast each parameter should learn, relative to a shift.
  [[nodiscard]] std::vector<double> rates() const;

  /// Turns noise into draws, in place, and returns their ln q.
  Row draw(Rows& noise);
  /// Turns positions back into their noise, in place, and returns their ln q.
  Row invert(Rows& positions);

  /// Adds Σ weights ∇(ln p − ln q) ∂z/∂θ over the last `draw`, which was from `noise`. That path
  /// derivative has the mean of the ELBO's gradient, and vanishes where q = p (Roeder, Wu & Duvenaud
  /// 2017). `slopes` is ∇ ln p, and is overwritten.
  void add_path_gradient(const Rows& noise, Rows& slopes, const Row& weights, std::span<double> gradient);

 private:
  GuideKind kind_;
  Frame frame_;
  std::vector<Layer> layers_;
  std::vector<double> parameters_;  ///< Those of the layers in order, and then the frame's.
  Rows score_;
};

}  // namespace cobnut::variational
