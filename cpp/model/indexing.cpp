#include "model/indexing.hpp"

#include <algorithm>

#include "model/builtins.hpp"

namespace cobnut {
namespace {

std::pair<int, int> range_of(const Subscript& subscript, int extent) {
  const auto end_of = [&](const Expr& given, int otherwise) {
    const int value = given ? whole_number(given, "the end of a range") : otherwise;
    if (value < -extent || value > extent) refuse("the range reaches ", value, ", outside an axis of length ", extent);
    return value < 0 ? value + extent : value;
  };
  const int start = end_of(subscript.start, 0);
  const int end = end_of(subscript.end, extent);
  if (end < start) refuse("the range ", start, ":", end, " runs backwards");
  return {start, end};
}

Indices checked_indices(const Expr& given, int extent) {
  Indices indices = whole_numbers(given, "an index");
  const auto bad = std::ranges::find_if(indices, [&](int index) { return index < 0 || index >= extent; });
  if (bad == indices.end()) return indices;
  const std::string entry = subscript(given.shape(), static_cast<int>(bad - indices.begin()));
  refuse("index ", *bad, entry.empty() ? "" : text(" (entry ", entry, ")"), " is out of range: indices run from 0 to ",
         extent - 1);
}

}  // namespace

Selection select(const Shape& shape, const std::vector<Subscript>& subscripts) {
  const int used = static_cast<int>(std::ranges::count(subscripts, false, &Subscript::new_axis));
  if (used > length(shape))
    refuse("an array of shape ", to_string(shape), " cannot take ", used, used == 1 ? " index" : " indices");
  Shape joint;  // Index arrays broadcast against one another.
  for (const Subscript& subscript : subscripts) {
    if (subscript.indices) joint = broadcast_shapes(joint, subscript.indices.shape());
  }

  const Indices strides = strides_of(shape);
  Indices joint_offsets(count(joint), 0);
  Shape kept;
  Indices kept_strides;
  int joint_at = -1;  // Their axes stay in place if they are adjacent, and come first otherwise.
  int axis = 0;
  for (int i = 0; i < length(subscripts) || axis < length(shape); ++i) {
    const Subscript subscript = i < length(subscripts) ? subscripts[i] : Subscript{};
    if (subscript.new_axis) {
      kept.push_back(1);
      kept_strides.push_back(0);
      continue;
    }
    if (subscript.indices) {
      joint_at = joint_at < 0 || joint_at == length(kept) ? length(kept) : 0;
      const Indices indices = checked_indices(subscript.indices, shape[axis]);
      const Indices spread = broadcast_indices(subscript.indices.shape(), joint);
      for (int k = 0; k < length(spread); ++k) joint_offsets[k] += indices[spread[k]] * strides[axis];
    } else {
      const auto [start, end] = range_of(subscript, shape[axis]);
      for (int& offset : joint_offsets) offset += start * strides[axis];
      kept.push_back(end - start);
      kept_strides.push_back(strides[axis]);
    }
    ++axis;
  }

  joint_at = std::max(joint_at, 0);
  Indices joint_strides(kept.size(), 0);
  const Indices within_joint = strides_of(joint);
  joint_strides.insert(joint_strides.begin() + joint_at, within_joint.begin(), within_joint.end());
  kept_strides.insert(kept_strides.begin() + joint_at, joint.size(), 0);
  kept.insert(kept.begin() + joint_at, joint.begin(), joint.end());
  Indices positions = strided_indices(kept, kept_strides);
  const Indices which = strided_indices(kept, joint_strides);
  for (int k = 0; k < length(positions); ++k) positions[k] += joint_offsets[which[k]];
  return {.positions = std::move(positions), .shape = std::move(kept)};
}

}  // namespace cobnut
