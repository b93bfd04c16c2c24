// Compiled for speed.
#include "sampler/tree.hpp"

#include "math/simd.hpp"

namespace cobnut {

bool MultinomialRules::turns(const Span& a, const Span& b, double* momentum_sum, int size) {
  using simd::Batch;
  using simd::load;
  const double* sum_a = a.momentum_sum;
  const double* sum_b = b.momentum_sum;
  const double* start = a.first->velocity;
  const double* end = b.last->velocity;
  const auto any_negative = [](auto... dots) { return ((xsimd::reduce_add(dots) <= 0) | ...) != 0; };
  std::array<Batch, 6> dots{0.0, 0.0, 0.0, 0.0, 0.0, 0.0};

  if (a.first == a.last) {  // Between two single points the three tests are one.
    for (int i = 0; i < size; i += simd::kLanes) {
      const Batch sum = load(sum_a + i) + load(sum_b + i);
      simd::store(momentum_sum + i, sum);
      dots[0] += sum * load(start + i);
      dots[1] += sum * load(end + i);
    }
    return any_negative(dots[0], dots[1]);
  }
  const PhasePoint before_join = *a.last;
  const PhasePoint after_join = *b.first;
  for (int i = 0; i < size; i += simd::kLanes) {
    const Batch sum = load(sum_a + i) + load(sum_b + i);
    const Batch a_extended = load(sum_a + i) + load(after_join.momentum + i);
    const Batch b_extended = load(sum_b + i) + load(before_join.momentum + i);
    simd::store(momentum_sum + i, sum);
    dots[0] += sum * load(start + i);
    dots[1] += sum * load(end + i);
    dots[2] += a_extended * load(start + i);
    dots[3] += a_extended * load(after_join.velocity + i);
    dots[4] += b_extended * load(before_join.velocity + i);
    dots[5] += b_extended * load(end + i);
  }
  return any_negative(dots[0], dots[1], dots[2], dots[3], dots[4], dots[5]);
}

}  // namespace cobnut
