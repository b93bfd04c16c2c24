#include "bindings/conversions.hpp"
#include "optimize/evidence.hpp"
#include "optimize/peak.hpp"

namespace cobnut::bindings {
namespace {

/// Climbs from a fit to its peak, and weighs that if `nSamples` is not 0. Improper priors are
/// accepted, since their constant is the same for every peak.
class PeakTask final : public Task {
 public:
  explicit PeakTask(const Value& arguments)
      : target_(target_from(arguments["model"])),
        search_(mode_search(*target_, vector_of(coordinates_of(*target_, values_from(arguments["values"]))))),
        random_(seed_from(arguments)),
        draws_(arguments["nSamples"].integer()) {}

  bool step() override {
    if (estimator_) return estimator_->step();
    if (search_->step()) return true;
    try {
      laplace_ = laplace_at(*target_, *search_, MassForm::kDense);
    } catch (const InputError& error) {
      failure_ = error.what();
      return false;
    }
    if (draws_ > 0) estimator_ = std::make_unique<EvidenceEstimator>(*target_, laplace_, draws_, random_);
    return draws_ > 0;
  }

  Value report() override { return Value::Object{{"progress", estimator_ ? estimator_->progress() : 0}}; }

  Value result() override {
    if (!failure_.empty()) return Value::Object{{"failure", failure_}};
    const Peak peak = peak_of(*target_, laplace_);
    return Value::Object{{"centre", numbers_value(peak.centre)},
                         {"periods", numbers_value(peak.periods)},
                         {"covariance", to_value(peak.covariance)},
                         {"logProb", laplace_.log_density},
                         {"logEvidence", estimator_ ? estimator_->result().value : laplace_.log_evidence()},
                         {"isReliable", estimator_ && estimator_->result().warnings.empty()}};
  }

 private:
  std::shared_ptr<Target> target_;
  std::unique_ptr<Optimizer> search_;
  Random random_;
  int draws_;
  Laplace laplace_;
  std::unique_ptr<EvidenceEstimator> estimator_;
  std::string failure_;
};

Value distances_from_peak(const Value& arguments) {
  const Vector centre = vector_of(arguments["centre"].stored_numbers());
  const Peak peak{.centre = centre,
                  .periods = vector_of(arguments["periods"].stored_numbers()),
                  .covariance = Eigen::Map<const Matrix>(arguments["covariance"].stored_numbers().data(), centre.size(),
                                                         centre.size())};
  return peak.squared_distances(arguments["points"].stored_numbers());
}

/// `draws` has the values of every site, one draw after another.
class BridgeTask final : public Task {
 public:
  explicit BridgeTask(const Value& arguments)
      : target_(target_from(arguments["model"])),
        bridge_(*target_, arguments["draws"].stored_numbers(), Random(seed_from(arguments))) {}

  bool step() override { return bridge_.step(); }
  Value report() override { return Value::Object{{"progress", bridge_.progress()}}; }
  Value result() override { return bridge_.log_evidence(); }

 private:
  std::shared_ptr<Target> target_;
  BridgeSampler bridge_;
};

const Commands kCommands{
    {"peak", start<PeakTask>}, {"distancesFromPeak", distances_from_peak}, {"bridgeEvidence", start<BridgeTask>}};

}  // namespace
}  // namespace cobnut::bindings
