#pragma once

#include "optimize/optimizer.hpp"
#include "variational/guide.hpp"
#include "variational/particles.hpp"
#include "variational/probe.hpp"

namespace cobnut::variational {

/// Up to this many coordinates a full covariance is cheap to find and to learn.
inline constexpr int kMostFullRank = 300;

/// Finds the Gaussian at which a guide starts. It climbs to the mode of the sampler's density, and takes the
/// Laplace approximation there from the curvature rows. If regularisers, missing rows or a missing mode leave
/// that in doubt, it takes the width `init_scale`; or, if that is not given, weighs that against the Laplace
/// approximation and against measured widths, by their ELBOs.
class Start {
 public:
  Start(Target& target, const Values& given, GuideKind kind, std::optional<double> init_scale, Random random);

  /// False once the frame is ready.
  bool step();

  [[nodiscard]] Frame frame() const;
  [[nodiscard]] bool is_laplace() const { return best().is_laplace; }
  [[nodiscard]] bool found_mode() const { return found_mode_; }
  [[nodiscard]] const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  struct Candidate {
    Vector centre;
    MetricRef metric;
    bool is_laplace = false;
    ElboSum elbo;
  };

  void end_search();
  void end_widths();
  void add_laplace();
  void add_diagonal(const Vector& centre, const Vector& widths);
  bool weigh();
  [[nodiscard]] const Candidate& best() const;

  Target& target_;
  GuideKind kind_;
  std::optional<double> init_scale_;
  Random random_;
  Vector given_;
  std::unique_ptr<Optimizer> search_;
  Vector mode_;
  bool found_mode_ = false;
  bool uses_rows_ = false;
  bool tried_laplace_ = false;
  std::unique_ptr<WidthProbe> widths_;
  std::unique_ptr<HessianProbe> hessian_;
  std::vector<Candidate> candidates_;
  Vector noise_;
  int weighed_ = 0;
  std::vector<Warning> warnings_;
};

}  // namespace cobnut::variational
