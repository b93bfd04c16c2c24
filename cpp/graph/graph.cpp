#include "graph/graph.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace cobnut {
namespace {

constexpr int kMostNodes = 4'000'000;

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Everything that tells one node from another.
std::array<std::string_view, 4> identity_of(const Node& node) {
  if (!node.primitive) return {bytes_of(node.constant)};
  return {"", node.primitive->name(), bytes_of(node.primitive->parameters()), bytes_of(node.inputs)};
}

}  // namespace

Expr::Expr(Graph& graph, int id, const Shape& shape)
    : graph_(&graph), id_(id), shape_(shape.empty() ? &kScalar : &*graph.shapes_.insert(shape).first) {}

Expr Expr::flat() const { return with_shape({size()}); }
bool Expr::is_uniform() const { return node().size == 1; }
bool Expr::is_constant() const { return !node().constant.empty(); }
bool Expr::equals(double value) const { return is_uniform() && is_constant() && at(0) == value; }
bool Expr::is(std::string_view primitive_name) const {
  return node().primitive && node().primitive->name() == primitive_name;
}
double Expr::at(int index) const { return node().constant[is_uniform() ? 0 : index]; }
Expr Expr::input(int which) const { return graph_->expr(node().inputs[which]); }
Expr Expr::number(double value) const { return graph_->constant(value); }

std::vector<double> Expr::values() const {
  const std::vector<double>& stored = node().constant;
  return is_uniform() ? std::vector(size(), stored[0]) : std::vector(stored.begin(), stored.begin() + size());
}

Expr Graph::expr(int id) { return {*this, id, {nodes_[id].size}}; }
Expr Graph::constant(double value) { return constant({&value, 1}, {}); }
Expr Graph::constant(std::span<const double> values) { return constant(values, {length(values)}); }

Expr Graph::input(const Shape& shape) {
  nodes_.push_back({.size = count(shape)});
  return {*this, size() - 1, shape};
}

Expr Graph::constant(std::span<const double> values, const Shape& shape) {
  static constexpr double kZero = 0;
  if (values.empty()) values = {&kZero, 1};
  if (std::ranges::all_of(values, [&](double v) { return v == values[0]; })) values = values.first(1);
  return dense_constant(values).with_shape(shape);
}

Expr Graph::dense_constant(std::span<const double> values) {
  Node node{.size = length(values), .positive = std::ranges::all_of(values, [](double v) { return v > 0; })};
  node.constant.resize(values.size() + (values.size() == 1 ? 0 : kPadding), values[0]);
  std::ranges::copy(values, node.constant.begin());
  return expr(add(std::move(node)));
}

Expr Graph::apply(std::shared_ptr<const Primitive> primitive, const Exprs& inputs, int size) {
  if (size == 0) return constant({}, {0});
  Node node{.primitive = std::move(primitive), .size = size};
  for (const Expr& input : inputs) node.inputs.push_back(input.id());

  if (std::ranges::all_of(inputs, &Expr::is_constant)) {
    nodes_.push_back(std::move(node));
    const std::vector<double> values = evaluate(expr(this->size() - 1));
    nodes_.pop_back();
    return constant(std::span(values).first(size));
  }

  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, node.primitive->name()) != names.end();
  };
  node.positive = among({"exp", "logistic", "softplus"}) ||
                  (among({"add", "multiply", "divide", "sqrt", "slice", "gather", "concatenate", "sum", "fill"}) &&
                   std::ranges::all_of(inputs, [](const Expr& input) { return input.node().positive; }));
  return expr(add(std::move(node)));
}

std::vector<double> Graph::evaluate(const Expr& out) const {
  const Node& node = out.node();
  std::vector<double> values(node.size + kPadding);
  const int loop = node.primitive->streaming(out).length;
  Step step{.out = values.data(), .count = loop > 0 ? loop : node.size, .primitive = node.primitive.get()};
  std::array<std::array<double, kPadding>, 4> padded_scalars{};
  for (int i = 0; i < length(node.inputs); ++i) {
    const Node& input = nodes_[node.inputs[i]];
    padded_scalars[i].fill(input.constant[0]);
    step.in[i] = input.size == 1 ? padded_scalars[i].data() : input.constant.data();
  }
  node.primitive->kernel(scalar_inputs(node.inputs))(step);
  return values;
}

int Graph::add(Node node) {
  const auto identity = identity_of(node);
  std::size_t hash = node.size;
  for (const std::string_view part : identity) hash = hash * 31 + std::hash<std::string_view>{}(part);
  for (auto [match, end] = by_hash_.equal_range(hash); match != end; ++match) {
    const Node& other = nodes_[match->second];
    if (other.size == node.size && identity_of(other) == identity) return match->second;
  }
  if (size() >= kMostNodes)
    refuse("the model is past the limit of ", kMostNodes, " operations; write it with whole arrays");
  nodes_.push_back(std::move(node));
  by_hash_.emplace(hash, size() - 1);
  return size() - 1;
}

Indices Graph::ancestors(const Exprs& roots) const {
  std::unordered_set<int> seen;
  Indices found;
  const auto visit = [&](int id) {
    if (seen.insert(id).second) found.push_back(id);
  };
  for (const Expr& root : roots) visit(root.id());
  for (int next = 0; next < length(found); ++next) {
    for (const int input : nodes_[found[next]].inputs) visit(input);
  }
  std::ranges::sort(found);
  return found;
}

unsigned Graph::scalar_inputs(const Indices& inputs) const {
  unsigned scalars = 0;
  for (int i = 0; i < std::min(4, length(inputs)); ++i) scalars |= nodes_[inputs[i]].size == 1 ? 1U << i : 0U;
  return scalars;
}

}  // namespace cobnut
