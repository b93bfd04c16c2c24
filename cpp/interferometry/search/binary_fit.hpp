// Least-squares fits of a binary or a single star, with the variance of each block fitted too.
#pragma once

#include "interferometry/search/field.hpp"
#include "interferometry/search/residuals.hpp"

namespace cobnut::interferometry {

/// Diameters are held squared, since a visibility has no slope in the diameter itself at 0.
/// Limb darkening is the primary's, and linear. The normalisation multiplies V².
enum BinaryParameter : std::uint8_t { kDra, kDdec, kFlux, kPrimary, kSecondary, kLimb, kNormalisation, kParameters };
using Binary = std::array<double, kParameters>;

/// A set of parameters, with a bit for each.
using Freedom = unsigned;
constexpr Freedom only(BinaryParameter parameter) { return 1U << parameter; }
inline constexpr Freedom kCompanion = only(kDra) | only(kDdec) | only(kFlux);

enum class Errors : std::uint8_t {
  kAmplitudes,   ///< Phases are ignored.
  kIndependent,  ///< One variance for V² and one for phases.
  kCorrelated,   ///< Or, where that fits clearly better, one for each level, never less than at a finer one.
};

struct Solution {
  Binary binary{};
  Freedom free = 0;
  Errors errors = Errors::kIndependent;
  PerBlock variances{};
  /// −2 ln L, less a constant.
  double deviance = kInfinity;
  /// Of all the parameters, with 0 for those that are not free.
  Matrix information;
  Vector gradient;
};

class BinaryFitter {
 public:
  /// `scales` are those of the errors of V² and of phases; NaN for one that is to be fitted.
  BinaryFitter(Observations data, bool smearing, Field field, std::array<double, 2> scales);

  [[nodiscard]] Residuals& residuals() { return residuals_; }
  [[nodiscard]] const Observations& data() const { return residuals_.data(); }
  [[nodiscard]] const Field& field() const { return field_; }
  /// The independent data in each block, less the parameters that a single star takes from V².
  [[nodiscard]] const PerBlock& counts() const { return counts_; }
  void spend(int parameters);

  /// The residuals, and then their derivative by each parameter, as rows.
  Matrix linearise(const Binary& binary, Freedom free);
  Solution evaluate(const Binary& binary, Freedom free, Errors errors);
  /// 1/variance for each residual.
  [[nodiscard]] Vector weights(const Solution& solution) const;
  Backdrop backdrop(const Binary& binary);
  [[nodiscard]] Binary clamped(Binary binary) const;

 private:
  const std::vector<double>& disk(int slot, double squared_diameter, double limb);
  void visibilities(const std::array<Binary, kTrials>& binaries);
  void fit_variances(const PerBlock& squares, Solution& solution) const;

  Residuals residuals_;
  Field field_;
  std::array<double, 2> scales_;
  PerBlock counts_;
  Visibilities model_;
  struct Disk {
    double squared_diameter = kNaN, limb = 0;
    std::vector<double> visibility;
  };
  std::array<Disk, 5> disks_;
};

/// Levenberg–Marquardt within the parameters' bounds, one trial step at a time.
class Refinement {
 public:
  Refinement(BinaryFitter& fitter, const Binary& start, Freedom free, Errors errors)
      : fitter_(&fitter), best_{.binary = fitter.clamped(start), .free = free, .errors = errors} {}

  /// False once it has converged.
  bool step();
  [[nodiscard]] const Solution& best() const { return best_; }

 private:
  BinaryFitter* fitter_;
  Solution best_;
  double damping_ = 1e-3;
  int steps_ = 0;
};

}  // namespace cobnut::interferometry
