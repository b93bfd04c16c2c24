// The SIMD register type that every kernel is written in.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <xsimd/xsimd.hpp>

namespace cobnut::simd {

#ifdef __wasm_simd128__
using Arch = xsimd::wasm;  // Not the SSE emulation, which is switched on for Eigen alone.
#else
using Arch = xsimd::default_arch;
#endif

using Batch = xsimd::batch<double, Arch>;
using Bits = xsimd::batch<std::uint64_t, Arch>;
inline constexpr int kLanes = Batch::size;

inline Batch load(const double* from) { return Batch::load_unaligned(from); }
inline void store(double* to, Batch value) { value.store_unaligned(to); }
inline Bits bits(Batch value) { return xsimd::bitwise_cast<std::uint64_t>(value); }
inline Batch from_bits(Bits value) { return xsimd::bitwise_cast<double>(value); }

template <class Function>
[[gnu::always_inline]] inline Batch from_lanes(Function of_lane) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
    return Batch(of_lane(Lane)...);
  }(std::make_integer_sequence<int, kLanes>{});
}

/// Applies a scalar function to each lane.
template <class Function>
Batch each_lane(Batch x, Function function) {
  std::array<double, kLanes> lanes{};
  store(lanes.data(), x);
  for (double& lane : lanes) lane = function(lane);
  return load(lanes.data());
}

}  // namespace cobnut::simd
