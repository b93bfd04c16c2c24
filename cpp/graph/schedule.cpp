#include "graph/schedule.hpp"

#include <algorithm>
#include <ranges>

#include "graph/fusion.hpp"

namespace cobnut {
namespace {

class Scheduler {
 public:
  Scheduler(const std::vector<Exprs>& inputs_by_stage, const Exprs& outputs) : graph_(outputs[0].graph()) {
    for (int stage = 0; stage < length(inputs_by_stage); ++stage) {
      for (const Expr& input : inputs_by_stage[stage]) facts_[input.id()] = {.stage = stage, .is_input = true};
    }
    const Indices ancestors = graph_.ancestors(outputs);
    for (const Expr& output : outputs) ++facts_[output.id()].uses;
    for (const int id : ancestors | std::views::reverse) {
      if (facts_[id].uses == 0 || !is_computed(id)) continue;
      live_.push_back(id);
      for (const int input : graph_.node(id).inputs) ++facts_[input].uses;
    }
    for (const int id : live_ | std::views::reverse) {
      for (const int input : graph_.node(id).inputs) facts_[id].stage = std::max(facts_[id].stage, facts_[input].stage);
      if (graph_.expr(id).is("sin") || graph_.expr(id).is("cos"))
        trigonometry_[graph_.node(id).inputs[0]].push_back(id);
    }
  }

  std::vector<Operation> operations() {
    std::vector<Operation> result;
    for (const int id : live_) {
      if (!facts_[id].absorbed && !is_view(id)) result.push_back(operation_for(id));
    }
    std::ranges::reverse(result);
    assign_levels(result);
    std::ranges::stable_sort(result, {}, [](const Operation& each) { return std::pair(each.loop(), each.turn); });
    return result;
  }

  Operand operand(int id) {
    Operand found{.node = id, .size = graph_.node(id).size};
    for (; is_view(found.node); found.node = graph_.node(found.node).inputs[0]) {
      if (graph_.expr(found.node).is("slice")) found.offset += graph_.node(found.node).primitive->parameters()[0];
    }
    return found;
  }

 private:
  struct Facts {
    int stage = 0;
    bool is_input = false;
    int uses = 0;
    bool absorbed = false;
  };

  bool is_computed(int id) { return graph_.node(id).primitive && !facts_[id].is_input; }
  bool is_view(int id) {
    return is_computed(id) && (graph_.expr(id).is("slice") || graph_.expr(id).is("stop_gradient"));
  }
  [[nodiscard]] std::string_view name(int id) const { return graph_.node(id).primitive->name(); }

  bool can_absorb(int outer, int inner) {
    return is_computed(inner) && is_fusible(name(inner)) && facts_[inner].uses == 1 &&
           facts_[inner].stage == facts_[outer].stage && graph_.node(inner).size == graph_.node(outer).size;
  }

  /// Puts an arithmetic node in the form a b ± c d, taking in the products that nothing else uses.
  void to_scalar_form(Operation& operation, Indices& inputs) {
    const int id = operation.node;
    const auto factors = [&](int input) {
      if (!can_absorb(id, input) || name(input) != "multiply") return Indices{input, one_};
      facts_[input].absorbed = true;
      return graph_.node(input).inputs;
    };
    // Subtracting zero, unlike adding it, keeps the sign of a zero.
    inputs =
        name(id) == "multiply" ? with_last(inputs, {zero_, one_}) : with_last(factors(inputs[0]), factors(inputs[1]));
    operation.scalar_sign = name(id) == "add" ? 1 : -1;
  }

