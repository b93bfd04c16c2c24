// Samples the mean of three measurements with the installed C++ core.
#include <cstdio>

#include "diagnostics/convergence.hpp"
#include "model/model.hpp"
#include "sampler/chain.hpp"

int main() try {
  using cobnut::Value;
  const auto normal = [](const Value& mu) { return Value::Object{{"type", "Normal"}, {"mu", mu}, {"sigma", 1}}; };
  cobnut::Model model(Value::Object{{"data", Value::Object{{"y", Value::Numbers{1, 2, 3}}}}});
  model.add(Value::Object{{"kind", "variable"}, {"name", "mu"}, {"distribution", normal(0)}});
  model.add(Value::Object{{"kind", "observation"}, {"name", "y"}, {"distribution", normal("mu")}});

  constexpr int kDraws = 4000;
  cobnut::Chain chain(model, {.seed = 1});
  std::vector<double> draws;
  while (draws.size() < kDraws) {
    if (chain.advance() == cobnut::Chain::Event::kDraw) draws.push_back(model.constrain(chain.position())[0]);
  }
  const cobnut::Summary mu = cobnut::Summariser(1, kDraws)(draws);
  std::printf("mu = %.3f ± %.3f\n", mu.mean, mu.sd);
  return std::abs(mu.mean - 1.5) < 4.5 * mu.mcse ? 0 : 1;  // The exact posterior is 1.5 ± 0.5.
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
