// Pictures of sources, the scales of a coverage, and the fits that a reconstruction compares.
#include <algorithm>
#include <cmath>

#include "bindings/conversions.hpp"
#include "graph/ops.hpp"
#include "interferometry/data/channels.hpp"
#include "interferometry/imaging/pixel_image.hpp"
#include "interferometry/imaging/render.hpp"
#include "interferometry/imaging/resolution.hpp"
#include "interferometry/oifits/fits_writer.hpp"
#include "metric/gauss_newton.hpp"
#include "metric/lanczos.hpp"
#include "optimize/levenberg_marquardt.hpp"

namespace cobnut::interferometry {
namespace {

Value render_source(const Value& arguments) {
  Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const Expr zero = builder.graph().constant(0).flat();
  const Sampling sampling{.frequency = {.east = zero, .north = zero},
                          .wavelength = zero.number(arguments["wavelength"].number()).flat(),
                          .relative_bandwidth = zero,
                          .mjd = arguments["mjd"].numbers()};
  return render(builder, arguments["source"], sampling, arguments["npix"].integer(), arguments["pixelScale"].number());
}

Value resolution(const Value& list) {
  std::vector<Observations> datasets;
  for (const Value& arrays : list.list()) datasets.push_back(Observations::from(arrays));
  const Resolution scales = resolution_of(datasets);
  const Value::Object beam{{"major", scales.major}, {"minor", scales.minor}, {"pa", scales.position_angle}};
  return Value::Object{{"beam", beam}, {"nyquist", scales.nyquist}, {"widest", scales.widest}};
}

/// Null if binning would gain little.
Value fewer_channels(const Value& arguments) {
  const auto binned = bin_channels(Observations::from(arguments["data"]), arguments["width"].number());
  return binned ? binned->to_value() : Value();
}

/// The latents that give the same log brightness under another sigma and length, and with as many
/// pixels or more across the same field.
Value carry_latent(const Value& arguments) {
  Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const auto side = [&](const char* which) { return arguments[which]["npix"].integer(); };
  const auto amplitudes = [&](const char* which) {
    const Value& field = arguments[which];
    return mode_amplitudes({builder, field}, side(which), field["pixelScale"].number()).flat() / side(which);
  };
  const Expr modes = builder.scope().evaluate(arguments["latent"]) * amplitudes("from");
  const Indices places = strided_indices({side("from"), side("from")}, {side("to"), 1});
  return (scatter_add(modes, places, side("to") * side("to")) / (amplitudes("to") + kSmallest)).values();
}

/// A list of `{ side, pixels, cards }`.
Value write_images(const Value& units) {
  FitsWriter writer;
  for (const Value& unit : units.list()) {
    FitsWriter::Cards cards;
    for (const auto& [keyword, value] : unit["cards"].object()) {
      if (value.kind() == Value::Kind::kString) cards.push_back({keyword, value.string()});
      if (value.kind() == Value::Kind::kNumber) cards.push_back({keyword, value.number()});
    }
    writer.add_image(unit["side"].integer(), unit["pixels"].stored_numbers(), cards);
  }
  return writer.take();
}

/// Climbs towards the mode of the sampler's density. With `weigh`, it then gives the Laplace evidence.
class ClimbTask final : public bindings::Task {
 public:
  explicit ClimbTask(const Value& arguments)
      : target_(bindings::target_from(arguments["model"])),
        weighs_(arguments["weigh"].flag()),
        gives_mass_(arguments["withMass"].flag()) {
    Random random;
    const Vector start = vector_of(starting_point(*target_, bindings::values_from(arguments["init"]), random, true));
    search_ = rough_field_search(*target_, start,
                                 {.objective = Objective::kPosterior,
                                  .max_steps = arguments["maxSteps"].integer(),
                                  .tolerance = arguments["tolerance"].number()});
  }

  bool step() override {
    if (directions_) return directions_->step();
    if (search_->step()) return true;
    if (!weighs_) return false;
    fisher_.emplace(*target_, Objective::kPosterior).move_to(search_->best().position);
    directions_.emplace(*fisher_, fisher_->prior_scale(), Lanczos::kMostDirections, gives_mass_ ? 1 : 4);
    return true;
  }

  Value report() override {
    const Vector& position = search_->best().position;
    const Assessment assessment = target_->assess(span_of(position));
    return Value::Object{{"progress", static_cast<double>(search_->steps()) / search_->max_steps()},
                         {"point", bindings::point_value(*target_, position)},
                         {"chi2Red", assessment.chi2 / assessment.data}};
  }

  Value result() override {
    Value::Object result = report().object();
    result.insert(result.end(), {{"logDensity", -search_->best().loss},
                                 {"steps", search_->steps()},
                                 {"converged", search_->status() == FitStatus::kConverged}});
    if (!weighs_) return result;
    const double volume = (target_->dimension() * kLogTwoPi - directions_->log_determinant()) / 2;
    result.emplace_back("evidence", std::isnan(volume) ? -kInfinity : volume - search_->best().loss);
    if (gives_mass_) {
      // Every prior here is proper, so only rounding beside a visibility null can make F look singular.
      Spectrum spectrum = directions_->spectrum();
      for (double& value : span_of(spectrum.values)) value = std::clamp(value, 1.0, 1e12);
      const MetricRef metric = mass_from_directions(*target_, directions_->scale(), std::move(spectrum)).metric;
      result.emplace_back("mass", bindings::to_value(*metric));
    }
    return result;
  }

 private:
  std::shared_ptr<Target> target_;
  std::unique_ptr<Optimizer> search_;
  std::optional<Fisher> fisher_;
  std::optional<Lanczos> directions_;
  bool weighs_, gives_mass_;
};

const bindings::Commands kImageCommands{{"render", render_source},       {"resolution", resolution},
                                        {"binChannels", fewer_channels}, {"carryLatent", carry_latent},
                                        {"writeImages", write_images},   {"climb", bindings::start<ClimbTask>}};

}  // namespace
}  // namespace cobnut::interferometry
