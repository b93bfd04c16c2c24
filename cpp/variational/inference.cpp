#include "variational/inference.hpp"

#include <algorithm>
#include <cmath>

#include "diagnostics/pareto.hpp"
#include "math/special.hpp"

namespace cobnut::variational {
namespace {

constexpr int kMostFlowCoordinates = 100;

/// The random streams. Each start takes two more, for its search and its learning.
enum Stream : std::uint8_t { kWeighing, kDrawing, kPreview, kFirstStart };

GuideKind chosen_kind(std::optional<GuideKind> named, int dimension) {
  if (!named) {
    if (dimension <= kMostFlowCoordinates) return GuideKind::kBnaf;
    return dimension <= kMostFullRank ? GuideKind::kMvn : GuideKind::kLowRank;
  }
  if (is_dense(*named) && dimension > kMostDenseCoordinates) {
    refuse("the guide '", kGuideNames.at(static_cast<int>(*named)), "' is dense, and ", dimension,
           " coordinates are past its limit of ", kMostDenseCoordinates, "; use 'lowRank'");
  }
  return *named;
}

// k̂ is the shape of the weights' tail whatever its size, so it can be high for a very good guide.
std::string khat_meaning(const Quality& quality) {
  if (quality.is_nearly_even())
    return "the guide is too thin in the far tails, although the weights of its draws are nearly equal.";
  return "the guide misses some of the posterior's mass.";
}

std::string khat_advice(GuideKind kind) {
  if (kind == GuideKind::kDiagonal)
    return "A diagonal guide is too narrow wherever parameters are correlated: use 'mvn' or 'lowRank'.";
  if (kind == GuideKind::kLowRank) return "Its widths may be too small: check them with sample.";
  if (kind == GuideKind::kBnaf) return "Raise steps, give a start in each mode, or use sample.";
  return "Try the guide 'bnaf', or use sample.";
}

}  // namespace

Inference::Inference(Target& target, Options options)
    : target_(target),
      options_(std::move(options)),
      kind_(chosen_kind(options_.guide, target.dimension())),
      random_(options_.seed, kWeighing),
      particles_(target.dimension()),
      weighed_(target.dimension() <= kMostFullRank ? 4000 : 400) {
  for (const Values& start : options_.starts) check_values(target.sites(), start, "the start");
  begin_start();
}

bool Inference::step() {
  if (training_) {
    if (!training_->step()) end_training();
  } else if (start_) {
    if (!start_->step()) begin_training();
  } else if (!drawing_) {
    weigh_modes();
  } else if (!drawing_->step(draws_)) {
    outcome_.quality = drawing_->quality();
    outcome_.gradients += drawing_->weighed();
    outcome_.non_finite += drawing_->rejected();
    if (mode() == 0) outcome_.modes[0].quality = outcome_.quality;
    warn();
    return false;
  }
  return true;
}

double Inference::progress() const {
  constexpr double kLearning = 0.8;
  if (drawing_) return kLearning + (1 - kLearning) * drawing_->progress();
  const double within = training_ ? training_->schedule().progress() : start_ ? 0 : 1;
  return kLearning * (mode() + within) / length(options_.starts);
}

const std::vector<double>& Inference::losses() const {
  return training_ ? training_->schedule().losses() : outcome_.modes.back().losses;
}

Draws Inference::preview(int count) {
  Draws draws;
  Random random(options_.seed, kPreview);
  for (int left = count; left > 0; left -= kParticles) {
    particles_.draw_noise(random, left, false);
    particles_.positions = particles_.noise;
    mixture_.guides.back()->draw(particles_.positions);
    while (!particles_.all_evaluated()) draws.add(target_, particles_.position(particles_.evaluated++), mode());
  }
  return draws;
}

void Inference::begin_start() {
  outcome_.modes.emplace_back();
  start_ = std::make_unique<Start>(target_, options_.starts[mode()], kind_, options_.init_scale,
                                   Random(options_.seed, kFirstStart + 2 * mode()));
}

void Inference::begin_training() {
  const auto start = std::exchange(start_, nullptr);
  outcome_.modes.back().from_laplace = start->is_laplace();
  outcome_.modes.back().converged = start->found_mode();
  start_warnings_.push_back(start->warnings());
  mixture_.guides.push_back(std::make_unique<Guide>(kind_, start->frame()));
  mixture_.weights.push_back(1);
  training_ = std::make_unique<Training>(target_, *mixture_.guides.back(), options_.training,
                                         Random(options_.seed, kFirstStart + 2 * mode() + 1));
}

void Inference::end_training() {
  const auto training = std::exchange(training_, nullptr);
  Mode& current = outcome_.modes.back();
  current.losses = training->schedule().losses();
  if (kind_ != GuideKind::kLaplace) current.converged = training->schedule().converged();
  outcome_.gradients += training->evaluations();
  outcome_.non_finite += training->non_finite();
  if (mode() + 1 < length(options_.starts)) return begin_start();
  if (mode() == 0) begin_drawing();
}

// A guide's share of the evidence is the mean of p/Σq over its draws: the balance heuristic of Veach &
// Guibas (1995). Guides that cover the same mass split it, so a mode found twice is not counted twice.
void Inference::weigh_modes() {
  const int current = length(log_masses_);
  if (particles_.all_evaluated()) {
    particles_.draw_noise(random_, weighed_ - length(own_ratios_), false);
    particles_.positions = particles_.noise;
    particles_.log_q = mixture_.guides[current]->draw(particles_.positions);
    log_all_ = mixture_.log_density(particles_.positions);
  }
  const int p = particles_.evaluated;
  const double log_ratio = particles_.evaluate_next(target_);
  own_ratios_.push_back(log_ratio);
  shared_ratios_.push_back(log_ratio + std::min(0.0, particles_.log_q[p] - log_all_[p]));
  if (length(own_ratios_) < weighed_) return;

  outcome_.gradients += weighed_;
  outcome_.modes[current].quality = assess(own_ratios_);
  log_masses_.push_back(assess(shared_ratios_).log_evidence);
  own_ratios_.clear();
  shared_ratios_.clear();
  if (current < mode()) return;
  const double total = special::log_sum_exp(log_masses_);
  if (!std::isfinite(total)) refuse("the log density or its gradient is not finite at any draw of any guide");
  for (int k = 0; k <= mode(); ++k) mixture_.weights[k] = outcome_.modes[k].weight = std::exp(log_masses_[k] - total);
  begin_drawing();
}

void Inference::begin_drawing() {
  drawing_ = std::make_unique<Drawing>(target_, mixture_, options_.draws, weighed_, options_.resample,
                                       Random(options_.seed, kDrawing));
}

void Inference::warn() {
  // What went wrong at a start with no weight does not touch the draws.
  constexpr double kNegligibleWeight = 1e-3;
  constexpr double kLeastEfficiency = 0.25;
  std::vector<Warning>& warnings = outcome_.warnings;
  for (int k = 0; k <= mode(); ++k) {
    const Mode& each = outcome_.modes[k];
    if (each.weight < kNegligibleWeight) continue;
    outcome_.converged &= each.converged;
    if (!each.converged && kind_ != GuideKind::kLaplace) {
      start_warnings_[k].push_back(
          {"not-converged", text("After ", length(each.losses),
                                 " steps the loss shows no plateau. Raise steps, or nParticles if it is noisy.")});
    }
    for (const auto& [code, message] : start_warnings_[k])
      warnings.push_back({code, mode() > 0 ? text("Start ", k, ": ", message) : message});
  }
  if (outcome_.non_finite > 0) {
    warnings.push_back(
        {"non-finite", text("The log density or its gradient was not finite at ", outcome_.non_finite, " of ",
                            outcome_.gradients, " draws, which were rejected. If a variable has bounds, declare them ",
                            "or transform it, since a guide cannot learn where an edge lies.")});
  }
  const double limit = pareto_threshold(drawing_->weighed());
  if (const Quality& quality = outcome_.quality; !(quality.khat <= limit)) {
    warnings.push_back({"high-khat", text("k̂ is ", rounded(quality.khat), ", above ", rounded(limit), ", so ",
                                          khat_meaning(quality), " ", khat_advice(kind_))});
  } else if (quality.efficiency < kLeastEfficiency) {
    warnings.push_back({"low-efficiency", text("Only ", rounded(100 * quality.efficiency),
                                               "% of the draws count as importance samples, so the guide differs from "
                                               "the posterior and is probably too narrow. ",
                                               khat_advice(kind_))});
  }
}

}  // namespace cobnut::variational
