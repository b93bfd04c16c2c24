// The matched filter for a faint companion, at every position of the field.
#pragma once

#include "interferometry/search/binary_fit.hpp"

namespace cobnut::interferometry {

/// A companion of flux f changes χ² by f² × `information` − 2f × `score`.
struct Response {
  double score = 0;
  double information = 0;

  [[nodiscard]] double best_flux() const;
  [[nodiscard]] double best_gain() const;
};

/// Weighs changes to the residuals of a solution, once its free parameters have taken what they can of them.
class MatchedFilter {
 public:
  MatchedFilter(BinaryFitter& fitter, const Solution& solution);

  [[nodiscard]] const Backdrop& backdrop() const { return backdrop_; }
  [[nodiscard]] double chi2() const { return chi2_; }
  /// Scores are from now on against these residuals, as `projected` gives them, and not the solution's own.
  void score_against(const Vector& residuals);
  [[nodiscard]] std::array<Response, kTrials> respond(const Matrix& changes) const;
  /// To companions of these fluxes and positions, with nothing linearised but the free parameters.
  std::array<Response, kTrials> respond(const Trials& dra, const Trials& ddec, const Trials& flux);
  /// One trial's change, in units of the errors and without what the parameters can take.
  [[nodiscard]] Vector projected(const Matrix& changes, int trial) const;

 private:
  Residuals& residuals_;
  Backdrop backdrop_;
  Vector weights_, roots_;
  /// Orthonormal columns that span the parameters' effects.
  Matrix basis_;
  /// Those and then the residuals, each divided by the errors once more, so that they act on unscaled changes.
  Matrix probes_;
  Vector unscaled_;
  double chi2_;
  Visibilities model_;
};

class Scan {
 public:
  Scan(BinaryFitter& fitter, const Solution& solution);

  /// Does a few pixels and their mirror images; false once there are no more.
  bool step();
  [[nodiscard]] double progress() const { return static_cast<double>(next_) / length(responses_) * 2; }
  [[nodiscard]] MatchedFilter& filter() { return filter_; }
  /// For each pixel; NaN outside the field, at the star, and where the scan has not yet been.
  [[nodiscard]] const std::vector<Response>& responses() const { return responses_; }
  /// The pixels with a larger gain than their neighbours, from the best down.
  [[nodiscard]] Indices peaks() const;

 private:
  BinaryFitter& fitter_;
  MatchedFilter filter_;
  std::vector<Response> responses_;
  Visibilities fringes_;
  int next_ = 0;
};

}  // namespace cobnut::interferometry
