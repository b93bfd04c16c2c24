#include "graph/shape.hpp"

#include <algorithm>

#include "math/error.hpp"

namespace cobnut {

int count(const Shape& shape) {
  double entries = 1;
  for (const int extent : shape) entries *= std::max(extent, 1);
  if (entries > kMostEntries)
    refuse("an array of shape ", to_string(shape), " is past the limit of ", kMostEntries, " entries");
  return std::ranges::find(shape, 0) == shape.end() ? static_cast<int>(entries) : 0;
}

std::string to_string(const Shape& shape) {
  std::string out;
  for (const int extent : shape) out += text(out.empty() ? "" : ", ", extent);
  return text("(", out, ")");
}

std::string subscript(const Shape& shape, int flat_index) {
  std::string out;
  for (int axis = length(shape) - 1; axis >= 0; --axis) {
    out = text(flat_index % shape[axis], out.empty() ? "" : ",", out);
    flat_index /= shape[axis];
  }
  return out.empty() ? out : text("[", out, "]");
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() > b.size() ? a : b;
  for (int back = 1; back <= std::min(length(a), length(b)); ++back) {
    const int x = a.end()[-back];
    const int y = b.end()[-back];
    if (x != y && x != 1 && y != 1) refuse("shapes ", to_string(a), " and ", to_string(b), " do not match");
    result.end()[-back] = x == 1 ? y : x;
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(), [](int x, int y) { return x == 1 || x == y; });
}

Shape without_last(const Shape& shape, int axes) { return {shape.begin(), shape.end() - axes}; }

Shape with_last(Shape shape, const Shape& last) {
  shape.insert(shape.end(), last.begin(), last.end());
  return shape;
}

Indices strides_of(const Shape& shape) {
  Indices strides(shape.size(), 1);
  for (int axis = length(shape) - 2; axis >= 0; --axis) strides[axis] = strides[axis + 1] * shape[axis + 1];
  return strides;
}

Indices strided_indices(const Shape& shape, const Indices& strides) {
  Indices indices(count(shape), 0);
  if (indices.empty()) return indices;
  int filled = 1;
  for (int axis = length(shape) - 1; axis >= 0; filled *= shape[axis--]) {
    for (int i = filled; i < filled * shape[axis]; ++i) indices[i] = indices[i - filled] + strides[axis];
  }
  return indices;
}

Indices broadcast_indices(const Shape& from, const Shape& to) {
  const Indices own = strides_of(from);
  Indices strides(to.size(), 0);
  for (int back = 1; back <= length(from); ++back) {
    if (from.end()[-back] != 1) strides.end()[-back] = own.end()[-back];
  }
  return strided_indices(to, strides);
}

}  // namespace cobnut
