// Nuisance modes with standard normal amplitudes, integrated out. They turn the unit covariance of
// whitened residuals x into I + WWᵀ. With I + WᵀW = LLᵀ, which is only as large as a block's modes,
// the residuals become x − W (L + I)⁻ᵀ L⁻¹ Wᵀx and the normaliser gains ln det L (Andrews 1968).
// That equals whitening by one mode after another, in the order of their numbers.
#pragma once

#include "graph/graph.hpp"

namespace cobnut::interferometry {

/// The non-zero entries of W. Modes that share no row fall into separate blocks.
struct SparseModes {
  Indices rows;
  Indices modes;
  Expr values;
};

struct Whitened {
  Expr residuals;
  Expr log_normaliser;
};

Whitened marginalise(const Expr& residuals, const SparseModes& modes);

}  // namespace cobnut::interferometry
