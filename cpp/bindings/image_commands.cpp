// Pictures of sources, the scales of a coverage, and the fits that a reconstruction compares.
#include "bindings/conversions.hpp"
#include "interferometry/imaging/render.hpp"
#include "interferometry/imaging/resolution.hpp"
#include "interferometry/oifits/fits_writer.hpp"
#include "metric/gauss_newton.hpp"
#include "optimize/laplace.hpp"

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
    search_ = make_optimizer(*target_, start,
                             {.objective = Objective::kPosterior,
                              .max_steps = arguments["maxSteps"].integer(),
                              .tolerance = arguments["tolerance"].number()});
  }

  bool step() override { return search_->step(); }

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
    const Laplace laplace = laplace_at(*target_, *search_, MassForm::kLowRank);
    result.emplace_back("evidence", laplace.log_evidence());
    if (gives_mass_) result.emplace_back("mass", bindings::to_value(*laplace.metric));
    return result;
  }

 private:
  std::shared_ptr<Target> target_;
  std::unique_ptr<Optimizer> search_;
  bool weighs_, gives_mass_;
};

const bindings::Commands kImageCommands{{"render", render_source},
                                        {"resolution", resolution},
                                        {"writeImages", write_images},
                                        {"climb", bindings::start<ClimbTask>}};

}  // namespace
}  // namespace cobnut::interferometry
