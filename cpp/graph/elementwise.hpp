// Primitives that act entry by entry. Their Jacobian is diagonal, so one rule serves both modes.
#pragma once

#include "graph/graph.hpp"

namespace cobnut {

class Elementwise final : public Primitive {
 public:
  /// seed × ∂out/∂input, or null.
  using Rule = Expr (*)(const Expr& out, int input, const Expr& seed);

  Elementwise(std::string_view name, std::vector<Kernel> kernels, Rule rule, Indices parameters = {})
      : Primitive(name, std::move(parameters)), kernels_(std::move(kernels)), rule_(rule) {}

  [[nodiscard]] Kernel kernel(unsigned scalars) const override { return kernels_[scalars]; }
  [[nodiscard]] Streaming streaming(const Expr& out) const override;
  [[nodiscard]] bool is_elementwise() const override { return true; }
  [[nodiscard]] Expr tangent(const Expr& out, int input, const Expr& change) const override;
  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override;

 private:
  std::vector<Kernel> kernels_;
  Rule rule_;
};

using ElementwiseRef = std::shared_ptr<const Primitive>;

/// Defines a primitive. A null rule says that its derivative is zero.
ElementwiseRef define(std::string_view name, std::vector<Kernel> kernels, Elementwise::Rule rule,
                      Indices parameters = {});

/// Applies an elementwise primitive, broadcasting its operands as NumPy does.
Expr map(const ElementwiseRef& primitive, Exprs operands);

}  // namespace cobnut
