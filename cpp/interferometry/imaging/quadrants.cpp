#include "interferometry/imaging/quadrants.hpp"

#include "graph/ops.hpp"

namespace cobnut::interferometry {
namespace {

Indices pixels_of(int quadrant, int side) {
  const int half = half_of(side);
  const bool south = quadrant / 2 == 1;
  const bool west = quadrant % 2 == 1;
  Indices pixels = strided_indices({half, half}, {south ? -side : side, west ? -1 : 1});
  for (int& pixel : pixels) pixel += (south ? side * (side - 1) : 0) + (west ? side - 1 : 0);
  return pixels;
}

}  // namespace

Quadrants butterfly(const Quadrants& parts) {
  const auto& [a, b, c, d] = parts;
  return {(a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)};
}

Quadrants split(const Expr& image, int side) {
  Quadrants quadrants;
  for (int q = 0; q < 4; ++q)
    quadrants[q] = gather(image, pixels_of(q, side)).with_shape({half_of(side), half_of(side)});
  return quadrants;
}

Expr joined(const Quadrants& quadrants, int side) {
  Indices pixels;
  for (int q = 0; q < 4; ++q) pixels = with_last(pixels, pixels_of(q, side));
  return scatter_add(concatenate({quadrants.begin(), quadrants.end()}), pixels, side * side).with_shape({side, side});
}

}  // namespace cobnut::interferometry
