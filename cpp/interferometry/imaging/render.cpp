#include "interferometry/imaging/render.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/ops.hpp"
#include "interferometry/imaging/pixel_image.hpp"

namespace cobnut::interferometry {
namespace {

constexpr double kSigmaPerFwhm = 0.42466090014400953;
constexpr double kGaussianReach = 6;
constexpr int kMostSubsamples = 16;

/// A leaf's surface brightness, of unit integral, before it is squashed along x and turned.
struct Profile {
  std::function<double(double x, double y)> density;
  double radius = 0;  ///< Beyond which it is dark.
  double detail = 0;  ///< The spacing of samples that sum it well.
  double squash = 1;
  double degrees = 0;
};

Profile gaussian_profile(double sigma, double ratio, double degrees, double pixel) {
  // Nothing is drawn so thin that it could fall between the samples of a pixel.
  const double minor = std::max(ratio * sigma, pixel / kMostSubsamples);
  return {
      .density = [=](double x,
                     double y) { return std::exp(-(x * x + y * y) / (2 * sigma * sigma)) / (2 * kPi * sigma * sigma); },
      .radius = kGaussianReach * sigma,
      .detail = minor,
      .squash = minor / sigma,
      .degrees = degrees};
}

std::vector<double> numbers_of(const Exprs& entries) {
  std::vector<double> numbers;
  for (const Expr& entry : entries) numbers.push_back(entry.at(0));
  return numbers;
}

Profile disk_profile(double radius, const std::vector<double>& polynomial, double pixel) {
  double flux = 0;
  for (int n = 0; n < length(polynomial); ++n) flux += 2 * kPi * radius * radius * polynomial[n] / (n + 2);
  const auto density = [=](double x, double y) {
    const double mu = std::sqrt(1 - (x * x + y * y) / (radius * radius));
    double value = 0;
    for (int n = length(polynomial) - 1; n >= 0 && mu >= 0; --n) value = value * mu + polynomial[n];
    return value / flux;
  };
  return {.density = density, .radius = radius, .detail = std::min(pixel / 3, radius / 32)};
}

/// Bilinear, so that an image drawn on its own grid is unchanged.
Profile pixel_profile(const PixelImage& image, double pixel) {
  const int side = image.side();
  const double scale = image.pixel_scale();
  const auto density = [=, values = image.brightness().values()](double x, double y) {
    const double row = (side - 1) / 2.0 - y / scale;
    const double column = (side - 1) / 2.0 - x / scale;
    double total = 0;
    for (const double r : {std::floor(row), std::floor(row) + 1}) {
      for (const double c : {std::floor(column), std::floor(column) + 1}) {
        if (std::min(r, c) < 0 || std::max(r, c) >= side) continue;
        total += values[static_cast<int>(r * side + c)] * (1 - std::abs(row - r)) * (1 - std::abs(column - c));
      }
    }
    return total / (scale * scale);
  };
  return {.density = density,
          .radius = (side + 1) * scale / std::numbers::sqrt2,
          .detail = pixel > 1.001 * scale ? scale / 2 : pixel,
          .degrees = image.rotation().at(0)};
}

Profile profile_of(const Parameters& leaf, double pixel) {
  const std::string& type = leaf.type();
  if (type == "PixelImage") return pixel_profile(PixelImage(leaf), pixel);
  if (type == "GaussianDisk") return gaussian_profile(leaf.size("sigma").at(0), 1, 0, pixel);
  if (type == "EllipticalGaussian") {
    return gaussian_profile(kSigmaPerFwhm * leaf.size("fwhm").at(0), leaf.get("ratio", 1).at(0),
                            leaf.get("pa", 0).at(0), pixel);
  }
  if (type == "PointSource") return {};
  return disk_profile(leaf.size("diam").at(0) / 2, numbers_of(limb_polynomial(leaf)), pixel);
}

struct Canvas {
  int side;
  double pixel;
  std::vector<double> picture;

