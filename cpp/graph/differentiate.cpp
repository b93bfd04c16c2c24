#include "graph/differentiate.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

#include "graph/ops.hpp"

namespace cobnut {
namespace {

/// What the users of a node have passed back to it.
struct Cotangent {
  Expr whole;
  std::map<std::pair<int, int>, Expr> slices;  ///< By start and end.
  /// Set under a conditional, where zero means "not taken" and must survive a slope of NaN.
  bool masked = false;

  [[nodiscard]] Expr total(const Expr& node) const {
    if (slices.empty()) return whole;
    // Slices that do not overlap are joined in one concatenation, whatever their number.
    struct Layer {
      Exprs parts;
      int end = 0;
    };
    std::vector<Layer> layers;
    const auto zeros = [&](int size) { return node.number(0).with_shape({size}); };
    for (const auto& [range, part] : slices) {
      auto layer = std::ranges::find_if(layers, [&](const Layer& l) { return l.end <= range.first; });
      if (layer == layers.end()) layer = layers.emplace(layers.end());
      layer->parts.insert(layer->parts.end(), {zeros(range.first - layer->end), part});
      layer->end = range.second;
    }
    Expr result = whole;
    for (Layer& layer : layers) {
      layer.parts.push_back(zeros(node.size() - layer.end));
      result = plus(result, concatenate(layer.parts));
    }
    return result;
  }
};

bool could_leak_nan(const Expr& out) {
  if (out.is("add") || out.is("subtract") || out.is("where") || out.is("slice")) return false;
  return out.size() == 1 || out.node().primitive->is_elementwise();
}

void pass_back(const Expr& out, int which, const Expr& cotangent, bool masked, Cotangent& receiver) {
  const Primitive& primitive = *out.node().primitive;
  Expr share = primitive.adjoint(out, which, cotangent);
  if (!share) return;
  share = share.flat();
  if (masked && could_leak_nan(out)) share = where(cotangent, share, 0);
  receiver.masked |= masked || out.is("where") || out.is("minimum") || out.is("maximum");
  if (out.is("slice")) {
    const int start = primitive.parameters()[0];
    Expr& part = receiver.slices[{start, start + out.size()}];
    part = plus(part, share);
  } else {
    receiver.whole = plus(receiver.whole, out.input(which).size() == 1 ? sum(share).flat() : share);
  }
}

}  // namespace

Exprs pull_back(const Expr& output, const Expr& cotangent, const Exprs& variables) {
  Graph& graph = output.graph();
  std::unordered_map<int, Cotangent> cotangents;  // For just the nodes that depend on a variable.
  for (const Expr& variable : variables) cotangents[variable.id()];
  Indices path;
  for (const int id : graph.ancestors({output})) {
    const bool varies =
        std::ranges::any_of(graph.node(id).inputs, [&](int input) { return cotangents.contains(input); });
    if (varies && cotangents.try_emplace(id).second) path.push_back(id);
  }

  cotangents[output.id()].whole = (output.is_uniform() ? sum(cotangent) : cotangent).flat();
  for (const int id : path | std::views::reverse) {
    const Expr out = graph.expr(id);
    const Cotangent& received = cotangents[id];
    const Expr total = received.total(out);
    for (int which = 0; total && which < length(out.node().inputs); ++which) {
      if (const auto receiver = cotangents.find(out.node().inputs[which]); receiver != cotangents.end()) {
        pass_back(out, which, total, received.masked, receiver->second);
      }
    }
  }

  Exprs results;
  for (const Expr& variable : variables) {
    const Expr total = cotangents[variable.id()].total(variable);
    results.push_back((total ? total : output.number(0)).with_shape(variable.shape()));
  }
  return results;
}

Exprs gradient(const Expr& output, const Exprs& variables) {
  return pull_back(output, output.number(1).with_shape(output.shape()), variables);
}

Expr push_forward(const Expr& output, const Exprs& variables, const Exprs& changes) {
  Graph& graph = output.graph();
  std::unordered_map<int, Expr> tangents;
  for (int i = 0; i < length(variables); ++i) tangents[variables[i].id()] = changes[i].flat();

  for (const int id : graph.ancestors({output})) {
    const Expr out = graph.expr(id);
    const Node& node = out.node();
    if (tangents.contains(id) || std::ranges::none_of(node.inputs, [&](int input) { return tangents.contains(input); }))
      continue;
    Expr total;
    Exprs parts;
    for (int which = 0; which < length(node.inputs); ++which) {
      const auto change = tangents.find(node.inputs[which]);
      const Expr share = change == tangents.end() ? Expr{} : node.primitive->tangent(out, which, change->second);
      if (out.is("concatenate")) {
        parts.push_back(share ? share : out.number(0).with_shape(out.input(which).shape()));
      } else if (share) {
        total = plus(total, share.flat());
      }
    }
    if (!parts.empty()) total = concatenate(parts);
    if (total) tangents[id] = total;
  }
  const auto result = tangents.find(output.id());
  return (result == tangents.end() ? output.number(0) : result->second).with_shape(output.shape());
}

}  // namespace cobnut
