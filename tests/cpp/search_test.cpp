// The search's kernels index by hand, so they are run here under the sanitizers.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <complex>

#include "interferometry/data/coverage.hpp"
#include "interferometry/search/limits.hpp"
#include "math/random.hpp"

namespace cobnut::interferometry {
namespace {

/// A pair of points, seen with an odd number of samples so that the last register is part empty.
Observations pair_seen_in(int channels, double flux) {
  ArrayPlan plan{.stations = {0, 0, 30, 11, -12, 47},
                 .latitude = -25,
                 .declination = -50,
                 .hour_angles = {-3, -2.9, -1, 1, 3},
                 .sigma_v2 = 0.01,
                 .sigma_phase = 0.5};
  for (int i = 0; i < channels; ++i) plan.wavelengths.push_back(2e-6 * (1 + 0.05 * i / channels));
  Observations data = array_coverage(plan);
  const auto visibility = [&](int i) {
    return (1.0 + std::polar(flux, -2 * kPi * kMas * (12 * data.u[i] - 7 * data.v[i]) / data.wavel[i])) / (1 + flux);
  };
  Random random(1);
  for (int i = 0; i < length(data.vis); ++i) data.vis[i] = std::norm(visibility(i)) + data.d_vis[i] * random.normal();
  for (int i = 0; i < length(data.phi); ++i) {
    const int* legs = &data.triangles[3 * i];
    data.phi[i] =
        std::arg(visibility(legs[0]) * visibility(legs[1]) / visibility(legs[2])) + data.d_phi[i] * random.normal();
  }
  return data;
}

TEST_CASE("a search finds a companion, and limits follow from it", "[search]") {
  for (const auto& [channels, flux] : {std::pair(3, 0.8), std::pair(15, 0.03)}) {
    BinarySearch search(pair_seen_in(channels, flux), {.max_sep = 25});
    while (search.step()) continue;
    const Binary& best = search.findings().starts[0].binary;
    CHECK(search.findings().is_detection());
    CHECK(std::hypot(best[kDra] - 12, best[kDdec] + 7) < 0.5);
    ContrastLimits limits(search, LimitMethod::kInjection, 3, true);
    while (limits.step()) continue;
    CHECK(limits.curve().median.back() < 0.05);
  }
}

}  // namespace
}  // namespace cobnut::interferometry
