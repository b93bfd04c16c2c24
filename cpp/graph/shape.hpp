// Array shapes, and the index maps that express NumPy's rearrangements of row-major data.
#pragma once

#include <string>
#include <vector>

namespace cobnut {

using Shape = std::vector<int>;
using Indices = std::vector<int>;

/// The most entries that one array may have.
inline constexpr int kMostEntries = 1 << 26;

/// The number of entries. Shapes past `kMostEntries` are refused, before anything is allocated.
int count(const Shape& shape);
std::string to_string(const Shape& shape);
/// "[1,2]" for a flat index, or nothing for a scalar.
std::string subscript(const Shape& shape, int flat_index);

Shape broadcast_shapes(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);
Shape without_last(const Shape& shape, int axes = 1);
Shape with_last(Shape shape, const Shape& last);

Indices strides_of(const Shape& shape);
/// Σ position[axis] × strides[axis] at each position of `shape`, in row-major order.
Indices strided_indices(const Shape& shape, const Indices& strides);
/// For each entry of `to`, the entry of `from` that is broadcast to it.
Indices broadcast_indices(const Shape& from, const Shape& to);

}  // namespace cobnut
