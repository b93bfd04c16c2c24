// A square image as four mirrored quadrants. Cosine and Fourier transforms of a centred grid split
// into even and odd parts, which are sums and differences of quadrants, and that halves their cost.
#pragma once

#include <array>

#include "graph/graph.hpp"

namespace cobnut::interferometry {

/// North-east, north-west, south-east and south-west, each indexed from its outer corner. On a grid
/// of odd size they overlap in the middle row and column.
using Quadrants = std::array<Expr, 4>;

inline int half_of(int side) { return (side + 1) / 2; }

/// To even-even, even-odd, odd-even and odd-odd parts, in (row, column); or back.
Quadrants butterfly(const Quadrants& parts);

Quadrants split(const Expr& image, int side);
/// The inverse of `split`, adding the entries that overlap.
Expr joined(const Quadrants& quadrants, int side);

/// A constant matrix with entries f(row, column).
template <class Function>
Expr tabulate(Graph& graph, int rows, int columns, Function f) {
  std::vector<double> entries(count({rows, columns}));
  for (int i = 0; i < length(entries); ++i) entries[i] = f(i / columns, i % columns);
  return graph.constant(entries, {rows, columns});
}

}  // namespace cobnut::interferometry
