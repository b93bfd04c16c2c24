// Rearrangements. Every one is a slice, a concatenation, a gather or its transpose.
// Compiled for speed.
#include <algorithm>

#include "graph/ops.hpp"
#include "math/simd.hpp"

namespace cobnut {
namespace {

class Fill final : public Operator<Fill> {
 public:
  Fill() : Operator("fill") {}
  static void run(const Step& step) { std::fill_n(step.out, step.count, *step.in[0]); }
  [[nodiscard]] Expr tangent(const Expr& out, int /*input*/, const Expr& change) const override {
    return change.with_shape(out.shape());
  }
  [[nodiscard]] Expr adjoint(const Expr& /*out*/, int /*input*/, const Expr& cotangent) const override {
    return sum(cotangent);
  }
};

/// A program makes it a view, and differentiation joins the adjoints of a node's slices in one go.
class Slice final : public Operator<Slice> {
 public:
  explicit Slice(int offset) : Operator("slice", {offset}) {}
  void run(const Step& step) const { std::copy_n(step.in[0] + parameters()[0], step.count, step.out); }
  [[nodiscard]] Expr tangent(const Expr& out, int /*input*/, const Expr& change) const override {
    return slice(change, parameters()[0], out.size());
  }
  [[nodiscard]] Expr adjoint(const Expr& /*out*/, int /*input*/, const Expr& cotangent) const override {
    return cotangent;
  }
};

/// Its parameters are the offsets of its parts. A program calls the kernel once for each part, and
/// differentiation joins the tangents of all parts in one go.
class Concatenate final : public Operator<Concatenate> {
 public:
  explicit Concatenate(Indices offsets) : Operator("concatenate", std::move(offsets)) {}
  static void run(const Step& step) {
    // Most parts are short, and memory.copy costs as much as this loop does for dozens of entries.
    const double* from = step.in[0];
    double* out = step.out;
    for (int i = 0, end = step.count; i < end; ++i) out[i] = from[i];
  }
  [[nodiscard]] Expr tangent(const Expr& /*out*/, int /*input*/, const Expr& change) const override { return change; }
  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override {
    return slice(cotangent, parameters()[input], out.input(input).size());
  }
};

class Gather final : public Operator<Gather> {
 public:
  explicit Gather(Indices indices) : Operator("gather", std::move(indices)) {}
  [[nodiscard]] Streaming streaming(const Expr& out) const override { return {.length = out.size(), .output = true}; }
  void run(const Step& step) const {
    const int* index = parameters().data() + step.offset;
    const double* from = step.in[0];
    double* out = step.out;
    // Whole registers are stored, since the next kernel's loads would wait for the halves to reach the cache.
    int i = 0;
#pragma GCC unroll 2
    for (const int end = step.count - simd::kLanes; i <= end; i += simd::kLanes)
      simd::store(out + i, simd::from_lanes([&](int lane) { return from[index[i + lane]]; }));
    for (; i < step.count; ++i) out[i] = from[index[i]];
  }
  [[nodiscard]] Expr tangent(const Expr& /*out*/, int /*input*/, const Expr& change) const override {
    return gather(change, parameters());
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int /*input*/, const Expr& cotangent) const override {
    return scatter_add(cotangent, parameters(), out.input(0).size());
  }
};

class ScatterAdd final : public Operator<ScatterAdd> {
 public:
  ScatterAdd(Indices indices, int size) : Operator("scatter_add", std::move(indices)), size_(size) {
    constexpr int kLongRun = 6;
    const Indices& index = parameters();
    for (int i = 1; i <= length(index); ++i) {
      if (i == length(index) || index[i] != index[i - 1]) run_ends_.push_back(i);
    }
    if (length(run_ends_) * kLongRun > length(index)) run_ends_ = {};
  }
  [[nodiscard]] Streaming streaming(const Expr& /*out*/) const override {
    return {.length = length(parameters()), .inputs = 1};
  }
  void run(const Step& step) const {
    const int* index = parameters().data() + step.offset;
    const double* from = step.in[0];
    double* out = step.out;
    if (step.offset == 0) std::fill_n(out, size_, 0.0);
    if (run_ends_.empty()) {
#pragma GCC unroll 4
      for (int i = 0, end = step.count; i < end; ++i) out[index[i]] += from[i];
      return;
    }
    // Rows sorted by group would each wait for the store before; summing each run avoids that.
    auto end = step.offset == 0 ? run_ends_.begin() : std::ranges::upper_bound(run_ends_, step.offset);
    for (int i = 0; i < step.count; ++end) {
      const int stop = std::min(*end - step.offset, step.count);
      double& sum = out[index[i]];
      simd::Batch total(0.0);
#pragma clang loop unroll(disable)
      for (; i + simd::kLanes <= stop; i += simd::kLanes) total += simd::load(from + i);
      double rest = xsimd::reduce_add(total);
#pragma clang loop unroll(disable)
      for (; i < stop; ++i) rest += from[i];
      sum += rest;
    }
  }
  [[nodiscard]] Expr tangent(const Expr& /*out*/, int /*input*/, const Expr& change) const override {
    return scatter_add(change, parameters(), size_);
  }
  [[nodiscard]] Expr adjoint(const Expr& /*out*/, int /*input*/, const Expr& cotangent) const override {
    return gather(cotangent, parameters());
  }

