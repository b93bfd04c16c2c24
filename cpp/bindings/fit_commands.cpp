#include "bindings/conversions.hpp"
#include "metric/gauss_newton.hpp"
#include "optimize/evidence.hpp"

namespace cobnut::bindings {
namespace {

constexpr std::array kMethods{"lm", "lbfgs"};
constexpr std::array kStatuses{"running", "converged", "stalled", "maxSteps"};

class FitTask final : public Task {
 public:
  explicit FitTask(const Value& arguments) : target_(target_from(arguments["model"])) {
    FitOptions options;
    if (const Value& method = arguments["method"])
      options.method = method.string() == kMethods[0] ? FitMethod::kLevenbergMarquardt : FitMethod::kLbfgs;
    if (const Value& steps = arguments["maxSteps"]) options.max_steps = steps.integer();
    options.tolerance = arguments["tolerance"].number_or(options.tolerance);
    Random random(seed_from(arguments));
    optimizer_ = make_optimizer(
        *target_, vector_of(starting_point(*target_, values_from(arguments["init"]), random, true)), options);
  }

  bool step() override { return optimizer_->step(); }

  Value report() override {
    return Value::Object{{"progress", static_cast<double>(optimizer_->steps()) / optimizer_->max_steps()},
                         {"steps", optimizer_->steps()},
                         {"loss", optimizer_->best().loss},
                         {"point", point_value(*target_, optimizer_->best().position)}};
  }

  Value result() override {
    const Vector& position = optimizer_->best().position;
    const Assessment assessment = target_->assess(span_of(position));
    const Value::Object info{{"method", kMethods.at(static_cast<int>(optimizer_->method()))},
                             {"status", kStatuses.at(static_cast<int>(optimizer_->status()))},
                             {"steps", optimizer_->steps()},
                             {"loss", optimizer_->best().loss},
                             {"chi2", assessment.data > 0 ? assessment.chi2 : kNaN},
                             {"chi2Red", assessment.chi2 / assessment.data},
                             {"nData", assessment.data},
                             {"atBound", list_value(target_->at_bound(span_of(position)))}};
    return Value::Object{{"point", point_value(*target_, position)},
                         {"info", info},
                         {"warnings", to_value(curvature_warnings(*target_, position))}};
  }

 private:
  std::shared_ptr<Target> target_;
  std::unique_ptr<Optimizer> optimizer_;
};

std::unique_ptr<Optimizer> search_from(Target& target, const Value& arguments) {
  return mode_search(target, vector_of(coordinates_of(target, values_from(arguments["values"]))));
}

std::unique_ptr<Optimizer> finished(std::unique_ptr<Optimizer> search) {
  while (search->step()) continue;
  return search;
}

Value gauss_newton(const Value& arguments) {
  const auto target = target_from(arguments["model"]);
  const auto search = arguments["isFit"].flag() ? finished(search_from(*target, arguments)) : nullptr;
  const Vector position =
      search ? search->best().position : vector_of(coordinates_of(*target, values_from(arguments["values"])));
  const auto [metric, condition] = gauss_newton_mass(*target, position, form_from(arguments["form"]));
  std::vector<Warning> warnings = search ? mode_warnings(*target, *search) : curvature_warnings(*target, position);
  if (const auto terms = target->traits().without_rows; !terms.empty()) {
    warnings.push_back(
        {"no-rows",
         text("The curvature leaves out ", listed(terms),
              ": a potential has no rows. Write it with observe or residuals, or sample with mass 'auto'.")});
  }
  return Value::Object{{"mass", to_value(*metric)},
                       {"names", list_value(target->coordinate_names())},
                       {"condition", condition},
                       {"warnings", to_value(warnings)}};
}

Value laplace_covariance(const Value& arguments) {
  const auto target = target_from(arguments["model"]);
  const Laplace laplace = laplace_at(*target, *finished(search_from(*target, arguments)), MassForm::kDense);
  return Value::Object{{"covariance", to_value(parameter_covariance(*target, laplace))},
                       {"warnings", to_value(laplace.warnings)}};
}

Value mass_from_matrix(const Value& arguments) {
  const Value::Numbers& entries = arguments["values"].stored_numbers();
  const int rows = arguments["rows"].integer();
  return to_value(
      *metric_from_matrix(Eigen::Map<const Matrix>(entries.data(), length(entries) / rows, rows).transpose(),
                          arguments["isPrecision"].flag()));
}

Value mass_matrix(const Value& arguments) {
  const MetricRef metric = metric_from(arguments["mass"]);
  const bool inverse = arguments["inverse"].flag();
  if (const Vector& diagonal = metric->inverse().diagonal; metric->inverse().form == MassForm::kDiagonal) {
    return numbers_value(inverse ? diagonal : Vector(diagonal.cwiseInverse()));
  }
  return to_value(inverse ? metric->covariance() : metric->precision());
}

/// Moves from a fit to the mode, and then works from the Laplace approximation there.
class LaplaceTask : public Task {
 public:
  explicit LaplaceTask(const Value& arguments)
      : target_(target_from(arguments["model"])),
        search_(search_from(*target_, arguments)),
        random_(seed_from(arguments)),
        draws_(arguments["nSamples"].integer()) {}

  bool step() final {
    if (!search_) return work();
    if (search_->step()) return true;
    laplace_ = laplace_at(*target_, *std::exchange(search_, nullptr));
    return true;
  }

 protected:
  virtual bool work() = 0;

  std::shared_ptr<Target> target_;
  std::unique_ptr<Optimizer> search_;
  Laplace laplace_;
  Random random_;
  int draws_;
};

class LaplaceSamplesTask final : public LaplaceTask {
 public:
  using LaplaceTask::LaplaceTask;
  Value report() override {
    return Value::Object{{"progress", static_cast<double>(done_) / draws_},
                         {"sites", to_value(target_->sites())},
                         {"draws", std::exchange(out_, {})}};
  }
  Value result() override { return to_value(laplace_.warnings); }

 private:
  bool work() override {
    const Vector position = laplace_.draw(random_);
    const auto values = target_->constrain(span_of(position));
    out_.insert(out_.end(), values.begin(), values.end());
    return ++done_ < draws_;
  }

  std::vector<double> out_;
  int done_ = 0;
};

class EvidenceTask final : public LaplaceTask {
 public:
  explicit EvidenceTask(const Value& arguments) : LaplaceTask(arguments) { require_proper_priors(*target_); }
  Value report() override { return Value::Object{{"progress", estimator_ ? estimator_->progress() : 0}}; }
  Value result() override {
    const Evidence& evidence = estimator_->result();
    return Value::Object{{"value", evidence.value},
                         {"se", evidence.standard_error},
                         {"khat", evidence.khat},
                         {"laplace", evidence.laplace},
                         {"warnings", to_value(evidence.warnings)}};
  }

 private:
  bool work() override {
    if (!estimator_) estimator_ = std::make_unique<EvidenceEstimator>(*target_, laplace_, draws_, random_);
    return estimator_->step();
  }

  std::unique_ptr<EvidenceEstimator> estimator_;
};

const Commands kCommands{
    {"fit", start<FitTask>},
    {"gaussNewtonMass", gauss_newton},
    {"laplaceCov", laplace_covariance},
    {"massFromMatrix", mass_from_matrix},
    {"massMatrix", mass_matrix},
    {"laplaceSamples", start<LaplaceSamplesTask>},
    {"logEvidence", start<EvidenceTask>},
};

}  // namespace
}  // namespace cobnut::bindings
