// Products, factorisations and solves over batches of matrices.
// Compiled for speed.
#include <algorithm>

#include "graph/ops.hpp"
#include "math/matrix.hpp"

namespace cobnut {
namespace {

/// (batch, rows, inner) @ (batch, inner, columns).
class Product final : public Operator<Product> {
 public:
  Product(int batch, int rows, int inner, int columns)
      : Operator("product", {batch, rows, inner, columns}),
        batch_(batch),
        rows_(rows),
        inner_(inner),
        columns_(columns) {}
  void run(const Step& step) const {
    for (int i = 0; i < batch_; ++i) {
      matrix::multiply(step.in[0] + i * rows_ * inner_, step.in[1] + i * inner_ * columns_,
                       step.out + i * rows_ * columns_, rows_, inner_, columns_);
    }
  }
  [[nodiscard]] Expr tangent(const Expr& out, int input, const Expr& change) const override {
    return matmul(left(input == 0 ? change : out.input(0)), right(input == 1 ? change : out.input(1)));
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override {
    const Expr a = left(out.input(0));
    const Expr b = right(out.input(1));
    const Expr c = cotangent.with_shape({batch_, rows_, columns_});
    // Transposing a vector is free, so a matrix–vector product is turned round instead of its matrix.
    if (input == 0) return rows_ == 1 ? matmul(b, transpose(c)) : matmul(c, transpose(b));
    return columns_ == 1 ? matmul(transpose(c), a) : matmul(transpose(a), c);
  }

 private:
  [[nodiscard]] Expr left(const Expr& x) const { return x.with_shape({batch_, rows_, inner_}); }
  [[nodiscard]] Expr right(const Expr& x) const { return x.with_shape({batch_, inner_, columns_}); }
  int batch_, rows_, inner_, columns_;
};

/// A constant matrix times a variable one, or the reverse, in single precision. The constant is the
/// first input, so that equal products are shared, but the kernel reads its own copy.
class SingleProduct final : public Operator<SingleProduct> {
 public:
  using Copy = std::shared_ptr<const std::vector<float>>;

  /// `copy` is made if it is null.
  static Expr build(const Expr& a, const Expr& b, Copy copy = nullptr) {
    const bool left = a.is_constant();
    const Expr constant = dense(left ? a : b);
    const std::vector<double>& values = constant.node().constant;
    if (!copy) copy = std::make_shared<const std::vector<float>>(values.begin(), values.end());
    const Shape shape{a.shape()[0], b.shape()[1]};
    const auto [scale, rest] = split_scale(left ? b : a);
    const auto primitive = std::make_shared<SingleProduct>(left, shape[0], a.shape()[1], shape[1], std::move(copy));
    return scale * a.graph().apply(primitive, {constant, dense(rest)}, count(shape)).with_shape(shape);
  }

  SingleProduct(bool left, int rows, int inner, int columns, Copy copy)
      : Operator("single_product", {left ? 1 : 0, rows, inner, columns}),
        left_(left),
        rows_(rows),
        inner_(inner),
        columns_(columns),
        copy_(std::move(copy)),
        operand_(inner * (left ? columns : rows)),
        result_(rows * columns) {}
  void run(const Step& step) const {
    std::copy_n(step.in[1], operand_.size(), operand_.begin());
    matrix::multiply(left_ ? copy_->data() : operand_.data(), left_ ? operand_.data() : copy_->data(), result_.data(),
                     rows_, inner_, columns_);
    std::ranges::copy(result_, step.out);
  }
  [[nodiscard]] Expr tangent(const Expr& out, int /*input*/, const Expr& change) const override {
    const Expr a = (left_ ? out.input(0) : change).with_shape({rows_, inner_});
    const Expr b = (left_ ? change : out.input(0)).with_shape({inner_, columns_});
    return change.is_constant() ? matmul(a, b) : build(a, b, copy_);
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int /*input*/, const Expr& cotangent) const override {
    const Expr c = cotangent.with_shape({rows_, columns_});
    if (!left_) return constant_product(c, transpose(out.input(0).with_shape({inner_, columns_})), true);
    const Expr a = out.input(0).with_shape({rows_, inner_});
    return columns_ == 1 && !c.is_constant() ? build(transpose(c), a, copy_) : constant_product(transpose(a), c, true);
  }

