#pragma once

#include "graph/graph.hpp"

namespace cobnut {

/// One subscript: an array of indices, a range whose ends may be null, or a new axis.
struct Subscript {
  Expr indices;
  Expr start;
  Expr end;
  bool new_axis = false;
};

/// The flat positions that subscripts pick from an array, and the shape of the result.
struct Selection {
  Indices positions;
  Shape shape;
};

/// NumPy's rules, except that an index never wraps round and a range is never clipped.
Selection select(const Shape& shape, const std::vector<Subscript>& subscripts);

}  // namespace cobnut
