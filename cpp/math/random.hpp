// Random streams. The generators are our own, since the standard library's differ between builds.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace cobnut {

/// xoshiro256++ (Blackman & Vigna 2021), keyed on the pair (seed, stream).
class Random {
 public:
  explicit Random(std::uint64_t seed = 0, std::uint64_t stream = 0);

  std::uint64_t next() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// Uniform on the open interval (0, 1).
  double uniform() { return (static_cast<double>(static_cast<std::int64_t>(next() >> 12)) + 0.5) * 0x1p-52; }

  double normal();
  void fill_normal(std::span<double> out);
  /// The logarithm of a unit-rate gamma variate; the variate itself underflows for small shapes.
  double log_gamma(double shape);
  double poisson(double rate);
  double binomial(double trials, double probability);
  /// Centred on 0.
  double von_mises(double kappa);

 private:
  std::array<std::uint64_t, 4> state_{};
  double spare_normal_ = 0;
  bool has_spare_ = false;
};

}  // namespace cobnut
