// A source with fixed numbers, seen in one dataset.
#include "bindings/conversions.hpp"
#include "graph/ops.hpp"
#include "interferometry/likelihood/scene.hpp"

namespace cobnut::interferometry {
namespace {

double total_of(const Exprs& arrays) {
  double total = 0;
  for (const Expr& array : arrays) total += sum(array).at(0);
  return total;
}

Value evaluate(const Value& statement) {
  const Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const Scene scene(builder, statement);
  const bool predicts = statement["predict"].flag();
  Value::Object result;
  for (const Block& block : scene.blocks()) {
    result.emplace_back(block.name, Value::Object{{"chi2", total_of({square(concatenate(block.residuals))})},
                                                  {"logLikelihood", total_of(block.log_density)},
                                                  {"prediction", predicts ? block.prediction().values() : Value()}});
  }
  if (predicts) {
    const auto& [flux, total] = scene.visibility();
    result.emplace_back("re", (flux.re / total).values());
    result.emplace_back("im", (flux.im / total).values());
  }
  return result;
}

Value simulate(const Value& statement) {
  Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const Scene scene(builder, statement);
  Random random(bindings::seed_from(statement));
  Noise noise(builder.graph(), random);
  Exprs draws;
  for (const Block& block : scene.blocks()) draws.push_back(dense(block.draw(noise, statement["noiseScale"].number())));
  Program program({{noise.trigger()}}, draws);
  program.run();
  Value::Object result;
  for (int i = 0; i < length(draws); ++i) result.emplace_back(scene.blocks()[i].name, numbers_value(program.output(i)));
  return result;
}

const bindings::Commands kCommands{{"evaluateScene", evaluate}, {"simulate", simulate}};

}  // namespace
}  // namespace cobnut::interferometry
