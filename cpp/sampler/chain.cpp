// Compiled for speed.
#include "sampler/chain.hpp"

#include "metric/gauss_newton.hpp"
#include "optimize/laplace.hpp"

namespace cobnut {

[[gnu::cold]] Chain::Chain(Target& target, const ChainOptions& options)
    : target_(target),
      options_(options),
      random_(options.seed, options.index),
      density_(target),
      space_(density_, identity_metric(target.dimension())),
      transition_(space_, random_),
      position_(starting_point(target, options.init, random_)),
      point_(space_.point_at(position_)) {
  const WarmupOptions& warmup = options.warmup;
  if (warmup.fixed_metric && warmup.fixed_metric->dimension() != target.dimension()) {
    refuse("the mass matrix has ", warmup.fixed_metric->dimension(), " coordinates, but the model has ",
           target.dimension(), " (", listed(target.coordinate_names()), ")");
  }
  if (warmup.form == MassForm::kDense) require_dense_size(target.dimension(), "a dense mass matrix", "; use 'lowRank'");
  if (options.init_is_fit) search_ = mode_search(target, vector_of(position()));
}

[[gnu::cold]] MetricRef Chain::curvature_guess(const Vector& position) {
  if (!target_.traits().has_all_rows()) return nullptr;
  try {
    return gauss_newton_mass(target_, position).metric;
  } catch (const InputError&) {
    return nullptr;  // It is singular, and the draws will have to tell.
  }
}

[[gnu::cold]] [[gnu::noinline]] void Chain::prepare() {
  constexpr int kMostForAnyStart = 64;
  WarmupOptions& warmup = options_.warmup;
  const bool at_mode = search_ && search_->status() == FitStatus::kConverged;
  warmup.starts_in_bulk |= at_mode;
  const bool wants_guess = !warmup.fixed_metric && !warmup.form && warmup.draws > 0;
  MetricRef guess;
  if (at_mode) {
    const Laplace laplace{
        .mode = search_->best().position,
        .metric = warmup.fixed_metric ? warmup.fixed_metric : curvature_guess(search_->best().position)};
    if (wants_guess) guess = laplace.metric;
    // Chains that began at one point would agree for the wrong reason. A draw that lands far below
    // the bulk, because the posterior is curved or the metric is wrong, is pulled back.
    const double lowest = -search_->best().loss - target_.dimension() - 20;
    Laplace spread = laplace;
    if (!spread.metric) spread.metric = space_.metric();
    Vector offset = spread.draw(random_) - laplace.mode;
    for (int halving = 0; halving < 64; ++halving, offset /= 2) {
      std::ranges::copy(span_of(Vector(laplace.mode + offset)), position_.begin());
      space_.move(*point_, position_);
      if (point_->log_density > lowest && vector_of(space_.view(point_->gradient)).allFinite()) break;
    }
  } else if (wants_guess && !options_.init.empty() && target_.dimension() <= kMostForAnyStart) {
    guess = curvature_guess(vector_of(position()));
  }
  search_.reset();
  warmup_ = std::make_unique<Warmup>(warmup, density_, space_, random_, *point_, guess);
}

Chain::Event Chain::advance() {
  if (!warmup_) [[unlikely]] {
    if (!search_ || !search_->step()) prepare();
    return Event::kPreparing;
  }
  if (!std::exchange(in_transition_, true))
    transition_.begin(point_, warmup_->step_size(), std::min(options_.max_depth, warmup_->depth_limit()));
  if (transition_.step()) return Event::kStep;
  in_transition_ = false;
  point_ = transition_.proposal();
  std::ranges::copy(density_.unskew(space_.view(point_->position)), position_.begin());
  stats_ = transition_.stats();
  stats_.log_density -= density_.log_jacobian();
  if (warmup_->is_done()) return Event::kDraw;
  warmup_->observe(stats_, *point_);
  return Event::kWarmupDraw;
}

}  // namespace cobnut
