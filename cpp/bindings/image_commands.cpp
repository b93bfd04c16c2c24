// Pictures of sources, the scales of a coverage, and the fits that a reconstruction compares.
#include "bindings/conversions.hpp"
#include "graph/ops.hpp"
#include "interferometry/data/channels.hpp"
#include "interferometry/imaging/climb.hpp"
#include "interferometry/imaging/pixel_image.hpp"
#include "interferometry/imaging/render.hpp"
#include "interferometry/imaging/resolution.hpp"
#include "interferometry/oifits/fits_writer.hpp"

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

class ClimbTask final : public bindings::Task {
 public:
  explicit ClimbTask(const Value& arguments)
      : target_(bindings::target_from(arguments["model"])),
        goal_(goal_from(arguments)),
        climb_(*target_, bindings::values_from(arguments["init"]), goal_, arguments["maxSteps"].integer(),
               arguments["tolerance"].number()) {}

  bool step() override { return climb_.step(); }

  Value report() override {
    const Optimizer& search = climb_.search();
    const Assessment assessment = target_->assess(span_of(search.best().position));
    return Value::Object{{"progress", static_cast<double>(search.steps()) / search.max_steps()},
                         {"point", bindings::point_value(*target_, search.best().position)},
                         {"chi2Red", assessment.chi2 / assessment.data}};
  }

  Value result() override {
    const Optimizer& search = climb_.search();
    Value::Object result = report().object();
    result.insert(result.end(), {{"logDensity", -search.best().loss},
                                 {"steps", search.steps()},
                                 {"converged", search.status() == FitStatus::kConverged}});
    if (goal_ != Climb::Goal::kMode) result.emplace_back("evidence", climb_.log_evidence());
    if (goal_ == Climb::Goal::kMass) result.emplace_back("mass", bindings::to_value(*climb_.mass()));
    return result;
  }

 private:
  static Climb::Goal goal_from(const Value& arguments) {
    if (!arguments["weigh"].flag()) return Climb::Goal::kMode;
    return arguments["withMass"].flag() ? Climb::Goal::kMass : Climb::Goal::kEvidence;
  }

  std::shared_ptr<Target> target_;
  Climb::Goal goal_;
  Climb climb_;
};

const bindings::Commands kCommands{{"render", render_source},       {"resolution", resolution},
                                   {"binChannels", fewer_channels}, {"carryLatent", carry_latent},
                                   {"writeImages", write_images},   {"climb", bindings::start<ClimbTask>}};

}  // namespace
}  // namespace cobnut::interferometry
