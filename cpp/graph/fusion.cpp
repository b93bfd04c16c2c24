// Compiled for speed.
#include "graph/fusion.hpp"

#include <algorithm>
#include <functional>

#include "graph/map_kernel.hpp"
#include "math/elementary.hpp"

namespace cobnut {
namespace {

using simd::Batch;

constexpr std::array<std::string_view, 3> kFusible{"add", "subtract", "multiply"};

int index_of(std::string_view name) { return static_cast<int>(std::ranges::find(kFusible, name) - kFusible.begin()); }

struct SubtractFrom {
  Batch operator()(Batch a, Batch b) const { return b - a; }
};

template <class Outer, class Inner>
KernelTable nested() {
  return map_kernels<3>([](Batch a, Batch b, Batch c) { return Outer{}(Inner{}(a, b), c); });
}

template <class Outer>
std::array<KernelTable, 3> nested_in() {
  return {nested<Outer, std::plus<>>(), nested<Outer, std::minus<>>(), nested<Outer, std::multiplies<>>()};
}

}  // namespace

bool is_fusible(std::string_view name) { return index_of(name) < length(kFusible); }

Kernel nested_kernel(std::string_view outer, std::string_view inner, bool inner_is_second, unsigned scalars) {
  static const std::array tables{nested_in<std::plus<>>(), nested_in<std::minus<>>(), nested_in<std::multiplies<>>(),
                                 nested_in<SubtractFrom>()};
  return tables[outer == "subtract" && inner_is_second ? 3 : index_of(outer)][index_of(inner)][scalars];
}

Kernel two_products_kernel(std::string_view outer, unsigned scalars) {
  static const std::array tables{map_kernels<4>([](Batch a, Batch b, Batch c, Batch d) { return a * b + c * d; }),
                                 map_kernels<4>([](Batch a, Batch b, Batch c, Batch d) { return a * b - c * d; })};
  return tables[index_of(outer)][scalars];
}

Kernel sincos_kernel(bool scalar) {
  if (scalar) {
    return [](const Step& step) {
      const auto [sine, cosine] = simd::sincos(Batch(*step.in[0]));
      *step.out = sine.first();
      *step.second_out = cosine.first();
    };
  }
  return [](const Step& step) {
    const double* in = step.in[0];
    double* sines = step.out;
    double* cosines = step.second_out;
    for (int i = 0, end = step.count; i < end; i += simd::kLanes) {
      const auto [sine, cosine] = simd::sincos(simd::load(in + i));
      simd::store(sines + i, sine);
      simd::store(cosines + i, cosine);
    }
  };
}

}  // namespace cobnut
