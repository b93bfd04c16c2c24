#include "interferometry/orbits/measurements.hpp"

#include <cmath>

#include "math/constants.hpp"

namespace cobnut::interferometry {
namespace {

/// One entry for each time, or one for all, each strictly between the limits.
std::vector<double> column(const Value& table, const char* name, double low = -kInfinity, double high = kInfinity) {
  const int size = length(table["mjd"].numbers());
  if (size > 0 && !table[name]) refuse(name, " is missing");
  std::vector<double> values = table[name].numbers();
  if (length(values) == 1) values.resize(size, values[0]);
  if (length(values) != size) refuse(name, " has ", length(values), " entries, but mjd has ", size);
  for (int i = 0; i < size; ++i) {
    if (values[i] > low && values[i] < high) continue;
    refuse(name, "[", i, "] is ", values[i], "; it must be ", low == 0 ? "positive" : "finite",
           high == 1 ? " and strictly between -1 and 1" : "");
  }
  return values;
}

}  // namespace

Positions Positions::from(const Value& table) {
  Positions result{.mjd = column(table, "mjd")};
  const auto add = [&](double east_variance, double covariance, double north_variance) {
    result.l11.push_back(std::sqrt(east_variance));
    result.l21.push_back(covariance / result.l11.back());
    result.l22.push_back(std::sqrt(north_variance - result.l21.back() * result.l21.back()));
  };
  const bool polar = static_cast<bool>(table["sep"]);
  const std::vector<double> first = polar ? column(table, "sep", 0) : column(table, "dra");
  const std::vector<double> second = column(table, polar ? "pa" : "ddec");
  const bool ellipse = static_cast<bool>(table["dMajor"]);
  const std::vector<double> first_error = column(table, ellipse ? "dMajor" : polar ? "dSep" : "dDra", 0);
  const std::vector<double> second_error = column(table, ellipse ? "dMinor" : polar ? "dPa" : "dDdec", 0);
  const std::vector<double> correlation = table["corr"] ? column(table, "corr", -1, 1) : std::vector(first.size(), 0.0);
  const std::vector<double> direction = ellipse ? column(table, "ellipsePa")
                                        : polar ? second
                                                : std::vector(first.size(), 90.0);
  for (int i = 0; i < result.size(); ++i) {
    // The errors lie along (s, c) and (c, −s): the ellipse's axes, radial and tangential, or East and South.
    const double s = std::sin(direction[i] * kDegree);
    const double c = direction[i] == 90 ? 0 : std::cos(direction[i] * kDegree);
    const double a = first_error[i];
    const double b = polar && !ellipse ? first[i] * second_error[i] * kDegree : -second_error[i];
    const double cross = correlation[i] * a * b;
    result.dra.push_back(polar ? first[i] * std::sin(second[i] * kDegree) : first[i]);
    result.ddec.push_back(polar ? first[i] * std::cos(second[i] * kDegree) : second[i]);
    add(a * a * s * s + b * b * c * c + 2 * cross * s * c, (a * a - b * b) * s * c + cross * (c * c - s * s),
        a * a * c * c + b * b * s * s - 2 * cross * s * c);
  }
  return result;
}

Value Positions::to_value() const {
  Value::Numbers north_error;
  Value::Numbers correlation;
  for (int i = 0; i < size(); ++i) {
    north_error.push_back(std::hypot(l21[i], l22[i]));
    correlation.push_back(l21[i] / north_error.back());
  }
  return Value::Object{{"mjd", mjd},  {"dra", dra},           {"ddec", ddec},
                       {"dDra", l11}, {"dDdec", north_error}, {"corr", correlation}};
}

Velocities Velocities::from(const Value& table) {
  const auto labels = [&](const char* name) { return Value(column(table, name, -1, 1e6)).integers(); };
  return {.mjd = column(table, "mjd"),
          .rv = column(table, "rv"),
          .error = column(table, "dRv", 0),
          .star = labels("star"),
          .series = labels("series")};
}

}  // namespace cobnut::interferometry
