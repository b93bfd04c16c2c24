// The expression graph. Nodes are flat arrays of static size; an `Expr` gives one a shape.
// Equal nodes are shared as they are made, and a node whose inputs are constant is evaluated at once.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/shape.hpp"
#include "math/error.hpp"

namespace cobnut {

class Graph;
class Primitive;
struct Node;
struct ScalarStep;

/// Kernels may read, and streamed kernels write, up to this many entries past an array's end.
inline constexpr int kPadding = 32;

/// A shaped view of a node. A node of size 1 may stand for any shape, all of whose entries are then
/// equal, so that broadcasting a scalar costs nothing. A null `Expr` is a derivative known to be zero.
class Expr {
 public:
  Expr() = default;
  Expr(Graph& graph, int id, const Shape& shape);

  explicit operator bool() const { return graph_ != nullptr; }
  [[nodiscard]] Graph& graph() const { return *graph_; }
  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] const Node& node() const;
  [[nodiscard]] const Shape& shape() const { return *shape_; }
  [[nodiscard]] int rank() const { return length(*shape_); }
  [[nodiscard]] int size() const { return count(*shape_); }

  [[nodiscard]] bool is_uniform() const;
  [[nodiscard]] bool is_constant() const;
  /// Whether every entry is the constant `value`.
  [[nodiscard]] bool equals(double value) const;
  [[nodiscard]] bool is(std::string_view primitive_name) const;
  /// One entry, and all entries, of a constant.
  [[nodiscard]] double at(int index) const;
  [[nodiscard]] std::vector<double> values() const;

  /// The node's input, as a flat array.
  [[nodiscard]] Expr input(int which) const;
  /// The same node under another shape. The caller sees to it that the sizes agree.
  [[nodiscard]] Expr with_shape(const Shape& shape) const { return {*graph_, id_, shape}; }
  [[nodiscard]] Expr flat() const;
  /// A scalar constant in the same graph.
  [[nodiscard]] Expr number(double value) const;

 private:
  static constinit inline const Shape kScalar;

  Graph* graph_ = nullptr;
  int id_ = -1;
  /// The graph owns it. With no destructor to run at each use, formulas compile to far less code.
  const Shape* shape_ = &kScalar;
};

using Exprs = std::vector<Expr>;

/// One call of a kernel, on `count` entries that start `offset` into the primitive's loop.
struct Step {
  void (*kernel)(const Step&) = nullptr;
  double* out = nullptr;
  std::array<const double*, 4> in{};
  int count = 0;
  int offset = 0;
  const Primitive* primitive = nullptr;
  double* second_out = nullptr;
  const ScalarStep* scalars = nullptr;
};
using Kernel = decltype(Step::kernel);

/// How a primitive can run block by block, inside one loop with its neighbours.
struct Streaming {
  int length = 0;       ///< Of the loop; 0 if the primitive needs its arrays whole.
  unsigned inputs = 0;  ///< A bit for each input that is read in step with the loop.
  bool output = false;  ///< Whether the output is written in step with it, or accumulated.
};

/// An operation, defined once: its name, its kernel and its two derivative rules. Its shape rule is
/// the function that builds it. Primitives with equal names and parameters are the same operation.
class Primitive {
 public:
  explicit Primitive(std::string_view name, Indices parameters = {})
      : name_(name), parameters_(std::move(parameters)) {}
  virtual ~Primitive() = default;

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const Indices& parameters() const { return parameters_; }

  /// `scalars` has a bit for each input of size 1.
  [[nodiscard]] virtual Kernel kernel(unsigned scalars) const = 0;
  [[nodiscard]] virtual Streaming streaming(const Expr& /*out*/) const { return {}; }
  /// Whether an entry of the output depends only on the same entry of each input.
  [[nodiscard]] virtual bool is_elementwise() const { return false; }

  /// The change in `out` for a change in one input, or null. All arrays are flat.
  [[nodiscard]] virtual Expr tangent(const Expr& out, int input, const Expr& change) const = 0;
  /// The transpose of that map. An elementwise rule leaves a scalar input's entries to be summed.
  [[nodiscard]] virtual Expr adjoint(const Expr& out, int input, const Expr& cotangent) const = 0;

 private:
  std::string_view name_;
  Indices parameters_;
};

/// A primitive whose kernel is `Derived::run(const Step&) const`.
template <class Derived>
class Operator : public Primitive {
 public:
  using Primitive::Primitive;
  [[nodiscard]] Kernel kernel(unsigned /*scalars*/) const final {
    return [](const Step& step) { static_cast<const Derived*>(step.primitive)->run(step); };
  }
};

struct Node {
  std::shared_ptr<const Primitive> primitive;  ///< Null for constants and inputs.
  Indices inputs;
  int size = 0;
  std::vector<double> constant;  ///< Padded; empty unless the node is a constant.
  bool positive = false;         ///< Known to be so at every point, barring underflow.
};

class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Expr input(const Shape& shape);
  Expr constant(double value);
  Expr constant(std::span<const double> values);
  Expr constant(std::span<const double> values, const Shape& shape);
  /// A constant that is stored whole even if its entries are equal.
  Expr dense_constant(std::span<const double> values);
  /// Applies a primitive to the inputs' nodes as they are, giving a node of `size` entries.
  Expr apply(std::shared_ptr<const Primitive> primitive, const Exprs& inputs, int size);

  [[nodiscard]] const Node& node(int id) const { return nodes_[id]; }
  [[nodiscard]] Expr expr(int id);
  [[nodiscard]] int size() const { return length(nodes_); }

  /// The nodes that `roots` depend on, themselves included, inputs before their users.
  [[nodiscard]] Indices ancestors(const Exprs& roots) const;
  [[nodiscard]] unsigned scalar_inputs(const Indices& inputs) const;

 private:
  friend class Expr;

  int add(Node node);
  [[nodiscard]] std::vector<double> evaluate(const Expr& out) const;

  std::deque<Node> nodes_;  // A deque, so that references outlive later additions.
  std::unordered_multimap<std::size_t, int> by_hash_;
  std::set<Shape> shapes_;
};

inline const Node& Expr::node() const { return graph_->node(id_); }

}  // namespace cobnut
