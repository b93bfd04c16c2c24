#include "interferometry/likelihood/marginalise.hpp"

#include <algorithm>
#include <map>

#include "graph/ops.hpp"
#include "interferometry/data/disjoint_sets.hpp"

namespace cobnut::interferometry {
namespace {

/// Blocks of equal size are factorised as one batch.
struct Batches {
  struct Place {
    int vector = 0;      ///< Of the mode, among all batches' vectors.
    int matrix_row = 0;  ///< Where its row starts among all batches' matrices.
    int within = 0;      ///< Its number within its block.
  };
  std::vector<Place> places;
  std::map<int, int> blocks_by_size;
  int modes = 0;
  int entries = 0;
};

Batches arrange(const SparseModes& sparse, const std::vector<Indices>& by_row) {
  const int size = std::ranges::max(sparse.modes) + 1;
  DisjointSets linked(size);
  for (const Indices& entries : by_row) {
    for (const int entry : entries) linked.unite(sparse.modes[entries[0]], sparse.modes[entry]);
  }
  std::vector<Indices> blocks(size);
  for (int mode = 0; mode < size; ++mode) blocks[linked.find(mode)].push_back(mode);
  std::erase(blocks, Indices{});
  std::ranges::stable_sort(blocks, {}, &Indices::size);

  Batches batches{.places = std::vector<Batches::Place>(size)};
  for (const Indices& block : blocks) {
    ++batches.blocks_by_size[length(block)];
    if (batches.entries + count({length(block), length(block)}) > kMostEntries)
      refuse("too many gains or offsets are linked; give each exposure its own frame");
    for (int i = 0; i < length(block); ++i, batches.entries += length(block)) {
      batches.places[block[i]] = {.vector = batches.modes++, .matrix_row = batches.entries, .within = i};
    }
  }
  return batches;
}

/// The lower triangles of WᵀW, block after block.
Expr gram_matrices(const SparseModes& sparse, const std::vector<Indices>& by_row, const Batches& batches) {
  Indices left;
  Indices right;
  Indices cells;
  for (const Indices& entries : by_row) {
    for (const int a : entries) {
      for (const int b : entries) {
        if (sparse.modes[b] > sparse.modes[a]) continue;
        left.push_back(a);
        right.push_back(b);
        cells.push_back(batches.places[sparse.modes[a]].matrix_row + batches.places[sparse.modes[b]].within);
      }
    }
  }
  return scatter_add(gather(sparse.values, std::move(left)) * gather(sparse.values, std::move(right)), std::move(cells),
                     batches.entries);
}

}  // namespace

Whitened marginalise(const Expr& residuals, const SparseModes& modes) {
  Graph& graph = residuals.graph();
  Expr log_normaliser = graph.constant(0);
  if (modes.rows.empty()) return {.residuals = residuals, .log_normaliser = log_normaliser};
  std::vector<Indices> by_row(residuals.size());
  for (int entry = 0; entry < length(modes.rows); ++entry) by_row[modes.rows[entry]].push_back(entry);
  const Batches batches = arrange(modes, by_row);
  Indices vector_places;
  for (const int mode : modes.modes) vector_places.push_back(batches.places[mode].vector);

  const Expr grams = gram_matrices(modes, by_row, batches);
  const Expr projections = scatter_add(modes.values * gather(residuals, modes.rows), vector_places, batches.modes);
  Exprs amplitudes;
  int vector_at = 0;
  int matrix_at = 0;
  for (const auto [size, blocks] : batches.blocks_by_size) {
    const Expr identity = triangle_mask(graph, size, 0, 1, 0);
    const Expr factor =
        cholesky(identity + slice(grams, matrix_at, blocks * size * size).with_shape({blocks, size, size}));
    const Expr projection = slice(projections, vector_at, blocks * size).with_shape({blocks, size, 1});
    amplitudes.push_back(solve_lower(factor + identity, solve_lower(factor, projection), true));
    log_normaliser = log_normaliser + sum(log(diagonal(factor)));
    vector_at += blocks * size;
    matrix_at += blocks * size * size;
  }
  const Expr explained =
      scatter_add(modes.values * gather(concatenate(amplitudes), vector_places), modes.rows, residuals.size());
  return {.residuals = residuals - explained, .log_normaliser = log_normaliser};
}

}  // namespace cobnut::interferometry