  void draw(const Profile& profile, double flux, double east, double north) {
    // An image much finer than the picture needs all its samples; it covers few of the picture's pixels.
    const double most = std::max<double>(kMostSubsamples, 2048 * pixel / profile.radius);
    const int samples = static_cast<int>(std::clamp(std::ceil(pixel / profile.detail), 1.0, most));
    const double step = pixel / samples;
    const double weight = flux * step * step / profile.squash;
    const double cosine = std::cos(kDegree * profile.degrees);
    const double sine = std::sin(kDegree * profile.degrees);
    // The pixel that holds an offset, as the start or the end of a range.
    const auto edge = [&](double offset, int after) {
      return static_cast<int>(std::clamp(side / 2.0 - offset / pixel + after, 0.0, 1.0 * side));
    };
    for (int r = edge(north + profile.radius, 0), end = edge(north - profile.radius, 1); r < end; ++r) {
      for (int c = edge(east + profile.radius, 0), stop = edge(east - profile.radius, 1); c < stop; ++c) {
        for (int j = 0; j < samples * samples; ++j) {
          const double x = pixel_offset(c, side, pixel) + pixel_offset(j % samples, samples, step) - east;
          const double y = pixel_offset(r, side, pixel) + pixel_offset(j / samples, samples, step) - north;
          picture[r * side + c] +=
              weight * profile.density((x * cosine - y * sine) / profile.squash, x * sine + y * cosine);
        }
      }
    }
  }
};

/// As a string of beads, each of which has the shape of the blur.
void draw_rim(const Parameters& rim, double flux, double east, double north, Canvas& canvas) {
  const double radius = rim.size("diam").at(0) / 2;
  const double sigma = std::max(kSigmaPerFwhm * rim.size("fwhm").at(0), canvas.pixel / 4);
  const double squash = std::max(0.0, std::cos(kDegree * rim.get("inc", 0).at(0)));
  const double pa = rim.get("pa", 0).at(0);
  const std::vector<double> amplitudes = numbers_of(rim.list("azAmps"));
  const std::vector<double> azimuths = numbers_of(rim.list("azPas"));
  const Profile bead = gaussian_profile(sigma, squash, pa, canvas.pixel);
  const int beads = 12 + length(amplitudes) + static_cast<int>(std::min(2 * kPi * radius / sigma, 1e6));
  for (int i = 0; i < beads; ++i) {
    const double azimuth = 2 * kPi * i / beads;
    double brightness = 1;
    for (int m = 1; m <= length(amplitudes); ++m)
      brightness += amplitudes[m - 1] * std::cos(m * (azimuth - kDegree * (azimuths[m - 1] - pa)));
    const double x = squash * radius * std::sin(azimuth);
    const double y = radius * std::cos(azimuth);
    canvas.draw(bead, flux * brightness / beads, east + x * std::cos(kDegree * pa) + y * std::sin(kDegree * pa),
                north + y * std::cos(kDegree * pa) - x * std::sin(kDegree * pa));
  }
}

}  // namespace

std::vector<double> render(const Builder& builder, const Value& source, const Sampling& sampling, int side,
                           double pixel_scale) {
  Canvas canvas{.side = side, .pixel = pixel_scale, .picture = std::vector<double>(count({side, side}))};
  for (const Component& component : compose(builder, source, sampling).components) {
    const Parameters leaf(builder, component.shape);
    const auto is = [&](const char* type) { return component.shape && leaf.type() == type; };
    component_visibility(builder, component, sampling);  // For its checks of the parameters.
    const double flux = component.weight.at(0);
    const double east = component.offset.east.at(0);
    const double north = component.offset.north.at(0);
    if (is("ModulatedGaussianRim")) {
      draw_rim(leaf, flux, east, north, canvas);
    } else if (!is("Resolved")) {
      const Profile profile = component.shape ? profile_of(leaf, pixel_scale) : Profile{};
      const bool is_point = profile.radius < pixel_scale / 2;
      canvas.draw(is_point ? gaussian_profile(pixel_scale, 1, 0, pixel_scale) : profile, flux, east, north);
    }
  }
  const double total = std::accumulate(canvas.picture.begin(), canvas.picture.end(), 0.0);
  if (!(total > 0)) refuse("none of the source's light falls in a field of ", side * pixel_scale, " mas");
  for (double& value : canvas.picture) value /= total;
  return std::move(canvas.picture);
}

}  // namespace cobnut::interferometry
