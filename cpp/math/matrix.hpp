// Row-major matrix kernels. Models multiply small and skinny matrices, on which Eigen's set-up costs
// more than the arithmetic; large factorisations are passed on to it.
#pragma once

namespace cobnut::matrix {

double sum(const double* x, int count);
double dot(const double* x, const double* y, int count);

/// C (rows × columns) = A (rows × inner) B (inner × columns).
void multiply(const double* a, const double* b, double* c, int rows, int inner, int columns);
void multiply(const float* a, const float* b, float* c, int rows, int inner, int columns);

/// x += Σ weights[k] B[k, :].
void add_rows(const double* weights, const double* b, double* x, int rows, int columns);

/// The lower Cholesky factor from the lower triangle of `a`; all NaN if there is none.
void cholesky(const double* a, double* factor, int n);

/// X = L⁻¹B, or L⁻ᵀB if `transposed`, from the lower triangle of L. The latter may be in place.
void solve_lower(const double* lower, const double* b, double* x, int n, int columns, bool transposed);

/// X = A⁻¹B by LU with partial pivoting.
void solve(const double* a, const double* b, double* x, int n, int columns);

}  // namespace cobnut::matrix
