#include "interferometry/likelihood/scene.hpp"

#include "graph/ops.hpp"

namespace cobnut::interferometry {
namespace {

Dataset read_dataset(const Builder& builder, const Value& statement) {
  Observations data = Observations::from(statement["data"]);
  ClosureStructure closure(data);
  Expr nu;
  if (statement["studentT"]) {
    nu = Parameters(builder, statement).get("studentT", kNaN, kSmallest);
    if (statement["gains"] || statement["closureOffsets"])
      refuse("gains and closure offsets are integrated out for normal errors, so they cannot be used with studentT");
  }
  return {.builder = builder, .statement = statement, .data = std::move(data), .closure = std::move(closure), .nu = nu};
}

Sampling sampling_of(const Dataset& dataset) {
  const Observations& data = dataset.data;
  const Parameters noise = dataset.section("noise");
  const Expr nominal = dataset.constant(data.wavel);
  const Expr scale = noise.get("wavel_scale", 1);
  const SkyVector frequency{.east = kMas * dataset.constant(data.u) / nominal / scale,
                            .north = kMas * dataset.constant(data.v) / nominal / scale};
  const Value& smearing = dataset.statement["smearing"];
  if (smearing.flag() && data.bandwidth.empty()) refuse("smearing needs data with channel widths (bandwidth)");
  // The data see the sky turned by north_angle, which is the same as turning the frequencies back.
  return {.frequency = rotated(frequency, -noise.get("north_angle", 0)),
          .wavelength = scale * nominal,
          .relative_bandwidth = smearing.flag(true) && !data.bandwidth.empty()
                                    ? dataset.constant(data.bandwidth) / nominal
                                    : nominal.number(0),
          .mjd = data.mjd,
          .single_precision = dataset.builder.single_precision()};
}

Expr log_likelihood(const std::vector<Block>& blocks) {
  Expr total;
  for (const Block& block : blocks) {
    for (const Expr& term : block.log_density) total = plus(total, sum(term));
  }
  return total;
}

}  // namespace

Scene::Scene(const Builder& builder, const Value& statement)
    : dataset_(read_dataset(builder, statement)),
      sampling_(sampling_of(dataset_)),
      composition_(compose(builder, statement["source"], sampling_)) {
  for (const Component& component : composition_.components)
    parts_.push_back(component_visibility(builder, component, sampling_));
  visibility_ = combine();
  blocks_ = likelihood_blocks(dataset_, visibility_);
}

Visibility Scene::combine(int dark) const {
  const Expr zero = composition_.total.number(0).with_shape({data().samples()});
  Visibility result{.flux = {.re = zero, .im = zero}, .total = composition_.total};
  for (int i = 0; i < length(parts_); ++i) {
    const Expr& weight = composition_.components[i].weight;
    if (i == dark) {
      result.total = result.total - weight;
    } else {
      result.flux = result.flux + weight * parts_[i];
    }
  }
  return result;
}

Check Scene::companion_check(int component) const {
  constexpr double kFiveSigma = 25;  // Noise alone reaches 10 to 20 somewhere in a search.
  const Expr gain = 2 * (log_likelihood(blocks_) - log_likelihood(likelihood_blocks(dataset_, combine(component))));
  const std::string& name = composition_.components[component].name;
  return {.value = -gain,
          .limit = -kFiveSigma,
          .warning =
              [who = name.empty() ? "The companion" : text("The component '", name, "'")](double value) {
                return Warning{"undetected-companion", text(who, " improves χ² by only ", rounded(-value),
                                                            ", so it is not detected: its posterior fills the prior, "
                                                            "and the curvature at one peak does not describe it. "
                                                            "Use contrastLimits, or sample with mass 'auto'.")};
              },
          .pool = text("companion ", composition_.components[component].flux.id())};
}

std::vector<Check> Scene::checks() const {
  std::vector<Check> checks;
  for (int i = 0; i < length(parts_); ++i) {
    const Component& component = composition_.components[i];
    const bool is_placed = !component.offset.east.is_constant() || !component.offset.north.is_constant();
    if (!component.is_first && !component.flux.is_constant() && is_placed) checks.push_back(companion_check(i));
  }
  if (!data().phi.empty()) {
    const Expr margin =
        minimum(3 * dataset_.constant(data().d_phi), composition_.total.number(20 * kDegree)) + 5 * kDegree;
    checks.push_back(
        {.value = sum(less(kPi - margin, abs(blocks_.back().prediction()))),
         .warning =
             [](double value) {
               return Warning{
                   "phase-wrap",
                   text(value,
                        " of the model's closure phases are near ±180°. If a visibility passes through zero there, the "
                        "likelihood has "
                        "sharp walls that the curvature does not see; check for divergences, or use heavy tails.")};
             },
         .pool = "phase-wrap"});
  }
  return checks;
}

void add_scene(Builder& builder, const Value& statement) {
  const auto scene = std::make_shared<const Scene>(builder, statement);
  for (const Block& block : scene->blocks()) {
    add_block(builder, text(statement["name"].string(), ".", block.name), block,
              block.name == "phi" ? length(scene->data().phi) : block.independent);
  }
  // This also keeps alive the scene, which the blocks refer to.
  builder.pending().factors.back().checks = [scene] { return scene->checks(); };
}

}  // namespace cobnut::interferometry
