#include "graph/program.hpp"

#include <algorithm>

#include "graph/ops.hpp"
#include "graph/schedule.hpp"

namespace cobnut {
namespace {

/// Entries per block: a dozen live arrays of this length stay in the L1 cache.
constexpr int kBlock = 256;
constexpr std::size_t kMostArenaEntries = std::size_t{1} << 27;
static_assert(kBlock % kPadding == 0);

/// Gives each node its place in the arena. An array that lives only inside one loop gets a single
/// block, which the next such array takes over; every other node has room of its own.
class Layout {
 public:
  struct Place {
    std::size_t start = 0;
    bool is_block = false;
  };

  explicit Layout(const Graph& graph) : graph_(graph) {}

  std::size_t place_inputs(const Exprs& inputs) {
    const std::size_t start = end_;
    for (const Expr& input : inputs) places_[input.id()] = {.start = reserve(input.size())};
    return start;
  }

  [[gnu::noinline]] void place_results(const Schedule& plan) {
    find_block_lifetimes(plan);
    place_scalars_in_concatenations(plan);
    std::vector<std::size_t> free_blocks;
    for (const Operation& operation : plan.operations) {
      for (const Operand& operand : operation.operands) {
        if (const auto last = last_use_.find(operand.node); last != last_use_.end() && last->second == &operation) {
          free_blocks.push_back(places_[operand.node].start);
          last->second = nullptr;
        }
      }
      for (const int node : {operation.node, operation.second_node}) {
        if (node < 0 || places_.contains(node)) continue;
        if (!last_use_.contains(node)) {
          places_[node] = {.start = reserve_padded(graph_.node(node).size)};
          continue;
        }
        if (free_blocks.empty()) free_blocks.push_back(reserve_padded(kBlock));
        places_[node] = {.start = free_blocks.back(), .is_block = true};
        free_blocks.pop_back();
      }
    }
  }

  [[nodiscard]] const Place& place(int node) const { return places_.at(node); }
  [[nodiscard]] std::size_t size() const { return end_; }

 private:
  std::size_t reserve(std::size_t size) {
    if (end_ + size > kMostArenaEntries)
      refuse("the model needs more than the limit of ", kMostArenaEntries >> 17, " MB of working memory");
    return std::exchange(end_, end_ + size);
  }

  std::size_t reserve_padded(int size) {
    if (size == 1) return reserve(1);
    reserve((kPadding - end_ % kPadding) % kPadding);
    return reserve((size + kPadding - 1) / kPadding * kPadding);
  }

  void find_block_lifetimes(const Schedule& plan) {
    for (const Operation& operation : plan.operations) {
      for (const Operand& operand : operation.operands) {
        const auto last = last_use_.find(operand.node);
        if (last == last_use_.end()) continue;
        if (last->second->loop() == operation.loop()) {
          last->second = &operation;
        } else {
          last_use_.erase(last);
        }
      }
      if (operation.streaming.output && operation.streaming.length > 1)
        last_use_[operation.node] = last_use_[operation.second_node] = &operation;
    }
    for (const Operand& output : plan.outputs) last_use_.erase(output.node);
  }

  /// A scalar is computed straight into the array that it joins, such as a gradient.
  void place_scalars_in_concatenations(const Schedule& plan) {
    for (const Operation& operation : plan.operations) {
      const Node& node = graph_.node(operation.node);
      if (node.primitive->name() != "concatenate") continue;
      const std::size_t start = reserve_padded(node.size);
      places_[operation.node] = {.start = start};
      for (int i = 0; i < length(operation.operands); ++i) {
        const Node& part = graph_.node(operation.operands[i].node);
        if (part.size == 1 && part.primitive)
          places_.try_emplace(operation.operands[i].node, Place{.start = start + node.primitive->parameters()[i]});
      }
    }
  }

  const Graph& graph_;
  std::unordered_map<int, Place> places_;
  std::unordered_map<int, const Operation*> last_use_;
  std::size_t end_ = 0;
};

/// Turns operations into steps with real addresses.
struct Emitter {
  const Graph& graph;
  const Layout& layout;
  double* arena;
  ScalarStep* next_scalar;

  [[nodiscard]] double* result(int node, int offset) const {
    const Layout::Place& place = layout.place(node);
    return arena + place.start + (place.is_block ? 0 : offset);
  }