  /// Replaces the kernel and inputs of an arithmetic node by fused ones, if it has any.
  void fuse_arithmetic(Operation& operation, Indices& inputs) {
    const int id = operation.node;
    const auto absorb = [&](int inner) {
      facts_[inner].absorbed = true;
      return graph_.node(inner).inputs;
    };
    const auto is_product = [&](int input) { return can_absorb(id, input) && name(input) == "multiply"; };
    if (name(id) != "multiply" && is_product(inputs[0]) && is_product(inputs[1])) {
      inputs = with_last(absorb(inputs[0]), absorb(inputs[1]));
      operation.kernel = two_products_kernel(name(id), graph_.scalar_inputs(inputs));
    } else if (can_absorb(id, inputs[0]) || can_absorb(id, inputs[1])) {
      const bool second = is_product(inputs[1]) || !can_absorb(id, inputs[0]);
      const int inner = inputs[second ? 1 : 0];
      inputs = with_last(absorb(inner), {inputs[second ? 0 : 1]});
      operation.kernel = nested_kernel(name(id), name(inner), second, graph_.scalar_inputs(inputs));
    }
    operation.streaming.inputs = ~graph_.scalar_inputs(inputs);
  }

  Operation operation_for(int id) {
    const Node& node = graph_.node(id);
    Indices inputs = node.inputs;
    Operation operation{.node = id,
                        .kernel = node.primitive->kernel(graph_.scalar_inputs(inputs)),
                        .streaming = node.primitive->streaming(graph_.expr(id)),
                        .stage = facts_[id].stage};
    if (is_fusible(name(id)) && node.size == 1) {
      to_scalar_form(operation, inputs);
    } else if (is_fusible(name(id))) {
      fuse_arithmetic(operation, inputs);
    }
    if ((name(id) == "sin" || name(id) == "cos") && trigonometry_[inputs[0]].size() == 2) {
      // The pair is computed where the earlier of the two stood.
      const Indices& pair = trigonometry_[inputs[0]];
      if (id == pair[1]) return {.stage = -1};
      operation.node = name(id) == "sin" ? id : pair[1];
      operation.second_node = name(id) == "sin" ? pair[1] : id;
      operation.kernel = sincos_kernel(node.size == 1);
    }
    for (const int input : inputs) operation.operands.push_back(operand(input));
    return operation;
  }

  /// Even turns are for arithmetic. Going by depth within one puts independent work side by side.
  static void take_turn(Operation& operation, const std::unordered_map<int, const Operation*>& producers) {
    const int parity = operation.scalar_sign == 0 ? 1 : 0;
    operation.turn = {parity, 0};
    for (const Operand& operand : operation.operands) {
      const auto found = producers.find(operand.node);
      if (found == producers.end() || found->second->loop() != operation.loop()) continue;
      const auto [turn, depth] = found->second->turn;
      operation.turn =
          std::max(operation.turn, turn % 2 == parity ? std::pair(turn, depth + 1) : std::pair(turn + 1, 0));
    }
  }

  /// Each operation goes as early as it can: into its inputs' loop if it streams them, else after it.
  void assign_levels(std::vector<Operation>& operations) const {
    std::erase_if(operations, [](const Operation& operation) { return operation.node < 0; });
    std::unordered_map<int, const Operation*> producers;
    for (Operation& operation : operations) {
      for (int i = 0; i < length(operation.operands); ++i) {
        const Operand& operand = operation.operands[i];
        const auto found = producers.find(operand.node);
        if (found == producers.end() || found->second->stage != operation.stage) continue;
        const Operation& producer = *found->second;
        const bool in_step =
            operation.streams(i) && producer.streaming.output && operand.size == graph_.node(operand.node).size;
        operation.level = std::max(operation.level, producer.level + (in_step ? 0 : 1));
      }
      if (operation.streaming.length == 1) take_turn(operation, producers);
      producers[operation.node] = producers[operation.second_node] = &operation;
    }
  }

  Graph& graph_;
  int zero_ = graph_.constant(0).id(), one_ = graph_.constant(1).id();
  std::unordered_map<int, Facts> facts_;
  Indices live_;                                   ///< Users before their inputs.
  std::unordered_map<int, Indices> trigonometry_;  ///< The sine and cosine of each angle.
};

}  // namespace

[[gnu::noinline]] Schedule schedule(const std::vector<Exprs>& inputs_by_stage, const Exprs& outputs) {
  Scheduler scheduler(inputs_by_stage, outputs);
  Schedule result{.operations = scheduler.operations()};
  for (const Expr& output : outputs) result.outputs.push_back(scheduler.operand(output.id()));
  return result;
}

}  // namespace cobnut