 private:
  bool left_;
  int rows_, inner_, columns_;
  Copy copy_;
  mutable std::vector<float> operand_, result_;
};

/// Derivatives from Murray (2016, arXiv:1602.07527): dL = L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps the lower
/// triangle and halves the diagonal.
class Factorise final : public Operator<Factorise> {
 public:
  Factorise(int batch, int n) : Operator("cholesky", {batch, n}), batch_(batch), n_(n) {}
  void run(const Step& step) const {
    for (int i = 0; i < batch_; ++i) matrix::cholesky(step.in[0] + i * n_ * n_, step.out + i * n_ * n_, n_);
  }
  [[nodiscard]] Expr tangent(const Expr& out, int /*input*/, const Expr& change) const override {
    const Expr lower = shaped(out);
    const Expr half = phi(shaped(change));
    return matmul(lower, phi(solve_lower(lower, transpose(solve_lower(lower, half + transpose(half))))));
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int /*input*/, const Expr& cotangent) const override {
    const Expr lower = shaped(out);
    const Expr inner = phi(matmul(transpose(lower), shaped(cotangent)));
    const Expr full = solve_lower(lower, transpose(solve_lower(lower, inner, true)), true);
    return phi(full + transpose(full));
  }

 private:
  [[nodiscard]] Expr shaped(const Expr& x) const { return x.with_shape({batch_, n_, n_}); }
  [[nodiscard]] Expr phi(const Expr& x) const { return x * triangle_mask(x.graph(), n_, 1, 0.5, 0); }
  int batch_, n_;
};

enum class System : std::uint8_t { kLower, kLowerTransposed, kGeneral };
Expr solve_system(System system, const Expr& a, const Expr& b);

/// X = A⁻¹B, so that dX = A⁻¹(dB − dA X).
class Solve final : public Operator<Solve> {
 public:
  Solve(System system, int batch, int n, int columns)
      : Operator("solve", {static_cast<int>(system), batch, n, columns}),
        system_(system),
        batch_(batch),
        n_(n),
        columns_(columns) {}
  void run(const Step& step) const {
    for (int i = 0; i < batch_; ++i) {
      const double* a = step.in[0] + i * n_ * n_;
      const int at = i * n_ * columns_;
      if (system_ == System::kGeneral) {
        matrix::solve(a, step.in[1] + at, step.out + at, n_, columns_);
      } else {
        matrix::solve_lower(a, step.in[1] + at, step.out + at, n_, columns_, system_ == System::kLowerTransposed);
      }
    }
  }
  [[nodiscard]] Expr tangent(const Expr& out, int input, const Expr& change) const override {
    const Expr a = squares(out.input(0));
    if (input == 1) return solve_system(system_, a, sides(change));
    return -solve_system(system_, a, matmul(oriented(used_part(squares(change))), sides(out)));
  }
  [[nodiscard]] Expr adjoint(const Expr& out, int input, const Expr& cotangent) const override {
    const Expr a = squares(out.input(0));
    const Expr pulled = system_ == System::kGeneral ? solve_system(system_, transpose(a), sides(cotangent))
                                                    : solve_lower(a, sides(cotangent), system_ == System::kLower);
    return input == 1 ? pulled : -used_part(oriented(matmul(pulled, transpose(sides(out)))));
  }