 private:
  int size_;
  Indices run_ends_;
};

bool is_contiguous(const Indices& indices) {
  return std::ranges::adjacent_find(indices, [](int a, int b) { return b != a + 1; }) == indices.end();
}

/// The node that x is a part of, and where in it x starts.
std::pair<Expr, int> source_of(const Expr& x) {
  return x.is("slice") ? std::pair(x.input(0), x.node().primitive->parameters()[0]) : std::pair(x.flat(), 0);
}

Expr strided(const Expr& x, const Shape& shape, const Indices& strides, int offset = 0) {
  if (x.is_uniform()) return x.with_shape(shape);
  Indices indices = strided_indices(shape, strides);
  for (int& index : indices) index += offset;
  return gather(x, std::move(indices)).with_shape(shape);
}

}  // namespace

Expr dense(const Expr& x) {
  if (x.node().size == x.size() || x.size() == 0) return x;
  if (x.is_constant()) return x.graph().dense_constant(x.values()).with_shape(x.shape());
  return x.graph().apply(std::make_shared<Fill>(), {x}, x.size()).with_shape(x.shape());
}

Expr reshape(const Expr& x, const Shape& shape) {
  if (count(shape) != x.size()) refuse("shape ", to_string(x.shape()), " cannot be reshaped to ", to_string(shape));
  return x.with_shape(shape);
}

Expr broadcast_to(const Expr& x, const Shape& shape) {
  if (!broadcasts_to(x.shape(), shape))
    refuse("shape ", to_string(x.shape()), " does not broadcast to ", to_string(shape));
  if (count(shape) == 0) return x.number(0).with_shape(shape);
  if (x.is_uniform() || x.size() == count(shape)) return x.with_shape(shape);
  return gather(x, broadcast_indices(x.shape(), shape)).with_shape(shape);
}

Expr slice(const Expr& x, int offset, int size) {
  if (size == 0) return x.number(0).with_shape({0});
  if (x.is_uniform() || size == x.size()) return x.with_shape({size});
  if (x.is("fill")) return x.input(0).with_shape({size});
  if (x.is("concatenate")) {
    const Indices& offsets = x.node().primitive->parameters();
    const int part = static_cast<int>(std::ranges::upper_bound(offsets, offset) - offsets.begin()) - 1;
    if (const int start = offset - offsets[part]; start + size <= x.input(part).size())
      return slice(x.input(part), start, size);
  }
  if (const auto [scale, rest] = split_scale(x); size > 1 && !scale.equals(1)) return scale * slice(rest, offset, size);
  const auto [source, start] = source_of(x);
  return x.graph().apply(std::make_shared<Slice>(start + offset), {source}, size);
}

Expr concatenate(const Exprs& parts) {
  Exprs merged;
  double size = 0;
  for (const Expr& part : parts) {
    if (part.size() == 0) continue;
    size += part.size();
    if (size > kMostEntries) refuse("a joined array is past the limit of ", kMostEntries, " entries");
    if (!merged.empty()) {
      Expr& last = merged.back();
      const auto [source, start] = source_of(last);
      const auto [next_source, next_start] = source_of(part);
      const bool whole = last.size() == last.node().size && part.size() == part.node().size;
      if (last.is_uniform() && last.id() == part.id()) {
        last = last.with_shape({last.size() + part.size()});
        continue;
      }
      if (whole && source.id() == next_source.id() && start + last.size() == next_start) {
        last = slice(source, start, last.size() + part.size());
        continue;
      }
    }
    merged.push_back(part.flat());
  }
  if (merged.size() <= 1) return merged.empty() ? parts[0].flat() : merged[0];

  Graph& graph = parts[0].graph();
  if (std::ranges::all_of(merged, &Expr::is_constant)) {
    std::vector<double> values;
    for (const Expr& part : merged) std::ranges::copy(part.values(), std::back_inserter(values));
    return graph.constant(values);
  }
  Indices offsets;
  int offset = 0;
  for (Expr& part : merged) {
    part = dense(part);
    offsets.push_back(std::exchange(offset, offset + part.size()));
  }
  return graph.apply(std::make_shared<Concatenate>(std::move(offsets)), merged, offset);
}

Expr gather(const Expr& x, Indices indices) {
  const int size = length(indices);
  if (size == 0 || x.is_uniform()) return slice(x, 0, size);
  if (is_contiguous(indices)) return slice(x, indices[0], size);
  if (std::ranges::count(indices, indices[0]) == size) return slice(x, indices[0], 1).with_shape({size});
  if (x.is("gather")) {
    for (int& index : indices) index = x.node().primitive->parameters()[index];
    return gather(x.input(0), std::move(indices));
  }
  if (const auto [scale, rest] = split_scale(x); !scale.equals(1)) return scale * gather(rest, std::move(indices));
  return x.graph().apply(std::make_shared<Gather>(std::move(indices)), {x}, size);
}

Expr scatter_add(const Expr& x, Indices indices, int size) {
  const Expr zero = x.number(0);
  if (indices.empty() || x.equals(0)) return zero.with_shape({size});
  if (size == 1) return sum(x).flat();
  if (is_contiguous(indices))
    return concatenate({zero.with_shape({indices[0]}), x, zero.with_shape({size - indices.back() - 1})});
  if (length(indices) == size) {
    Indices inverse(size, -1);
    for (int i = 0; i < size; ++i) inverse[indices[i]] = i;
    if (std::ranges::count(inverse, -1) == 0) return gather(x, std::move(inverse));
  }
  const auto [scale, rest] =
      x.is_uniform() ? Scaled{.scale = x.with_shape({}), .rest = x.number(1).with_shape(x.shape())} : split_scale(x);
  return scale * x.graph().apply(std::make_shared<ScatterAdd>(std::move(indices), size), {dense(rest)}, size);
}

Expr transpose(const Expr& x) { return x.rank() < 2 ? x : move_axis_last(x, x.rank() - 2); }

Expr move_axis_last(const Expr& x, int axis) {
  if (axis == x.rank() - 1) return x;
  Shape shape = x.shape();
  Indices strides = strides_of(shape);
  std::rotate(shape.begin() + axis, shape.begin() + axis + 1, shape.end());
  std::rotate(strides.begin() + axis, strides.begin() + axis + 1, strides.end());
  return strided(x, shape, strides);
}

Expr slice_last(const Expr& x, int first, int size) {
  return strided(x, with_last(without_last(x.shape()), {size}), strides_of(x.shape()), first);
}

Expr entry_last(const Expr& x, int index) { return slice_last(x, index, 1).with_shape(without_last(x.shape())); }

Expr concatenate_last(const Exprs& parts) {
  const Shape batch = without_last(parts[0].shape());
  const int rows = count(batch);
  Exprs transposed;
  int columns = 0;
  for (const Expr& part : parts) {
    transposed.push_back(transpose(part.with_shape({rows, part.shape().back()})));
    columns += part.shape().back();
  }
  return transpose(concatenate(transposed).with_shape({columns, rows})).with_shape(with_last(batch, {columns}));
}

Expr unsqueeze(const Expr& x) { return x.with_shape(with_last(x.shape(), {1})); }

Expr diagonal(const Expr& x) {
  Indices strides = without_last(strides_of(x.shape()));
  ++strides.back();
  return strided(x, without_last(x.shape()), strides);
}

}  // namespace cobnut
