#include "interferometry/imaging/pixel_image.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/imaging/fourier.hpp"
#include "interferometry/imaging/smearing.hpp"
#include "model/builtins.hpp"

namespace cobnut::interferometry {
namespace {

/// One entry for each pixel, as rows or flat; null if it is absent.
Expr pixels(const Parameters& parameters, const char* name, int side) {
  const Expr given = parameters.builder().scope().evaluate(parameters.raw(name));
  if (given && given.rank() > 0 && given.size() != side * side)
    refuse(name, " has ", given.size(), " entries, but the image has ", side, " × ", side, " pixels");
  return given ? given.with_shape({side, side}) : given;
}

/// The orthonormal inverse DCT-II of the scaled latents. Mode j is even about the centre if j is even.
Quadrants gaussian_field(const Parameters& field, int side, double pixel_scale) {
  const Expr latent = pixels(field, "latent", side);
  if (!latent) refuse("GaussianField needs its latent values here; give them, or use it in sceneModel");
  Graph& graph = latent.graph();
  const Expr amplitudes = broadcast_to(mode_amplitudes(field, side, pixel_scale), {side, side});
  const int half = half_of(side);
  const auto modes = [&](int parity) { return (side + 1 - parity) / 2; };
  const auto cosines = [&](int parity) {
    return tabulate(graph, half, modes(parity), [&](int row, int m) {
      const int j = 2 * m + parity;
      return std::sqrt((j == 0 ? 1.0 : 2.0) / side) * std::cos(kPi * j * (row + 0.5) / side);
    });
  };
  const bool single = field.builder().single_precision();
  const auto shape_of = [&](int part) { return Shape{modes(part / 2), modes(part % 2)}; };
  // One permutation for all four parts, so that its adjoint is one too.
  Indices order;
  for (int part = 0; part < 4; ++part) {
    for (const int index : strided_indices(shape_of(part), {2 * side, 2}))
      order.push_back(index + part / 2 * side + part % 2);
  }
  const Expr sorted = gather(amplitudes, order) * gather(latent, order);
  Quadrants parts;
  for (int part = 0, first = 0; part < 4; first += count(shape_of(part++))) {
    const Expr coefficients = slice(sorted, first, count(shape_of(part))).with_shape(shape_of(part));
    parts[part] = constant_product(constant_product(cosines(part / 2), coefficients, single),
                                   transpose(cosines(part % 2)), single);
  }
  return butterfly(parts);
}

Expr template_of(const Parameters& field, int side) {
  const Expr mean = pixels(field, "mean", side);
  if (!mean) return field.builder().scope().graph().constant(1);
  const Expr peak = max_last(mean.flat());
  if (peak.is_constant() && !(peak.at(0) > 0 && peak.at(0) < kInfinity))
    refuse("GaussianField's mean must be finite, with a positive peak");
  return maximum(mean, mean.number(0)) / peak + field.get("meanFloor", 1e-3, kSmallest);
}

double constant_of(const Expr& value, std::string_view name) {
  if (!value.is_constant()) refuse("PixelImage's ", name, " must be a fixed number");
  return value.at(0);
}

}  // namespace

Expr mode_amplitudes(const Parameters& field, int side, double pixel_scale) {
  Graph& graph = field.builder().scope().graph();
  if (side == 1) return graph.constant(0);
  const Exprs lengths = field.list("length");
  if (lengths.empty() || lengths.size() > 2)
    refuse("GaussianField's length must be one number, or two: along columns and along rows");
  for (const Expr& length : lengths) field.builder().require_within(length, "GaussianField's length", 0, kLargest);
  const int order = whole_number(field.get("order", 2, 1, 16), "GaussianField's order");
  const Expr laplacian = tabulate(
      graph, 1, side, [&](int, int k) { return std::pow(2 / pixel_scale * std::sin(kPi * k / (2 * side)), 2); });
  const Expr varying = tabulate(graph, side, side, [](int j, int k) { return j + k > 0 ? 1 : 0; });
  const Expr spectrum =
      varying * pow(1 + square(lengths[0]) * transpose(laplacian) + square(lengths.back()) * laplacian,
                    varying.number(-order / 2.0));
  return field.get("sigma", 1, 0) * side / sqrt(sum(square(spectrum))) * spectrum;
}

PixelImage::PixelImage(const Parameters& parameters)
    : side_(whole_number(parameters.get("npix", kNaN, 1, kLargestImage), "npix")),
      pixel_scale_(constant_of(parameters.get("pixelScale", kNaN, kSmallest), "pixelScale")),
      rotation_(parameters.get("rotation", 0)),
      support_(pixels(parameters, "support", side_)) {
  Graph& graph = rotation_.graph();
  support_ = support_ ? 1 - equal(support_, graph.constant(0)) : graph.constant(1).with_shape({side_, side_});
  if (support_.equals(0)) refuse("PixelImage's support holds no pixel");
  Expr weight = support_;
  Quadrants logarithm;
  if (const Value& given = parameters.raw("logBrightness"); given.kind() == Value::Kind::kObject && given["type"]) {
    const Parameters field(parameters.builder(), given);
    logarithm = gaussian_field(field, side_, pixel_scale_);
    weight = weight * template_of(field, side_);
  } else {
    const Expr values = pixels(parameters, "logBrightness", side_);
    logarithm = split(values ? where(support_, values, -kInfinity) : 0 * support_, side_);
  }
  const auto share = [&](int index) { return 2 * index + 1 == side_ ? 0.5 : 1; };
  const Expr overlap =
      tabulate(graph, half_of(side_), half_of(side_), [&](int r, int c) { return share(r) * share(c); });
  const Expr peak =
      stop_gradient(max_last(maximum(maximum(logarithm[0], logarithm[1]), maximum(logarithm[2], logarithm[3])).flat()));
  const Quadrants weights = split(weight, side_);
  for (int q = 0; q < 4; ++q) light_[q] = (overlap * weights[q]) * exp(logarithm[q] - peak);
  total_ = sum(butterfly(light_)[0]);
  if (total_.is_constant() && !(total_.at(0) > 0))
    refuse("PixelImage's logBrightness must be finite at some pixel of the support, and never NaN");
}

Expr PixelImage::brightness() const { return joined(light_, side_) / total_; }

Complex PixelImage::visibility(const Sampling& sampling, const Expr& drift) const {
  const auto transform = [&](const SkyVector& frequency) {
    return fourier_transform(light_, side_, pixel_scale_, rotated(frequency, -rotation_), sampling.single_precision);
  };
  const double corner = std::numbers::sqrt2 * pixel_offset(0, side_, pixel_scale_);
  return 1 / total_ * smeared(transform, corner, sampling, drift, total_.is_constant() ? 1e-10 : 1e-4);
}

Value carry_latent(const Value& arguments) {
  Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const auto side = [&](const char* which) { return arguments[which]["npix"].integer(); };
  const auto amplitudes = [&](const char* which) {
    const Value& field = arguments[which];
    return mode_amplitudes({builder, field}, side(which), field["pixelScale"].number()).flat() / side(which);
  };
  const Expr modes = builder.scope().evaluate(arguments["latent"]) * amplitudes("from");
  const Indices places = strided_indices({side("from"), side("from")}, {side("to"), 1});
  return (scatter_add(modes, places, side("to") * side("to")) / (amplitudes("to") + kSmallest)).values();
}

}  // namespace cobnut::interferometry
