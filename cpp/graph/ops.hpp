// The functions that build graph nodes. Each checks shapes and simplifies as it goes.
#pragma once

#include "graph/graph.hpp"

namespace cobnut {

// Arithmetic (arithmetic.cpp). Operands broadcast as in NumPy.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator+(const Expr& a, double b);
Expr operator-(const Expr& a, double b);
Expr operator*(const Expr& a, double b);
Expr operator/(const Expr& a, double b);
Expr operator+(double a, const Expr& b);
Expr operator-(double a, const Expr& b);
Expr operator*(double a, const Expr& b);
Expr operator/(double a, const Expr& b);
Expr operator-(const Expr& a);
Expr square(const Expr& x);
/// a + b, where null is zero.
Expr plus(const Expr& a, const Expr& b);

/// x = scale × rest. Scalar factors are kept outermost, so that they are applied once, after sums.
struct Scaled {
  Expr scale;
  Expr rest;
};
Scaled split_scale(const Expr& x);

// Conditions (conditions.cpp). A truth value is 0 or 1.
Expr less(const Expr& a, const Expr& b);
Expr less_equal(const Expr& a, const Expr& b);
Expr equal(const Expr& a, const Expr& b);
/// The branch not taken affects neither the value nor its derivatives, even if it is NaN.
Expr where(const Expr& condition, const Expr& yes, const Expr& no);
Expr where(const Expr& condition, const Expr& yes, double no);
Expr where(const Expr& condition, double yes, const Expr& no);
Expr minimum(const Expr& a, const Expr& b);
Expr maximum(const Expr& a, const Expr& b);
Expr clamp(const Expr& x, double low, double high);
Expr abs(const Expr& x);
Expr floor(const Expr& x);
/// The value of x, held fixed under differentiation.
Expr stop_gradient(const Expr& x);

// Elementary functions (functions.cpp).
Expr sqrt(const Expr& x);
Expr exp(const Expr& x);
Expr expm1(const Expr& x);
Expr log(const Expr& x);
Expr log1p(const Expr& x);
Expr pow(const Expr& base, const Expr& exponent);
Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr tan(const Expr& x);
Expr asin(const Expr& x);
Expr acos(const Expr& x);
Expr atan(const Expr& x);
Expr atan2(const Expr& y, const Expr& x);
Expr tanh(const Expr& x);
Expr logistic(const Expr& x);
Expr logit(const Expr& x);
Expr softplus(const Expr& x);
/// ln Σ exp(term).
Expr log_add_exp(const Exprs& terms);
/// weight × logarithm, and 0 where the weight is 0 even if the logarithm is −∞.
Expr times_log(const Expr& weight, const Expr& logarithm);

// Special functions (special_functions.cpp), as in math/special.hpp and math/bessel.hpp.
Expr lgamma(const Expr& x);
Expr polygamma(int order, const Expr& x);
Expr erf(const Expr& x);
Expr log_normal_cdf(const Expr& x);
Expr exprel(const Expr& x, int order = 0);
Expr scaled_bessel_i(int order, const Expr& x);
Expr bessel_lambda(int twice_order, const Expr& x_squared);
Expr gamma_p(const Expr& a, const Expr& x);
Expr gamma_q(const Expr& a, const Expr& x);
Expr beta_i(const Expr& a, const Expr& b, const Expr& x);

// Rearrangement (layout.cpp). Indices and offsets count entries in row-major order.
/// x with a node of its full size, which primitives that are not elementwise need.
Expr dense(const Expr& x);
Expr reshape(const Expr& x, const Shape& shape);
Expr broadcast_to(const Expr& x, const Shape& shape);
Expr slice(const Expr& x, int offset, int size);
Expr concatenate(const Exprs& parts);
Expr gather(const Expr& x, Indices indices);
/// out[indices[i]] += x[i].
Expr scatter_add(const Expr& x, Indices indices, int size);
/// Swaps the last two axes.
Expr transpose(const Expr& x);
Expr move_axis_last(const Expr& x, int axis);
/// x[..., first:first + size], and x[..., index].
Expr slice_last(const Expr& x, int first, int size);
Expr entry_last(const Expr& x, int index);
/// Joins arrays that agree in all axes but the last.
Expr concatenate_last(const Exprs& parts);
/// x[..., None].
Expr unsqueeze(const Expr& x);
/// The diagonals of a batch of square matrices.
Expr diagonal(const Expr& x);

// Reductions (reductions.cpp). Those named `_last` act along the last axis.
Expr sum(const Expr& x);
Expr sum_last(const Expr& x);
Expr max_last(const Expr& x);
Expr log_sum_exp_last(const Expr& x);

// Linear algebra (linear_algebra.cpp), batched over leading axes.
/// NumPy's `@`.
Expr matmul(const Expr& a, const Expr& b);
/// The product of two matrices. If one is constant and `single_precision` is set, it runs in floats.
Expr constant_product(const Expr& a, const Expr& b, bool single_precision);
/// Reads the lower triangle, and is NaN if the matrix is not positive definite.
Expr cholesky(const Expr& a);
/// L⁻¹B, or L⁻ᵀB; B is a batch of matrices.
Expr solve_lower(const Expr& lower, const Expr& b, bool transposed = false);
/// A⁻¹B; B is a vector or a batch of matrices.
Expr solve(const Expr& a, const Expr& b);
/// The constant n × n matrix with these values below, on and above the diagonal.
Expr triangle_mask(Graph& graph, int n, double below, double on, double above);

// Recurrences (linear_recurrence.cpp).
/// x[t] = drive[t] + Σ_j coefficients[j][t] x[t − lags[j]], where x is 0 before its start.
Expr linear_recurrence(const Indices& lags, const Exprs& coefficients, const Expr& drive);
Expr cumsum_last(const Expr& x);

}  // namespace cobnut