 private:
  [[nodiscard]] Expr squares(const Expr& x) const { return x.with_shape({batch_, n_, n_}); }
  [[nodiscard]] Expr sides(const Expr& x) const { return x.with_shape({batch_, n_, columns_}); }
  [[nodiscard]] Expr oriented(const Expr& x) const { return system_ == System::kLowerTransposed ? transpose(x) : x; }
  [[nodiscard]] Expr used_part(const Expr& x) const {
    return system_ == System::kGeneral ? x : x * triangle_mask(x.graph(), n_, 1, 1, 0);
  }
  System system_;
  int batch_, n_, columns_;
};

int rows_of(const Expr& x) { return x.shape().end()[-2]; }

void require_square(const Expr& a) {
  if (a.rank() < 2 || rows_of(a) != a.shape().back())
    refuse("a square matrix is needed, not shape ", to_string(a.shape()));
}

/// The leading axes that two batches of matrices share.
Shape batch_of(const Expr& a, const Expr& b) {
  return broadcast_shapes(without_last(a.shape(), 2), without_last(b.shape(), 2));
}

Expr over_batch(const Expr& x, const Shape& batch) {
  return dense(broadcast_to(x, with_last(batch, {rows_of(x), x.shape().back()})));
}

Expr solve_system(System system, const Expr& a, const Expr& b) {
  require_square(a);
  if (b.rank() < 2 || rows_of(b) != rows_of(a)) {
    refuse("a matrix of shape ", to_string(a.shape()), " cannot solve for shape ", to_string(b.shape()));
  }
  const Shape batch = batch_of(a, b);
  const Shape shape = with_last(batch, {rows_of(b), b.shape().back()});
  const auto [scale, rest] = split_scale(b);
  const auto primitive = std::make_shared<Solve>(system, count(batch), rows_of(b), b.shape().back());
  return scale *
         a.graph().apply(primitive, {over_batch(a, batch), over_batch(rest, batch)}, count(shape)).with_shape(shape);
}

Expr matrix_product(const Expr& a, const Expr& b) {
  const Shape batch = batch_of(a, b);
  const int rows = rows_of(a);
  const int inner = rows_of(b);
  const int columns = b.shape().back();
  const Shape shape = with_last(batch, {rows, columns});
  if (a.equals(0) || b.equals(0)) return a.number(0).with_shape(shape);
  if (count(shape) == 1) return sum(a.flat() * b.flat()).with_shape(shape);
  if (count(batch) > 1 && b.size() == inner * columns) {
    return matrix_product(a.with_shape({count(batch) * rows, inner}), b.with_shape({inner, columns})).with_shape(shape);
  }
  // SIMD runs along rows, so a tall design matrix is stored transposed.
  if (columns == 1 && rows > inner && a.is_constant()) return transpose(matrix_product(transpose(b), transpose(a)));
  const auto [scale_a, rest_a] = split_scale(a);
  const auto [scale_b, rest_b] = split_scale(b);
  const auto primitive = std::make_shared<Product>(count(batch), rows, inner, columns);
  return scale_a * scale_b *
         a.graph()
             .apply(primitive, {over_batch(rest_a, batch), over_batch(rest_b, batch)}, count(shape))
             .with_shape(shape);
}

}  // namespace

Expr matmul(const Expr& a, const Expr& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape().back() != (b.rank() == 1 ? b.size() : rows_of(b))) {
    refuse("shapes ", to_string(a.shape()), " and ", to_string(b.shape()), " have no matrix product");
  }
  const Expr result = matrix_product(a.rank() == 1 ? a.with_shape({1, a.size()}) : a, b.rank() == 1 ? unsqueeze(b) : b);
  Shape shape = result.shape();
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return result.with_shape(shape);
}

Expr constant_product(const Expr& a, const Expr& b, bool single_precision) {
  return single_precision && a.is_constant() != b.is_constant() ? SingleProduct::build(a, b) : matmul(a, b);
}

Expr cholesky(const Expr& a) {
  require_square(a);
  const auto primitive = std::make_shared<Factorise>(count(without_last(a.shape(), 2)), rows_of(a));
  return a.graph().apply(primitive, {dense(a)}, a.size()).with_shape(a.shape());
}

Expr solve_lower(const Expr& lower, const Expr& b, bool transposed) {
  return solve_system(transposed ? System::kLowerTransposed : System::kLower, lower, b);
}

Expr solve(const Expr& a, const Expr& b) {
  return b.rank() == 1 ? entry_last(solve(a, unsqueeze(b)), 0) : solve_system(System::kGeneral, a, b);
}

Expr triangle_mask(Graph& graph, int n, double below, double on, double above) {
  std::vector<double> mask(count({n, n}), above);
  for (int i = 0; i < n; ++i) *std::fill_n(mask.begin() + i * n, i, below) = on;
  return graph.constant(mask, {n, n});
}

}  // namespace cobnut
