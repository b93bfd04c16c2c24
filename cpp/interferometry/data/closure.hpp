// With four or more telescopes, closure phases that share a baseline have correlated errors. For a
// group with incidence matrix T (triangles × baselines, entries ±1) the correlation is R = TTᵀ/3,
// which is exact if all baselines are equally noisy (Kammerer et al. 2020).
#pragma once

#include "interferometry/data/observations.hpp"
#include "math/eigen.hpp"

namespace cobnut::interferometry {

/// Groups of triangles that have the same T, and so share one whitening matrix.
struct ClosurePattern {
  Matrix incidence;
  /// The eigenvectors of R with non-zero eigenvalues, as columns, and those eigenvalues.
  Spectrum spectrum;
  int groups = 0;
  /// The closure phase that is triangle j of group g is members[j × groups + g].
  Indices members;

  [[nodiscard]] int triangles() const { return static_cast<int>(incidence.rows()); }
  [[nodiscard]] int rank() const { return static_cast<int>(spectrum.values.size()); }
  /// W, with |Wx|² = xᵀR⁺x. It is stored transposed, which is row-major for the graph.
  [[nodiscard]] Matrix whitening_transposed() const;
};

struct ClosureStructure {
  std::vector<ClosurePattern> patterns;

  explicit ClosureStructure(const Observations& data);
  [[nodiscard]] bool is_correlated() const;
  [[nodiscard]] int independent() const;
  /// Every closure phase, pattern after pattern.
  [[nodiscard]] Indices order() const;
};

int independent_data(const Observations& data);

}  // namespace cobnut::interferometry
