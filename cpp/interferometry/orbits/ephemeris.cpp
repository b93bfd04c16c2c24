#include "interferometry/orbits/ephemeris.hpp"

#include "graph/ops.hpp"
#include "interferometry/orbits/orbit.hpp"
#include "math/constants.hpp"

namespace cobnut::interferometry {

Value ephemeris(const Value& arguments) {
  const Builder builder({}, Builder::Inputs::kOwnParameters, {});
  const Orbit orbit(builder, arguments["orbit"]);
  const Parameters scale(builder, arguments);
  const std::vector<double> mjd = arguments["mjd"].numbers();
  Value::Object result;
  const auto add = [&](const char* name, const Expr& x) {
    result.emplace_back(name, broadcast_to(x, {length(mjd)}).values());
  };
  const auto fraction = [](const Expr& radians) { return radians / (2 * kPi) - floor(radians / (2 * kPi)); };
  add("phase", fraction(orbit.mean_anomaly_at(mjd)));
  if (arguments["orbit"]["a_mas"]) {
    const auto [east, north] = orbit.offset_at(mjd);
    add("dra", east);
    add("ddec", north);
    add("sep", sqrt(square(east) + square(north)));
    add("pa", 360 * fraction(atan2(east, north)));
  }
  for (const int star : {0, 1}) {
    if (!scale.raw(star == 0 ? "K1" : "K2") && !scale.raw("massRatio")) continue;
    add(star == 0 ? "rv1" : "rv2", scale.get("gamma", 0) + orbit.velocity_at(mjd, Indices(mjd.size(), star), scale));
  }
  return result;
}

}  // namespace cobnut::interferometry
