#include "model/noise.hpp"

#include "graph/ops.hpp"

namespace cobnut {
namespace {

class Draw final : public Operator<Draw> {
 public:
  /// The serial number keeps equal draws from being shared.
  Draw(int serial, Random& random, Noise::Generator generator)
      : Operator("draw", {serial}), random_(&random), generator_(generator) {}
  void run(const Step& step) const {
    for (int i = 0; i < step.count; ++i) step.out[i] = generator_(*random_, step.in[0][i], step.in[1][i]);
  }
  [[nodiscard]] Expr tangent(const Expr& /*out*/, int /*input*/, const Expr& /*change*/) const override { return {}; }
  [[nodiscard]] Expr adjoint(const Expr& /*out*/, int /*input*/, const Expr& /*cotangent*/) const override {
    return {};
  }

 private:
  Random* random_;
  Noise::Generator generator_;
};

}  // namespace

Expr Noise::draw(Generator generator, const Shape& shape, const Expr& a, const Expr& b) {
  const auto spread = [&](const Expr& x) { return dense(broadcast_to(x ? x : trigger_.number(0), shape)); };
  return trigger_.graph()
      .apply(std::make_shared<Draw>(draws_++, random_, generator), {spread(a), spread(b), trigger_}, count(shape))
      .with_shape(shape);
}

Expr Noise::uniform(const Shape& shape) {
  return draw([](Random& random, double, double) { return random.uniform(); }, shape);
}

Expr Noise::normal(const Shape& shape) {
  return draw([](Random& random, double, double) { return random.normal(); }, shape);
}

Expr Noise::log_gamma(const Expr& concentration, const Shape& shape) {
  return draw([](Random& random, double a, double) { return random.log_gamma(a); }, shape, concentration);
}

Expr Noise::student_factor(const Expr& nu, const Shape& shape) {
  return sqrt(nu / 2) * exp(-0.5 * log_gamma(nu / 2, shape));
}

Expr Noise::poisson(const Expr& rate, const Shape& shape) {
  return draw([](Random& random, double a, double) { return random.poisson(a); }, shape, rate);
}

Expr Noise::binomial(const Expr& trials, const Expr& probability, const Shape& shape) {
  return draw([](Random& random, double n, double p) { return random.binomial(n, p); }, shape, trials, probability);
}

Expr Noise::von_mises(const Expr& kappa, const Shape& shape) {
  return draw([](Random& random, double a, double) { return random.von_mises(a); }, shape, kappa);
}

Expr Noise::category(const Expr& probabilities, const Shape& shape) {
  const Expr thresholds = slice_last(cumsum_last(probabilities), 0, probabilities.shape().back() - 1);
  return sum_last(less(thresholds, unsqueeze(uniform(shape))));
}

}  // namespace cobnut
