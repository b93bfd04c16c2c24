#include "interferometry/imaging/render.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/ops.hpp"
#include "interferometry/imaging/pixel_image.hpp"

namespace cobnut::interferometry {
namespace {

constexpr double kSigmaPerFwhm = 0.42466090014400953;
constexpr double kGaussianReach = 7;
constexpr int kMostSubsamples = 16;

/// A leaf's surface brightness, of unit integral, before it is squashed along x and turned.
struct Profile {
  std::function<double(double x, double y)> density;
  double radius = 0;  ///< Beyond which it is dark.
  double detail = 0;  ///< The spacing of samples that sum it well.
  double squash = 1;
  double degrees = 0;
};

/// Nothing is drawn so thin that it could fall between the samples of a pixel.
double at_least_thin(double width, double pixel) { return std::max(width, pixel / kMostSubsamples); }

Profile gaussian_profile(double sigma, double ratio, double degrees, double pixel) {
  const double minor = at_least_thin(ratio * sigma, pixel);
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

/// The blur is summed over the arc of the ring that lies near the point.
Profile rim_profile(const Parameters& rim, double pixel) {
  constexpr int kArcNodes = 32;
  const double radius = rim.size("diam").at(0) / 2;
  const double sigma = std::max(kSigmaPerFwhm * rim.size("fwhm").at(0), pixel / 4);
  const double minor = at_least_thin(sigma * std::cos(kDegree * rim.get("inc", 0).at(0)), pixel);
  const double pa = rim.get("pa", 0).at(0);
  const std::vector<double> amplitudes = numbers_of(rim.list("azAmps"));
  const std::vector<double> azimuths = numbers_of(rim.list("azPas"));
  const auto density = [=](double x, double y) {
    const double r = std::sqrt(x * x + y * y);
    const double gap = (r - radius) / sigma;
    if (std::abs(gap) > kGaussianReach) return 0.0;
    const double concentration = r * radius / (sigma * sigma);
    const double step = std::min(kPi, kGaussianReach / std::sqrt(concentration)) / kArcNodes;
    double total = 0;
    for (int m = 0; m <= length(amplitudes); ++m) {
      double blurred = 0;
      for (int i = 0; i < kArcNodes; ++i) {
        const double along = (i + 0.5) * step;
        blurred += std::exp(concentration * (std::cos(along) - 1) - gap * gap / 2) * std::cos(m * along);
      }
      total += m == 0
                   ? blurred
                   : blurred * amplitudes[m - 1] * std::cos(m * (std::atan2(x, y) - kDegree * (azimuths[m - 1] - pa)));
    }
    return total * step / (2 * kPi * kPi * sigma * sigma);
  };
  return {.density = density,
          .radius = radius + kGaussianReach * sigma,
          .detail = minor,
          .squash = minor / sigma,
          .degrees = pa};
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
  if (type == "ModulatedGaussianRim") return rim_profile(leaf, pixel);
  if (type == "GaussianDisk") return gaussian_profile(leaf.size("sigma").at(0), 1, 0, pixel);
  if (type == "EllipticalGaussian") {
    return gaussian_profile(kSigmaPerFwhm * leaf.size("fwhm").at(0), leaf.get("ratio", 1).at(0),
                            leaf.get("pa", 0).at(0), pixel);
  }
  if (type == "PointSource") return {};
  return disk_profile(leaf.size("diam").at(0) / 2, numbers_of(limb_polynomial(leaf)), pixel);
}

void draw(const Profile& profile, const Component& component, int side, double pixel, std::vector<double>& picture) {
  // An image much finer than the picture needs all its samples; it covers few of the picture's pixels.
  const int samples = static_cast<int>(std::clamp(std::ceil(pixel / profile.detail), 1.0,
                                                  std::max<double>(kMostSubsamples, 2048 * pixel / profile.radius)));
  const double step = pixel / samples;
  const double weight = component.weight.at(0) * step * step / profile.squash;
  const double cosine = std::cos(kDegree * profile.degrees);
  const double sine = std::sin(kDegree * profile.degrees);
  const auto lit = [&](int index, const Expr& centre) {
    return std::abs(pixel_offset(index, side, pixel) - centre.at(0)) < profile.radius + pixel;
  };
  const auto& [east, north] = component.offset;
  for (int i = 0; i < side * side; ++i) {
    if (!lit(i / side, north) || !lit(i % side, east)) continue;
    const double pixel_x = pixel_offset(i % side, side, pixel) - east.at(0);
    const double pixel_y = pixel_offset(i / side, side, pixel) - north.at(0);
    for (int j = 0; j < samples * samples; ++j) {
      const double x = pixel_x + pixel_offset(j % samples, samples, step);
      const double y = pixel_y + pixel_offset(j / samples, samples, step);
      picture[i] += weight * profile.density((x * cosine - y * sine) / profile.squash, x * sine + y * cosine);
    }
  }
}

}  // namespace

std::vector<double> render(const Builder& builder, const Value& source, const Sampling& sampling, int side,
                           double pixel_scale) {
  std::vector<double> picture(count({side, side}));
  for (const Component& component : compose(builder, source, sampling).components) {
    const Parameters leaf(builder, component.shape);
    if (component.shape && leaf.type() == "Resolved") continue;
    component_visibility(builder, component, sampling);  // For its checks of the parameters.
    Profile profile = component.shape ? profile_of(leaf, pixel_scale) : Profile{};
    if (profile.radius < pixel_scale / 2) profile = gaussian_profile(pixel_scale, 1, 0, pixel_scale);
    draw(profile, component, side, pixel_scale, picture);
  }
  const double total = std::accumulate(picture.begin(), picture.end(), 0.0);
  if (!(total > 0)) refuse("none of the source's light falls in a field of ", side * pixel_scale, " mas");
  for (double& value : picture) value /= total;
  return picture;
}

}  // namespace cobnut::interferometry
