#include "model/predictive.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "graph/ops.hpp"
#include "math/constants.hpp"

namespace cobnut {
namespace {

/// Doubles in their order as integers, so that 64 halvings find any quantile exactly.
std::int64_t rank_of(double x) {
  const auto bits = std::bit_cast<std::int64_t>(std::abs(x));
  return x < 0 ? -bits : bits;
}
double of_rank(std::int64_t rank) { return std::copysign(std::bit_cast<double>(std::abs(rank)), rank < 0 ? -1 : 1); }

}  // namespace

/// Draws one site. A truncated one is drawn by rejection, and by inversion where that keeps failing.
class Predictor::SiteSampler {
 public:
  SiteSampler(Builder& builder, Noise& noise, const Simulation& simulation)
      : simulation_(simulation), program_(compile(builder, noise, simulation)) {
    if (!simulation.lower && !simulation.upper) return;
    const Expr probe = builder.graph().input(simulation.site.shape);
    const Distribution& whole = simulation.distribution;
    const Expr share = log_mass(whole, simulation.lower, probe) - log_mass(whole, simulation.lower, simulation.upper);
    cdf_.emplace(std::vector<Exprs>{builder.inputs(), {probe}}, Exprs{share});
  }

  void draw(std::span<const double> free_values, Random& random, std::span<double> out) {
    constexpr int kRounds = 16;
    std::ranges::fill(out, kNaN);
    program_.run(free_values);
    if (program_.output(kValid)[0] == 0) {
      refuse("cannot draw '", simulation_.site.name, "': the arguments of ", simulation_.distribution.name,
             " are invalid at one draw of the parameters");
    }
    bool missing = true;
    for (int round = 0; round < (cdf_ ? kRounds : 1) && std::exchange(missing, false); ++round) {
      program_.run(1);
      for (int i = 0; i < length(out); ++i) {
        const double x = program_.output(kDraw)[i];
        if (std::isnan(out[i]) && x >= program_.output(kLower)[i] && x <= program_.output(kUpper)[i]) out[i] = x;
        missing |= std::isnan(out[i]);
      }
    }
    if (missing && cdf_) invert(*cdf_, free_values, random, out);
    if (simulation_.ordered) {
      const int n = simulation_.site.shape.back();
      for (auto row = out.begin(); row != out.end(); row += n) std::sort(row, row + n);
    }
  }

  [[nodiscard]] int size() const { return count(simulation_.site.shape); }

 private:
  enum Output : std::uint8_t { kDraw, kLower, kUpper, kValid };

  static Program compile(Builder& builder, Noise& noise, const Simulation& simulation) {
    const Shape& shape = simulation.site.shape;
    if (!simulation.distribution.draw)
      refuse("cannot draw '", simulation.site.name, "', whose distribution is improper");
    const auto bound = [&](const Expr& given, double otherwise) {
      return broadcast_to(given ? given : builder.graph().constant(otherwise), shape);
    };
    Expr valid = builder.graph().constant(1);
    for (const Expr& truth : simulation.distribution.conditions)
      valid = valid * equal(sum(truth), truth.number(truth.size()));
    return {{builder.inputs(), {noise.trigger()}},
            {broadcast_to(simulation.distribution.draw(noise, shape), shape), bound(simulation.lower, -kInfinity),
             bound(simulation.upper, kInfinity), valid}};
  }

  void invert(Program& cdf, std::span<const double> free_values, Random& random, std::span<double> out) {
    constexpr double kFar = 1e150;  // Its square is still finite.
    struct Search {
      std::int64_t low, high;
      double log_share;
    };
    std::vector<Search> searches;
    for (int i = 0; i < length(out); ++i) {
      searches.push_back({rank_of(std::max(program_.output(kLower)[i], -kFar)),
                          rank_of(std::min(program_.output(kUpper)[i], kFar)), std::log(random.uniform())});
    }
    cdf.run(free_values);
    for (int halving = 0; halving < 64; ++halving) {
      for (int i = 0; i < length(out); ++i) cdf.input(1)[i] = of_rank(std::midpoint(searches[i].low, searches[i].high));
      cdf.run(1);
      for (int i = 0; i < length(out); ++i)
        (cdf.output(0)[i] >= searches[i].log_share ? searches[i].high : searches[i].low) = rank_of(cdf.input(1)[i]);
    }
    const bool discrete = simulation_.distribution.support.kind == Support::Kind::kIntegers;
    for (int i = 0; i < length(out); ++i) {
      if (std::isnan(out[i])) out[i] = discrete ? std::floor(of_rank(searches[i].high)) : of_rank(searches[i].high);
    }
  }

  Simulation simulation_;
  Program program_;
  std::optional<Program> cdf_;
};

// It works on a copy, since its nodes would stay in the graph for good.
Predictor::Predictor(const Model& model, bool from_prior, std::uint64_t seed)
    : model_(model.clone()), random_(seed), noise_(model_->own().graph(), random_) {
  Builder& builder = model_->own();
  if (from_prior) {
    if (const auto improper = model_->traits().improper; !improper.empty())
      refuse("cannot draw from the prior of ", listed(improper), ", which is not normalised");
    for (const Factor& factor : builder.parts().factors) {
      if (!factor.is_likelihood && (!factor.rows || factor.residuals || factor.is_penalty))
        refuse("cannot draw from a prior that includes the term '", factor.name, "'");
    }
    sites_ = model_->sites();
    for (const Variable& variable : builder.parts().variables)
      variables_.emplace_back(builder, noise_, variable.simulation);
  } else if (builder.parts().observations.empty()) {
    refuse("the model has no observations to predict");
  }
  for (const Simulation& observation : builder.parts().observations) {
    observations_.emplace_back(builder, noise_, observation);
    sites_.push_back(observation.site);
  }
}

Predictor::~Predictor() = default;

void Predictor::draw(std::span<const double> free_values, std::vector<double>& out) {
  std::vector<double> drawn;
  if (!variables_.empty()) {
    drawn.resize(total_size(model_->free_sites()));
    std::vector<double> entries;
    auto next = drawn.begin();
    for (SiteSampler& variable : variables_) {
      entries.resize(variable.size());
      variable.draw(drawn, random_, entries);
      next = std::ranges::copy(entries, next).out;
    }
    free_values = drawn;
    std::ranges::copy(model_->derive(drawn), std::back_inserter(out));
  }
  for (SiteSampler& observation : observations_) {
    out.resize(out.size() + observation.size());
    observation.draw(free_values, random_, std::span(out).last(observation.size()));
  }
}

Pointwise::Pointwise(std::shared_ptr<Model> model) : model_(std::move(model)), program_(compile()) {}

Program Pointwise::compile() {
  Exprs terms;
  for (const Factor& factor : model_->own().parts().factors) {
    if (!factor.is_likelihood) continue;
    if (!factor.pointwise)
      refuse("the observations of '", factor.name, "' are not independent, so none can be left out alone");
    terms.push_back(factor.pointwise());
    sites_.push_back({.name = factor.name, .shape = terms.back().shape()});
  }
  if (terms.empty()) refuse("the model has no observations");
  return {{model_->own().inputs()}, {concatenate(terms)}};
}

std::span<const double> Pointwise::operator()(std::span<const double> free_values) {
  program_.run(free_values);
  return program_.output(0);
}

}  // namespace cobnut
