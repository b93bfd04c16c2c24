#include "graph/groups.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "graph/elementwise.hpp"
#include "graph/ops.hpp"

namespace cobnut {
namespace {

/// Each row's group, and one row of each group.
struct Grouping {
  Indices of_row;
  Indices examples;
};

/// An array that is `values[grouping->of_row]`.
struct Grouped {
  std::shared_ptr<const Grouping> grouping;
  Expr values;
};

/// Rows that take the same entry form a group. Null unless there are several rows to a group.
std::shared_ptr<const Grouping> grouping_of(const Indices& index, int entries) {
  constexpr int kLeastRowsEach = 3;
  Indices labels(entries, -1);
  for (int row = 0; row < length(index); ++row) labels[index[row]] = row;
  Grouping grouping;
  for (int& label : labels) {
    if (label < 0) continue;
    grouping.examples.push_back(label);
    label = length(grouping.examples) - 1;
  }
  if (kLeastRowsEach * length(grouping.examples) > length(index)) return nullptr;
  for (const int entry : index) grouping.of_row.push_back(labels[entry]);
  return std::make_shared<const Grouping>(std::move(grouping));
}

template <class Entries>
bool is_even_within(const Grouping& grouping, const Entries& entries) {
  for (int row = 0; row < length(grouping.of_row); ++row) {
    if (entries[row] != entries[grouping.examples[grouping.of_row[row]]]) return false;
  }
  return true;
}

Indices at_examples(const Grouping& grouping, const Indices& index) {
  Indices picked = grouping.examples;
  for (int& row : picked) row = index[row];
  return picked;
}

class Regrouper {
 public:
  void visit(const Expr& x) {
    const Node& node = x.node();
    if (x.is("gather")) {
      const Indices& index = node.primitive->parameters();
      if (auto grouping = grouping_of(index, x.input(0).size()))
        grouped_[x.id()] = {grouping, gather(whole(x.input(0)), at_examples(*grouping, index))};
    } else if (node.primitive && node.primitive->is_elementwise() && hoist(x)) {
      return;
    }
    if (std::ranges::none_of(node.inputs, [&](int input) { return rebuilt_.contains(input); })) return;
    Exprs inputs;
    for (int i = 0; i < length(node.inputs); ++i) inputs.push_back(whole(x.input(i)));
    rebuilt_[x.id()] = x.graph().apply(node.primitive, inputs, node.size);
  }

  Expr whole(const Expr& x) {
    const auto found = rebuilt_.find(x.id());
    if (found == rebuilt_.end()) return x;
    if (!found->second) found->second = dense(gather(grouped_[x.id()].values, grouped_[x.id()].grouping->of_row));
    return found->second;
  }

 private:
  /// One entry for each group; null if the rows of a group differ.
  Expr within(const Grouping& grouping, const Expr& x) {
    if (x.is_uniform()) return whole(x);
    if (x.is_constant()) return is_even_within(grouping, x.node().constant) ? gather(x, grouping.examples) : Expr{};
    const auto found = grouped_.find(x.id());
    if (found == grouped_.end() || !is_even_within(grouping, found->second.grouping->of_row)) return {};
    return gather(found->second.values, at_examples(grouping, found->second.grouping->of_row));
  }

  bool hoist(const Expr& x) {
    const Indices& inputs = x.node().inputs;
    const auto first = std::ranges::find_if(inputs, [&](int input) { return grouped_.contains(input); });
    if (first == inputs.end()) return false;
    const auto grouping = grouped_[*first].grouping;
    Exprs operands;
    for (int i = 0; i < length(inputs); ++i) {
      operands.push_back(within(*grouping, x.input(i)));
      if (!operands.back()) return false;
    }
    grouped_[x.id()] = {grouping, map(x.node().primitive, operands)};
    rebuilt_[x.id()] = {};
    return true;
  }

  std::unordered_map<int, Grouped> grouped_;
  /// Null for a grouped array that nothing has yet needed whole.
  std::unordered_map<int, Expr> rebuilt_;
};

}  // namespace

Expr by_groups(const Expr& root) {
  Regrouper regrouper;
  for (const int id : root.graph().ancestors({root})) regrouper.visit(root.graph().expr(id));
  return regrouper.whole(root).with_shape(root.shape());
}

}  // namespace cobnut
