// With the image in even and odd parts, V = (CC − SS) − i(SC + CS), where CS is the part that is even
// in y and odd in x, summed against cos 2πqy sin 2πpx, and so on. All four are real matrix products.
#include "interferometry/imaging/fourier.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "interferometry/imaging/gridding.hpp"
#include "interferometry/imaging/pixel_image.hpp"

namespace cobnut::interferometry {
namespace {

struct Transform {
  Quadrants parts;
  Expr offsets;  ///< Of a quadrant's rows or columns, as a column vector.
  bool single;

  /// Cosines or sines, with a row for each offset and a column for each frequency.
  [[nodiscard]] Expr waves(const Expr& frequencies, bool odd) const {
    return (odd ? sin : cos)(2 * kPi * offsets * frequencies);
  }

  [[nodiscard]] Complex direct(const SkyVector& frequency) const {
    const Shape shape = broadcast_shapes(frequency.east.shape(), frequency.north.shape());
    const auto part = [&](int i) {
      return waves(frequency.north, i / 2 == 1) *
             constant_product(parts[i], waves(broadcast_to(frequency.east, shape), i % 2 == 1), single);
    };
    const Expr ones = offsets.number(1).with_shape({offsets.size()});
    return {.re = matmul(ones, part(0) - part(3)), .im = -matmul(ones, part(1) + part(2))};
  }

  /// V at (p, q) for each q and p of the lattice, and then at (−p, q). Each pixel's wave is
  /// multiplied by `taper` along both axes.
  [[nodiscard]] Complex on_lattice(const Expr& p, const Expr& q, const Expr& taper) const {
    Quadrants sums;
    for (int i = 0; i < 4; ++i) {
      sums[i] = constant_product(transpose(taper * waves(q, i / 2 == 1)),
                                 constant_product(parts[i], taper * waves(p, i % 2 == 1), single), single);
    }
    const auto& [cc, cs, sc, ss] = sums;
    return {.re = concatenate({cc - ss, cc + ss}), .im = -concatenate({sc + cs, sc - cs})};
  }
};

/// The distinct magnitudes, up to rounding.
std::vector<double> distinct(std::vector<double> values, double tolerance) {
  for (double& value : values) value = std::abs(value);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values, [&](double a, double b) { return b - a < tolerance; }).begin(),
               values.end());
  return values;
}

int index_among(const std::vector<double>& sorted, double value) {
  return static_cast<int>(std::ranges::upper_bound(sorted, std::abs(value)) - sorted.begin()) - 1;
}

}  // namespace

Complex fourier_transform(const Quadrants& image, int side, double pixel_scale, const SkyVector& frequency,
                          bool single_precision, FourierMethod method) {
  Graph& graph = image[0].graph();
  const int half = half_of(side);
  const Transform transform{
      .parts = butterfly(image),
      .offsets = tabulate(graph, half, 1, [&](int i, int) { return pixel_offset(i, side, pixel_scale); }),
      .single = single_precision};
  if (!frequency.east.is_constant() || !frequency.north.is_constant()) return transform.direct(frequency);

  // V(−p, −q) is the conjugate of V(p, q), and the sum is periodic, so every frequency is brought to
  // 0 ≤ q, |p| ≤ Nyquist. On a grid of even size each period flips the sign.
  std::vector<double> p = frequency.east.values();
  std::vector<double> q = frequency.north.values();
  const int size = length(p);
  std::vector<double> signs(size);
  std::vector<double> conjugations(size);
  Indices planes(size);
  for (int i = 0; i < size; ++i) {
    const std::array periods{std::round(p[i] * pixel_scale), std::round(q[i] * pixel_scale)};
    p[i] -= periods[0] / pixel_scale;
    q[i] -= periods[1] / pixel_scale;
    signs[i] = side % 2 == 0 && std::fmod(periods[0] + periods[1], 2) != 0 ? -1 : 1;
    conjugations[i] = q[i] < 0 ? -signs[i] : signs[i];
    planes[i] = (p[i] < 0) != (q[i] < 0) ? 1 : 0;
  }
  const double tolerance = 1e-13 / pixel_scale;
  const std::vector<double> columns = distinct(p, tolerance);
  const std::vector<double> rows = distinct(q, tolerance);
  const double spacing = 1 / (2 * side * pixel_scale);
  const auto cells = [&](double highest) { return static_cast<int>(highest / spacing) + kGriddingWidth + 1; };

  if (method == FourierMethod::kCheapest) {
    const auto lattice_cost = [&](double across, double down) {
      return 4 * across * (half * half + down * (half + 8));
    };
    const std::array costs{
        4.0 * size * half * (half + 6), lattice_cost(length(columns), length(rows)),
        lattice_cost(cells(columns.back()), cells(rows.back())) + 5.0 * size * kGriddingWidth * kGriddingWidth};
    // A fixed image is transformed once, so it can usually afford to be exact.
    constexpr double kAffordable = 2e7;
    const bool is_exact = image[0].is_constant() && std::min(costs[0], costs[1]) < kAffordable;
    method = static_cast<FourierMethod>(
        1 + (std::min_element(costs.begin(), costs.end() - (is_exact ? 1 : 0)) - costs.begin()));
  }
  if (method == FourierMethod::kDirect) return transform.direct(frequency);

  Complex result;
  if (method == FourierMethod::kLattice) {
    const Complex lattice = transform.on_lattice(graph.constant(columns), graph.constant(rows), graph.constant(1));
    Indices places(size);
    for (int i = 0; i < size; ++i)
      places[i] = (planes[i] * length(rows) + index_among(rows, q[i])) * length(columns) + index_among(columns, p[i]);
    result = {.re = gather(lattice.re, places), .im = gather(lattice.im, places)};
  } else {
    constexpr int kMargin = kGriddingWidth / 2;
    const int across = cells(columns.back());
    const int down = cells(rows.back());
    const auto axis = [&](int cell_count) {
      return tabulate(graph, 1, cell_count, [&](int, int k) { return (k - kMargin) * spacing; });
    };
    const Expr taper = tabulate(graph, half, 1, [&](int i, int) {
      return 1 / gridding_response(spacing * pixel_offset(i, side, pixel_scale));
    });
    const Complex lattice = transform.on_lattice(axis(across), axis(down), taper);
    for (int i = 0; i < size; ++i) {
      p[i] = std::abs(p[i]) / spacing + kMargin;
      q[i] = std::abs(q[i]) / spacing + kMargin + planes[i] * down;
    }
    result = Interpolation(p, q, across)(lattice);
  }
  return {.re = graph.constant(signs) * result.re, .im = graph.constant(conjugations) * result.im};
}

}  // namespace cobnut::interferometry
