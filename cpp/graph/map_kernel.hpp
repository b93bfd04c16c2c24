// Turns a function of SIMD registers into kernels, one for each mix of scalar and array operands.
#pragma once

#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "math/simd.hpp"

namespace cobnut {

/// Kernels indexed by a bit for each scalar operand.
using KernelTable = std::vector<Kernel>;

namespace detail {

template <class Function, int Unroll, unsigned Scalars, std::size_t... I>
void map_kernel(const Step& step) {
  using simd::Batch;
  static_assert(Unroll * simd::kLanes <= kPadding);
  constexpr auto kIsScalar = [](std::size_t i) { return ((Scalars >> i) & 1U) != 0; };
  const std::array<Batch, sizeof...(I)> fixed{(kIsScalar(I) ? Batch(*step.in[I]) : Batch(0.0))...};
  if constexpr ((kIsScalar(I) && ...)) {
    *step.out = Function{}(fixed[I]...).first();
  } else {
    std::array in{step.in[I]...};
    double* out = step.out;
    const double* const end = out + step.count;
    do {
      std::array<Batch, Unroll> results;  // NOLINT(*-member-init)
      for (int j = 0; j < Unroll; ++j) {
        results[j] = Function{}((kIsScalar(I) ? fixed[I] : simd::load(in[I] + j * simd::kLanes))...);
      }
      for (int j = 0; j < Unroll; ++j) simd::store(out + j * simd::kLanes, results[j]);
      ((in[I] += Unroll * simd::kLanes), ...);
      out += Unroll * simd::kLanes;
    } while (out < end);
  }
}

template <class Function, int Unroll, unsigned Scalars, std::size_t... I>
constexpr Kernel map_kernel_for(std::index_sequence<I...> /*operands*/) {
  return map_kernel<Function, Unroll, Scalars, I...>;
}

template <class Function, unsigned Scalars, std::size_t... I>
constexpr Kernel scalar_kernel_for(std::index_sequence<I...> /*operands*/) {
  return [](const Step& step) {
    for (int i = 0; i < step.count; ++i) step.out[i] = Function{}(step.in[I][((Scalars >> I) & 1U) != 0 ? 0 : i]...);
  };
}

}  // namespace detail

/// Cheap functions are unrolled, since the loop would cost as much as they do.
template <int Arity, int Unroll = 4, class Function>
KernelTable map_kernels(Function /*stateless*/) {
  return []<unsigned... Scalars>(std::integer_sequence<unsigned, Scalars...>) {
    return KernelTable{detail::map_kernel_for<Function, Unroll, Scalars>(std::make_index_sequence<Arity>{})...};
  }(std::make_integer_sequence<unsigned, 1U << Arity>{});
}

/// The same for a scalar function, where no SIMD form exists.
template <int Arity, class Function>
KernelTable scalar_kernels(Function /*stateless*/) {
  return []<unsigned... Scalars>(std::integer_sequence<unsigned, Scalars...>) {
    return KernelTable{detail::scalar_kernel_for<Function, Scalars>(std::make_index_sequence<Arity>{})...};
  }(std::make_integer_sequence<unsigned, 1U << Arity>{});
}

}  // namespace cobnut
