#include "interferometry/data/observations.hpp"

#include <algorithm>
#include <cmath>

namespace cobnut::interferometry {
namespace {

/// An array of `size` entries, or one number for all of them. An absent one is empty.
std::vector<double> column(const Value& arrays, const char* name, int size, std::string_view per,
                           bool required = true) {
  std::vector<double> values = arrays[name].numbers();
  if (length(values) == 1) return std::vector(size, values[0]);
  if (length(values) != size && (required || !values.empty()))
    refuse(name, " has ", length(values), " entries, but needs ", size, " (", per, ")");
  return values;
}

template <class Rule>
void require(const std::vector<double>& values, std::string_view name, std::string_view rule, Rule holds) {
  for (int i = 0; i < length(values); ++i) {
    if (!std::isfinite(values[i]) || !holds(values[i])) refuse(name, "[", i, "] is ", values[i], "; it must be ", rule);
  }
}

Indices whole(const std::vector<double>& values, std::string_view name) {
  require(values, name, "a whole number", [](double x) { return x == std::floor(x) && std::abs(x) < 2e9; });
  return {values.begin(), values.end()};
}

template <class T>
std::vector<T> picked(const std::vector<T>& values, const Indices& rows, int width = 1) {
  std::vector<T> result;
  if (values.empty()) return result;
  result.reserve(rows.size() * width);
  for (const int row : rows)
    result.insert(result.end(), values.begin() + row * width, values.begin() + (row + 1) * width);
  return result;
}

Indices where_true(const std::vector<bool>& flags) {
  Indices result;
  for (int i = 0; i < length(flags); ++i) {
    if (flags[i]) result.push_back(i);
  }
  return result;
}

std::vector<bool> usable(const std::vector<double>& values, const std::vector<double>& errors) {
  std::vector<bool> result(values.size());
  for (int i = 0; i < length(values); ++i) result[i] = is_usable(values[i], errors[i]);
  return result;
}

void read_samples(Observations& data, const Value& arrays) {
  const auto any = [](double) { return true; };
  data.u = arrays["u"].numbers();
  const int n = data.samples();
  if (n == 0 || n > kMostSamples) refuse("there are ", n, " samples; there must be from 1 to ", kMostSamples);
  data.v = arrays["v"].numbers();
  if (length(data.v) != n) refuse("v has ", length(data.v), " entries, but u has ", n);
  data.wavel = column(arrays, "wavel", n, "one per sample");
  data.bandwidth = column(arrays, "bandwidth", n, "one per sample", false);
  data.mjd = column(arrays, "mjd", n, "one per sample", false);
  data.frame = whole(column(arrays, "frame", n, "one per sample", false), "frame");
  data.channel = whole(column(arrays, "channel", n, "one per sample", false), "channel");
  data.stations = whole(column(arrays, "stations", 2 * n, "two per sample", false), "stations");
  require(data.u, "u", "finite", any);
  require(data.v, "v", "finite", any);
  require(data.mjd, "mjd", "finite", any);
  require(data.wavel, "wavel", "positive and in metres", [](double x) { return x > 0 && x < 0.1; });
  require(data.bandwidth, "bandwidth", "0 or more and in metres", [](double x) { return x >= 0 && x < 0.1; });
}

void check_triangles(const Observations& data) {
  for (int i = 0; i < length(data.phi); ++i) {
    const int* legs = &data.triangles[3 * i];
    for (int leg = 0; leg < 3; ++leg) {
      if (legs[leg] < 0 || legs[leg] >= data.samples())
        refuse("triangles[", i, "] names sample ", legs[leg], ", but samples run from 0 to ", data.samples() - 1);
    }
    const auto gap = [&](const std::vector<double>& x) { return x[legs[0]] + x[legs[1]] - x[legs[2]]; };
    const auto size = [&](int leg) { return std::hypot(data.u[legs[leg]], data.v[legs[leg]]); };
    if (const double miss = std::hypot(gap(data.u), gap(data.v)); miss > 0.05 * (size(0) + size(1) + size(2)) + 0.01) {
      refuse("triangles[", i, "] does not close: baselines ab + bc miss ac by ", rounded(miss), " m");
    }
  }
}

}  // namespace

bool is_usable(double value, double error) { return std::isfinite(value) && std::isfinite(error) && error > 0; }

Observations Observations::from(const Value& arrays) {
  Observations data;
  read_samples(data, arrays);
  data.values = arrays["values"].numbers();
  if (data.has_modes()) {
    data.errors = column(arrays, "errors", length(data.values), "one per mode");
    data.operator_ = column(arrays, "operator", count({length(data.values), 2 * data.samples()}),
                            "a row per mode, of two entries per sample");
    require(data.values, "values", "finite", [](double) { return true; });
    require(data.operator_, "operator", "finite", [](double) { return true; });
    require(data.errors, "errors", "positive", [](double x) { return x > 0; });
    return data;
  }
  data.vis = arrays["vis"].numbers();
  data.phi = arrays["phi"].numbers();
  if (length(data.vis) > data.samples())
    refuse("vis has ", length(data.vis), " entries, but there are only ", data.samples(), " samples");
  data.d_vis = column(arrays, "dVis", length(data.vis), "one per V²");
  data.d_phi = column(arrays, "dPhi", length(data.phi), "one per closure phase");
  data.triangles = whole(column(arrays, "triangles", 3 * length(data.phi), "three per closure phase"), "triangles");
  check_triangles(data);
  const std::vector<bool> keep_vis = usable(data.vis, data.d_vis);
  const std::vector<bool> keep_phi = usable(data.phi, data.d_phi);
  const auto all = [](const std::vector<bool>& flags) { return std::ranges::find(flags, false) == flags.end(); };
  if (!all(keep_vis) || !all(keep_phi)) data = data.subset(keep_vis, keep_phi);
  if (data.vis.empty() && data.phi.empty())
    refuse("there is no V² or closure phase with a finite value and a positive error");
  return data;
}

Value Observations::to_value() const {
  Value::Object arrays;
  const auto add = [&](const char* name, const auto& values, bool always = false) {
    if (always || !values.empty()) arrays.emplace_back(name, numbers_value(values));
  };
  add("u", u);
  add("v", v);
  add("wavel", wavel);
  add("vis", vis, true);
  add("dVis", d_vis, true);
  add("phi", phi, true);
  add("dPhi", d_phi, true);
  add("triangles", triangles, true);
  add("bandwidth", bandwidth);
  add("mjd", mjd);
  add("frame", frame);
  add("channel", channel);
  add("stations", stations);
  add("operator", operator_);
  add("values", values);
  add("errors", errors);
  return arrays;
}

Observations Observations::subset(const std::vector<bool>& keep_vis, const std::vector<bool>& keep_phi) const {
  const Indices with_vis = where_true(keep_vis);
  const Indices phases = where_true(keep_phi);
  Indices rows = with_vis;
  Indices new_index(samples(), -1);
  for (int i = 0; i < length(rows); ++i) new_index[rows[i]] = i;
  Indices legs = picked(triangles, phases, 3);
  for (int& leg : legs) {
    if (new_index[leg] < 0) {
      new_index[leg] = length(rows);
      rows.push_back(leg);
    }
    leg = new_index[leg];
  }
  return {.u = picked(u, rows),
          .v = picked(v, rows),
          .wavel = picked(wavel, rows),
          .vis = picked(vis, with_vis),
          .d_vis = picked(d_vis, with_vis),
          .phi = picked(phi, phases),
          .d_phi = picked(d_phi, phases),
          .triangles = std::move(legs),
          .bandwidth = picked(bandwidth, rows),
          .mjd = picked(mjd, rows),
          .frame = picked(frame, rows),
          .channel = picked(channel, rows),
          .stations = picked(stations, rows, 2)};
}

std::vector<Observations> split_by_epoch(const Observations& data, double gap) {
  if (data.mjd.empty() || data.has_modes()) refuse("the data have no times (mjd) to split by");
  std::vector<double> times = data.mjd;
  std::ranges::sort(times);
  std::vector<Observations> epochs;
  for (auto first = times.begin(); first != times.end();) {
    auto last = std::adjacent_find(first, times.end(), [&](double a, double b) { return b - a > gap; });
    if (last == times.end()) --last;
    const auto within = [&](int sample) { return data.mjd[sample] >= *first && data.mjd[sample] <= *last; };
    std::vector<bool> keep_vis(data.vis.size());
    std::vector<bool> keep_phi(data.phi.size());
    for (int i = 0; i < length(keep_vis); ++i) keep_vis[i] = within(i);
    for (int i = 0; i < length(keep_phi); ++i) keep_phi[i] = within(data.triangles[3 * i]);
    if (Observations epoch = data.subset(keep_vis, keep_phi); epoch.samples() > 0) epochs.push_back(std::move(epoch));
    first = last + 1;
  }
  return epochs;
}

}  // namespace cobnut::interferometry
