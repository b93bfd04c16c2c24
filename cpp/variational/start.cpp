#include "variational/start.hpp"

#include <cmath>
#include <utility>

#include "metric/gauss_newton.hpp"
#include "optimize/laplace.hpp"

namespace cobnut::variational {
namespace {

constexpr double kDefaultInitScale = 0.1;

/// The diagonal Gaussian nearest to a metric's has the variances 1/M_ii.
MetricRef mean_field(const Metric& metric) {
  const auto& [form, diagonal, directions, eigenvalues] = metric.inverse();
  if (form == MassForm::kDense) return make_metric({.diagonal = metric.precision().diagonal().cwiseInverse()});
  Vector precision = Vector::Ones(diagonal.size());
  for (Eigen::Index k = 0; k < eigenvalues.size(); ++k)
    precision += (1 / eigenvalues[k] - 1) * directions.col(k).cwiseAbs2();
  return make_metric({.diagonal = diagonal.cwiseQuotient(precision)});
}

}  // namespace

Start::Start(Target& target, const Values& given, GuideKind kind, std::optional<double> init_scale, Random random)
    : target_(target),
      kind_(kind),
      init_scale_(kind == GuideKind::kLaplace ? std::nullopt : init_scale),
      random_(random),
      given_(vector_of(starting_point(target, given, random_, true))),
      search_(mode_search(target, given_)),
      noise_(given_.size()) {}

bool Start::step() {
  if (search_) {
    if (!search_->step()) end_search();
  } else if (widths_) {
    if (!widths_->step()) end_widths();
  } else if (hessian_) {
    if (hessian_->step()) return true;
    add_laplace();
    hessian_.reset();
  } else {
    return weigh();
  }
  return true;
}

void Start::end_search() {
  mode_ = search_->best().position;
  found_mode_ = search_->status() == FitStatus::kConverged;
  const Traits traits = target_.traits();
  const bool exact_hessian = kind_ == GuideKind::kLaplace;
  warnings_ = exact_hessian ? mode_warnings(target_, *search_) : curvature_warnings(target_, mode_);
  search_.reset();  // It hands back the model's curvature, which would otherwise be compiled again.
  uses_rows_ = traits.has_all_rows() && !exact_hessian;
  if (uses_rows_ && traits.penalties.empty() && found_mode_) add_laplace();
  if (!candidates_.empty()) return;

  const double width = init_scale_.value_or(kDefaultInitScale);
  if (!init_scale_) widths_ = std::make_unique<WidthProbe>(target_, mode_, width, random_);
  if (exact_hessian) return;
  add_diagonal(mode_, Vector::Constant(mode_.size(), width));
  if (found_mode_) return;
  // With no mode to find, the search may have run far down a funnel, and so may the fit that was given.
  add_diagonal(given_, Vector::Constant(mode_.size(), width));
  Vector middle(mode_.size());
  std::ranges::transform(target_.starting_box(), middle.data(), &std::pair<double, double>::first);
  add_diagonal(middle, Vector::Constant(mode_.size(), width));
}

void Start::end_widths() {
  const Vector widths = std::exchange(widths_, nullptr)->widths();
  const bool exact_hessian = kind_ == GuideKind::kLaplace;
  if (!exact_hessian) add_diagonal(mode_, widths);
  if (!uses_rows_) {
    hessian_ = std::make_unique<HessianProbe>(target_, mode_, widths, exact_hessian || mode_.size() <= kMostFullRank,
                                              Random(random_.next()));
  } else if (!tried_laplace_) {
    add_laplace();
  }
}

void Start::add_laplace() {
  std::optional<MassForm> form;
  if (kind_ == GuideKind::kLowRank) form = MassForm::kLowRank;
  if (kind_ != GuideKind::kLowRank && mode_.size() <= kMostFullRank) form = MassForm::kDense;
  tried_laplace_ = true;
  try {
    MetricRef metric = hessian_ ? hessian_->metric() : gauss_newton_mass(target_, mode_, form).metric;
    if (kind_ == GuideKind::kDiagonal) metric = mean_field(*metric);
    if (metric) candidates_.push_back({.centre = mode_, .metric = std::move(metric), .is_laplace = true});
  } catch (const InputError& error) {
    if (kind_ == GuideKind::kLaplace) throw;
    warnings_.push_back(
        {"no-laplace", text("The guide could not start at the Laplace approximation, because ", error.what(), ".")});
  }
}

void Start::add_diagonal(const Vector& centre, const Vector& widths) {
  MetricRef metric = make_metric({.diagonal = widths.cwiseAbs2()});
  if (!metric) refuse("a starting width of ", widths[0], " is too large or too small to work with");
  candidates_.push_back({.centre = centre, .metric = std::move(metric)});
}

// All candidates are given the same noise, so that chance favours none.
bool Start::weigh() {
  constexpr int kDraws = 32;
  const int count = length(candidates_);
  if (count == 1 || weighed_ == kDraws * count) return false;
  if (weighed_ % count == 0) random_.fill_normal(span_of(noise_));
  Candidate& candidate = candidates_[weighed_++ % count];
  const Vector position = candidate.centre + candidate.metric->unwhiten(noise_);
  Vector gradient(position.size());
  candidate.elbo.add(target_.log_density(position.data(), gradient.data()) - candidate.metric->log_determinant() / 2);
  return true;
}

const Start::Candidate& Start::best() const {
  // Laplace draws often stray from a curved posterior, but its units and correlations still serve best.
  const double head_start = 20 + static_cast<double>(given_.size());
  return *std::ranges::max_element(candidates_, {}, [&](const Candidate& candidate) {
    return candidate.elbo.value() + (candidate.is_laplace ? head_start : 0);
  });
}

Frame Start::frame() const { return {best().centre, best().metric}; }

}  // namespace cobnut::variational
