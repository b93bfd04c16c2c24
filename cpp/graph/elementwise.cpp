#include "graph/elementwise.hpp"

#include "graph/ops.hpp"

namespace cobnut {

Streaming Elementwise::streaming(const Expr& out) const {
  const Node& node = out.node();
  const unsigned scalars = node.size == 1 ? 0U : out.graph().scalar_inputs(node.inputs);
  return {.length = node.size, .inputs = ~scalars, .output = true};
}

Expr Elementwise::tangent(const Expr& out, int input, const Expr& change) const {
  return adjoint(out, input, change.with_shape(out.shape()));
}

Expr Elementwise::adjoint(const Expr& out, int input, const Expr& cotangent) const {
  return rule_ != nullptr ? rule_(out, input, cotangent) : Expr{};
}

ElementwiseRef define(std::string_view name, std::vector<Kernel> kernels, Elementwise::Rule rule, Indices parameters) {
  return std::make_shared<Elementwise>(name, std::move(kernels), rule, std::move(parameters));
}

Expr map(const ElementwiseRef& primitive, Exprs operands) {
  Shape shape;
  Shape varying;  // Without the uniform operands, which need not be spread out.
  for (const Expr& operand : operands) {
    shape = broadcast_shapes(shape, operand.shape());
    if (!operand.is_uniform()) varying = broadcast_shapes(varying, operand.shape());
  }
  for (Expr& operand : operands) {
    if (!operand.is_uniform()) operand = broadcast_to(operand, varying);
  }
  return broadcast_to(operands[0].graph().apply(primitive, operands, count(varying)).with_shape(varying), shape);
}

}  // namespace cobnut
