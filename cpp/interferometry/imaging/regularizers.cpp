// Penalties on a unit-sum image b, as terms of the log prior (Thiébaut & Young 2017 review them).
#include "graph/ops.hpp"
#include "interferometry/imaging/pixel_image.hpp"

namespace cobnut::interferometry {
namespace {

struct Penalty {
  Expr value;
  Exprs rows;
};

Penalty least_squares(const Exprs& rows) {
  Expr value;
  for (const Expr& row : rows) value = plus(value, 0.5 * sum(square(row)));
  return {.value = value, .rows = rows};
}

/// Differences along rows and along columns at each corner of the image padded with zeros. `flip`
/// has a bit for each axis that is mirrored first.
std::array<Expr, 2> differences(const Expr& brightness, int side, int flip) {
  const Expr padded = concatenate({brightness, brightness.number(0)});
  const auto shifted = [&](int down, int right) {
    Indices pixels;
    for (int corner = 0; corner < (side + 1) * (side + 1); ++corner) {
      const int r = corner / (side + 1) - 1 + down;
      const int c = corner % (side + 1) - 1 + right;
      const bool outside = r < 0 || c < 0 || r >= side || c >= side;
      pixels.push_back(outside ? side * side
                               : ((flip & 1) != 0 ? side - 1 - r : r) * side + ((flip & 2) != 0 ? side - 1 - c : c));
    }
    return gather(padded, std::move(pixels));
  };
  return {shifted(0, 1) - shifted(0, 0), shifted(1, 0) - shifted(0, 0)};
}

/// Its rows are those of the quadratic that touches it from above.
Penalty total_variation(const Parameters& parameters, const PixelImage& image) {
  const Expr weight = parameters.size("weight") / 4;
  const Expr softening = parameters.get("epsilon", 1e-2, kSmallest) / (image.side() * image.side());
  Penalty penalty;
  for (int flip = 0; flip < 4; ++flip) {
    const auto [dx, dy] = differences(image.brightness(), image.side(), flip);
    const Expr size = sqrt(square(dx) + square(dy) + square(softening));
    penalty.value = plus(penalty.value, weight * sum(size));
    for (const Expr& difference : {dx, dy}) penalty.rows.push_back(stop_gradient(sqrt(weight / size)) * difference);
  }
  return penalty;
}

Penalty maximum_entropy(const Parameters& parameters, const PixelImage& image) {
  const Expr weight = parameters.size("weight");
  const Expr given = parameters.builder().scope().evaluate(parameters.raw("prior"));
  const Expr prior = given ? reshape(given, image.support().shape()) * image.support() : image.support();
  if (prior.is_constant() && !where(image.support(), less(prior.number(0), prior), 1).equals(1))
    refuse("MaxEntropy's prior must be positive on the support");
  const Expr b = image.brightness();
  return {.value = weight * sum(times_log(b, log(b * sum(prior) / prior))),
          .rows = {2 * sqrt(weight) * sqrt(b + kSmallest)}};
}

Penalty centroid(const Parameters& parameters, const Parameters& source, const PixelImage& image) {
  const Expr b = image.brightness();
  const Expr offsets = tabulate(b.graph(), 1, image.side(),
                                [&](int, int i) { return pixel_offset(i, image.side(), image.pixel_scale()); });
  const SkyVector centre = rotated({.east = sum(b * offsets), .north = sum(b * transpose(offsets))}, image.rotation());
  const Expr sigma = parameters.get("sigma", kNaN, kSmallest);
  return least_squares({(centre.east + source.offset().east) / sigma, (centre.north + source.offset().north) / sigma});
}

Penalty penalty_of(const Parameters& parameters, const Parameters& source, const PixelImage& image) {
  if (parameters.type() == "TV") return total_variation(parameters, image);
  if (parameters.type() == "MaxEntropy") return maximum_entropy(parameters, image);
  if (parameters.type() == "Centroid") return centroid(parameters, source, image);
  if (parameters.type() != "TSV") refuse("unknown regularizer '", parameters.type(), "'");
  const auto [dx, dy] = differences(image.brightness(), image.side(), 0);
  const Expr scale = sqrt(2 * parameters.size("weight"));
  return least_squares({scale * dx, scale * dy});
}

/// The curvature in the latents grows with σ and ℓ, so one matrix cannot serve for all their values.
void check_hyperparameters(Builder& builder, const std::string& name, const Value& field) {
  if (field.kind() != Value::Kind::kObject || !field["type"]) return;
  const auto is_free = [&](const char* member) {
    return field[member] && !builder.scope().evaluate(field[member]).is_constant();
  };
  if (!is_free("sigma") && !is_free("length")) return;
  const Warning advice{
      "free-hyperparameters",
      text("The field behind '", name, "' has a free sigma or length. A fit overestimates sigma, and the curvature ",
           "changes with both, so a Gauss–Newton mass or a Laplace approximation holds only at this point. Fix them, ",
           "as fitImage does by evidence, or sample with mass 'auto'.")};
  const Check check{
      .value = builder.graph().constant(1), .warning = [advice](double) { return Warning(advice); }, .pool = name};
  builder.pending().factors.push_back(
      {.name = name, .rows = [] { return Exprs{}; }, .checks = [=] { return std::vector{check}; }});
}

}  // namespace

void add_image(Builder& builder, const Value& statement) {
  const Parameters source(builder, statement["source"]);
  const PixelImage image(source);
  const std::string& name = statement["name"].string();
  builder.record(name, image.brightness());
  check_hyperparameters(builder, name, source.raw("logBrightness"));
  for (const Value& description : statement["regularizers"].list()) {
    const Penalty penalty = penalty_of(Parameters(builder, description), source, image);
    builder.pending().factors.push_back(
        {.name = name, .terms = {-penalty.value}, .rows = [rows = penalty.rows] { return rows; }, .is_penalty = true});
  }
}

}  // namespace cobnut::interferometry
