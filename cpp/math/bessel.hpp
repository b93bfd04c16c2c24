// Bessel functions over arrays. Both read and write whole SIMD registers, so arrays need padding.
#pragma once

namespace cobnut::simd {

/// Λ_ν = Γ(ν + 1) (2/x)^ν J_ν(x) as a function of q = x², for ν = twice_order/2 ≥ ½.
/// Λ_½ is sin x / x and Λ_1 is a uniform disk's visibility. In q the family is smooth at 0 and
/// closed under differentiation: dΛ_ν/dq = −Λ_{ν+1} / (4(ν + 1)).
void bessel_lambda(int twice_order, const double* q, double* out, int count);

/// e^−|x| I_order(x) for order 0 or 1.
void scaled_bessel_i(int order, const double* x, double* out, int count);

}  // namespace cobnut::simd
