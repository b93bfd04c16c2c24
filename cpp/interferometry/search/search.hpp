// The search for a companion: fit a single star, scan the field with a matched filter, refine the
// peaks with the exact model, and judge the best of them.
#pragma once

#include "interferometry/search/significance.hpp"

namespace cobnut::interferometry {

struct SearchOptions {
  double max_sep = kNaN;
  Offset low{-kInfinity, -kInfinity}, high{kInfinity, kInfinity};
  bool smearing = true;
  /// Whether to allow for correlated channels, a wrong normalisation of V², limb darkening and outliers.
  bool systematics = true;
  /// NaN for those that are to be fitted.
  std::array<double, 2> diameters{kNaN, kNaN}, scales{kNaN, kNaN};
};

/// A companion that is detected has at least these.
inline constexpr double kDetectionSigma = 3;
inline constexpr double kDetectionLogBayes = 5;

struct Findings {
  Solution star;
  /// Distinct, from the best down. There is always one.
  std::vector<Solution> peaks;
  /// The peaks that may matter, fitted again as the posterior has them: with independent channels, a
  /// normalisation of 1, and just the diameters that the data resolve.
  std::vector<Solution> starts;
  std::vector<Response> map;
  Significance significance{};
  double log_bayes_factor = 0;
  /// The flux's prior is uniform in its logarithm, from here to 1.
  double least_flux = 0;

  [[nodiscard]] bool is_detection() const {
    return significance.sigma >= kDetectionSigma && log_bayes_factor > kDetectionLogBayes;
  }
};

class BinarySearch {
 public:
  BinarySearch(const Observations& data, const SearchOptions& options);
  BinarySearch(const BinarySearch&) = delete;
  BinarySearch& operator=(const BinarySearch&) = delete;

  /// False once the findings are complete.
  bool step();
  [[nodiscard]] double progress() const;
  /// The first scan as far as it has gone, while it lasts.
  [[nodiscard]] const Scan* first_scan() const { return scans_ == 1 && scan_ ? &*scan_ : nullptr; }
  [[nodiscard]] const Findings& findings() const { return found_; }
  [[nodiscard]] BinaryFitter& fitter() { return fitter_; }

  /// Of dra, ddec and ln flux, with the other parameters integrated out and the priors' widths allowed for.
  [[nodiscard]] Matrix covariance(const Solution& peak) const;
  /// The widest Δλ/λ that channels can be averaged over without changing the fit of any start.
  [[nodiscard]] double harmless_width() const;

 private:
  // Each stage runs once all the work that the last one queued is done.
  void try_diameters();
  void fit_star();
  void temper_star();
  void begin_scan();
  void refine_peaks();
  void collect_peaks();
  void add_phases();
  void review_peaks();
  void refit_star();
  void measure_field();
  void judge();
  void choose_diameters();
  void finish();

  void refine(const Binary& start, Freedom free, Errors errors);
  void refine_with_mirror(Binary start, Freedom free, Errors errors);
  void refine_amplitudes(const Binary& start);
  void temper(const Solution& solution);
  /// Adds the finished refinements to a list, and leaves its distinct peaks in order.
  void merge_into(std::vector<Solution>& peaks);
  [[nodiscard]] Errors errors() const { return options_.systematics ? Errors::kCorrelated : Errors::kIndependent; }
  [[nodiscard]] Errors amplitude_errors() const;
  /// Without systematics, and with the diameters that are not free at their given values.
  [[nodiscard]] Binary bare(Binary binary, Freedom free) const;
  [[nodiscard]] Binary with_secondary(Binary binary, Freedom free) const;

  SearchOptions options_;
  BinaryFitter fitter_;
  Findings found_;
  void (BinarySearch::*next_)() = &BinarySearch::try_diameters;
  std::vector<Refinement> queued_;
  std::vector<Solution> refined_;
  std::optional<Scan> scan_;
  std::optional<FieldGeometry> geometry_;
  bool is_measured_ = false;
  Freedom diameters_ = 0;  ///< Those that may be fitted.
  std::vector<double> scanned_diameters_;
  Solution scanned_;
  double amplitude_diameter_ = 0;  ///< The single star's, squared, from V² alone.
  int scans_ = 0;
  bool fits_well_ = false;
};

}  // namespace cobnut::interferometry
