// The order in which a program evaluates a graph: which nodes are fused, and which share a loop.
#pragma once

#include <unordered_map>

#include "graph/graph.hpp"

namespace cobnut {

/// Where a node's entries are found: slices and stopped gradients are views of another node.
struct Operand {
  int node = -1;
  int offset = 0;
  int size = 0;
};

/// One kernel, which computes one node or a fused pair or triple of them.
struct Operation {
  int node = -1;
  int second_node = -1;  ///< The cosine, when it is computed with its sine.
  Kernel kernel = nullptr;
  std::vector<Operand> operands;
  Streaming streaming;
  /// Not 0 for arithmetic on single numbers, whose operands are then those of a `ScalarStep`.
  int scalar_sign = 0;
  int stage = 0;
  int level = 0;  ///< Operations of equal stage, level and length form one loop.
  /// Within a loop on single numbers: runs of arithmetic alternate with other kernels, and each goes by depth.
  std::pair<int, int> turn;

  [[nodiscard]] auto loop() const { return std::tuple(stage, level, streaming.length); }
  [[nodiscard]] bool streams(int operand) const {
    return streaming.length > 0 && ((streaming.inputs >> operand) & 1U) != 0;
  }
};

struct Schedule {
  std::vector<Operation> operations;
  std::vector<Operand> outputs;
};

Schedule schedule(const std::vector<Exprs>& inputs_by_stage, const Exprs& outputs);

}  // namespace cobnut