  [[nodiscard]] const double* address(const Operand& operand, int offset) const {
    const std::vector<double>& constant = graph.node(operand.node).constant;
    return operand.offset + (constant.empty() ? result(operand.node, offset) : constant.data() + offset);
  }

  void emit_scalar(const Operation& operation, std::vector<Step>& steps) {
    if (steps.empty() || steps.back().scalars == nullptr)
      steps.push_back({.kernel = run_scalars, .scalars = next_scalar});
    *next_scalar = {.out = result(operation.node, 0), .sign = static_cast<double>(operation.scalar_sign)};
    for (int i = 0; i < 4; ++i) next_scalar->in[i] = address(operation.operands[i], 0);
    ++next_scalar;
    ++steps.back().count;
  }

  [[gnu::noinline]] void emit(const Operation& operation, int offset, std::vector<Step>& steps) {
    if (operation.scalar_sign != 0) return emit_scalar(operation, steps);
    const Node& node = graph.node(operation.node);
    const int loop = operation.streaming.length;
    Step step{.kernel = operation.kernel,
              .out = result(operation.node, operation.streaming.output ? offset : 0),
              .count = loop > 0 ? std::min(kBlock, loop - offset) : node.size,
              .offset = offset,
              .primitive = node.primitive.get(),
              .second_out = operation.second_node < 0 ? nullptr : result(operation.second_node, offset)};
    if (node.primitive->name() == "concatenate") {
      for (const Operand& part : operation.operands) {
        step.in[0] = address(part, 0);
        step.count = part.size;
        if (step.in[0] != step.out) steps.push_back(step);
        step.out += part.size;
      }
      return;
    }
    for (int i = 0; i < length(operation.operands); ++i)
      step.in[i] = address(operation.operands[i], operation.streams(i) ? offset : 0);
    steps.push_back(step);
  }
};

}  // namespace

Program::Program(const std::vector<Exprs>& inputs_by_stage, const Exprs& outputs) : stages_(inputs_by_stage.size()) {
  const Graph& graph = outputs[0].graph();
  Exprs stored;
  for (const Expr& output : outputs) stored.push_back(dense(output));
  const Schedule plan = schedule(inputs_by_stage, stored);

  Layout layout(graph);
  std::vector<std::pair<std::size_t, std::size_t>> input_ranges;
  for (const Exprs& inputs : inputs_by_stage) {
    const std::size_t start = layout.place_inputs(inputs);
    input_ranges.emplace_back(start, layout.size() - start);
  }
  layout.place_results(plan);
  arena_.assign(layout.size() + 2 * kPadding, 1.0);
  constexpr std::size_t kCacheLine = 64;
  const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(arena_.data()) % kCacheLine;
  const std::size_t skipped = (kCacheLine - misalignment) / sizeof(double);
  scalars_.resize(std::ranges::count_if(plan.operations, std::identity{}, &Operation::scalar_sign));
  Emitter emitter{.graph = graph, .layout = layout, .arena = &arena_[skipped], .next_scalar = scalars_.data()};

  for (int stage = 0; stage < length(stages_); ++stage)
    stages_[stage].input = {emitter.arena + input_ranges[stage].first, input_ranges[stage].second};
  for (auto first = plan.operations.begin(); first != plan.operations.end();) {
    const auto end =
        std::find_if(first, plan.operations.end(), [&](const Operation& next) { return next.loop() != first->loop(); });
    for (int offset = 0; offset < std::max(1, first->streaming.length); offset += kBlock) {
      for (auto operation = first; operation != end; ++operation)
        emitter.emit(*operation, offset, stages_[first->stage].steps);
    }
    first = end;
  }
  for (int i = 0; i < length(outputs); ++i)
    outputs_.emplace_back(emitter.address(plan.outputs[i], 0), outputs[i].size());
}

void Program::run(std::span<const double> values, int stage) {
  std::ranges::copy(values, input(stage).begin());
  run(stage);
}

double Program::cost(int stage) const {
  double total = 0;
  for (const Step& step : stages_[stage].steps) {
    double work = step.scalars == nullptr ? step.count : 3 * step.count;
    if (step.scalars == nullptr && step.primitive->name().ends_with("product"))
      work *= step.primitive->parameters()[2] / 2.0;
    total += 4 + work / 2;
  }
  return total;
}

}  // namespace cobnut
