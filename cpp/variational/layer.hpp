// One autoregressive layer, of which every guide is built. Coordinate i becomes
//
//     y_i = m_i + exp(s_i) (x_i + Σ_k c_ik h_ik),    h_ik = ramp(x_i + knot_ik + Σ_j<i W_ikj x_j),
//
// where the shift m_i and the log scale s_i are linear in the earlier coordinates' x and h.
//
// With no hidden units h that is a Gaussian's Cholesky factor. With c = 0 it is an inverse
// autoregressive flow (Kingma et al. 2016). With c it is a block neural autoregressive flow (De Cao,
// Titov & Aziz 2019), which departs from theirs in the residual connection and the conditional scale,
// and in ramps where they have tanh: a ramp rises in one tail only, so each tail is learnt by itself.
// Every c is above −1/units, so the slope is positive and the layer maps real space onto itself.
// With all parameters zero it is the identity.
#pragma once

#include <span>

#include "variational/row.hpp"

namespace cobnut::variational {

struct LayerShape {
  int units = 0;          ///< Hidden units for each coordinate; an even number.
  int context = 0;        ///< A coordinate depends on those before it, up to this many from the first.
  bool bends = false;     ///< Whether a coordinate's own units act on it.
  bool reversed = false;  ///< Whether the last coordinate comes first.
};

class Layer {
 public:
  Layer(int dimension, const LayerShape& shape);

  [[nodiscard]] int size() const { return offsets_.back(); }
  /// How far each parameter should move, for a step of 1 in one that acts alone.
  void write_rates(double* rates) const;
  /// They are read in place, and this is called again whenever they change.
  void use(const double* parameters);

  /// Both act in place, and subtract ln det ∂y/∂x from `log_density`.
  void forward(Rows& x, Row& log_density);
  void inverse(Rows& y, Row& log_density);

  // Both of these act in place, at the particles of the last `forward`.

  /// Turns ∇ ln q of the input into ∇ ln q of the output.
  void push_score(Rows& score);
  /// Turns an adjoint of the output into that of the input, and adds the parameters' to `gradient`.
  void pull_back(Rows& adjoint, double* gradient);

 private:
  /// Where a coordinate's parameters lie. Its first two are the constants in m and s.
  struct Block {
    int seen, features;  ///< The earlier coordinates, and their x and h.
    int shift_weights, scale_weights, units, unit_size;
  };
  /// What a unit's first three parameters stand for; its weights W follow them.
  struct Unit {
    double knot, softness, height;
  };
  /// The terms of a coordinate, for the particles of the last `forward`.
  struct Terms {
    Row shift, log_scale, scale, limit_slope, bent, slope;
  };

  [[nodiscard]] Block block(int i) const;
  [[nodiscard]] int coordinate(int i) const { return shape_.reversed ? dimension_ - 1 - i : i; }
  void condition(int i);
  void bend(int i, const Row& x);
  void spread(int i, const Row& of_shift, const Row& of_log_scale, double* gradient);

  int dimension_;
  LayerShape shape_;
  std::vector<int> offsets_;
  const double* parameters_ = nullptr;
  std::vector<Unit> units_;
  std::vector<double> scales_;
  std::vector<Terms> terms_;
  Rows x_, h_, ramp_slopes_, inverse_radii_;
  Rows x_adjoints_, h_adjoints_;
};

}  // namespace cobnut::variational
