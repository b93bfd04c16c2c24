#include "target/target.hpp"

#include <algorithm>
#include <cmath>

#include "math/constants.hpp"
#include "math/random.hpp"

namespace cobnut {
namespace {

bool is_finite(double value) { return std::isfinite(value); }

/// Puts the given values into `position`, and refuses any that lies outside its support.
/// Returns false instead if other draws of the missing sites, which may bound it, could help.
bool place(Target& target, const Values& given, std::span<double> position, bool may_redraw) {
  constexpr double kJustInside = 11.5;  // About 1e-5 of the range.
  target.unconstrain(given, position);
  auto coordinate = position.begin();
  for (const Site& site : target.sites()) {
    for (int i = 0; i < site.coordinates; ++i, ++coordinate) {
      if (std::isinf(*coordinate)) *coordinate = std::copysign(kJustInside, *coordinate);
      if (!std::isnan(*coordinate) || !given.contains(site.name)) continue;
      if (may_redraw) return false;
      if (site.coordinates != count(site.shape))
        refuse("the value given for '", site.name, "' is outside the support of its prior");
      refuse("the value ", given.at(site.name)[i], " given for '", site.name, subscript(site.shape, i),
             "' is outside the support of its prior");
    }
  }
  return true;
}

/// Draws from the starting box shrunk by `fraction`. An angle's vector starts on the unit circle.
void draw_from_box(const Target& target, double fraction, Random& random, std::span<double> position) {
  auto next = position.begin();
  for (const auto& [centre, half_width] : target.starting_box())
    *next++ = centre + fraction * half_width * (2 * random.uniform() - 1);
  next = position.begin();
  for (const Site& site : target.sites()) {
    for (int i = 0; site.period > 0 && i + 1 < site.coordinates; i += 2) {
      const double radius = std::hypot(next[i], next[i + 1]);
      next[i] /= radius;
      next[i + 1] /= radius;
    }
    next += site.coordinates;
  }
}

/// With covariates in the hundreds, a unit start can lie so far up an exponential wall that rounding hides
/// every step. It moves halfway to the box's centre for as long as that is the case and doing so helps.
void climb_down(Target& target, const Values& given, std::vector<double>& position, double log_density) {
  constexpr double kHopeless = -1e10;
  const auto box = target.starting_box();
  std::vector<double> gradient(position.size());
  while (log_density < kHopeless) {
    std::vector<double> nearer = position;
    for (int i = 0; i < length(nearer); ++i) nearer[i] = (nearer[i] + box[i].first) / 2;
    if (!place(target, given, nearer, true)) return;
    const double there = target.log_density(nearer.data(), gradient.data());
    if (!(there > log_density / 2) || !is_finite(there) || !std::ranges::all_of(gradient, is_finite)) return;
    position = std::move(nearer);
    log_density = there;
  }
}

/// After the first tries, boxes that are in turn wider and narrower.
double box_fraction(int attempt) {
  constexpr int kPlainAttempts = 10;
  if (attempt < kPlainAttempts) return 1;
  return attempt % 2 == 0 ? 1 + attempt / 8.0 : std::exp2(-attempt / 5.0);
}

std::string name_within(const Site& site, int coordinate) {
  const Shape shape = site.coordinates == count(site.shape) ? site.shape : Shape{site.coordinates};
  const bool is_ring = site.period > 0 && site.coordinates > count(site.shape);
  return text(site.name, is_ring ? "_vec" : "", subscript(shape, coordinate));
}

std::vector<std::string> missing_sites(const Target& target, const Values& given) {
  std::vector<std::string> names;
  for (const Site& site : target.sites()) {
    if (site.coordinates > 0 && !given.contains(site.name)) names.push_back(site.name);
  }
  return names;
}

}  // namespace

int total_size(const Sites& sites) {
  int size = 0;
  for (const Site& site : sites) size += count(site.shape);
  return size;
}

FreeEntries free_entries(const Sites& sites) {
  FreeEntries entries;
  int at = 0;
  for (const Site& site : sites) {
    for (int i = 0; i < count(site.shape); ++i, ++at) {
      if (site.coordinates == 0) continue;
      entries.places.push_back(at);
      entries.periods.push_back(site.period > 0 ? site.period : kInfinity);
    }
  }
  return entries;
}

std::string Target::coordinate_name(int coordinate) const {
  auto site = sites().begin();
  for (; coordinate >= site->coordinates; ++site) coordinate -= site->coordinates;
  return name_within(*site, coordinate);
}

std::vector<std::string> Target::coordinate_names() const {
  std::vector<std::string> names;
  for (const Site& site : sites()) {
    for (int i = 0; i < site.coordinates; ++i) names.push_back(name_within(site, i));
  }
  return names;
}

const Site& find_site(const Sites& sites, const std::string& name, std::string_view role) {
  if (const auto site = std::ranges::find(sites, name, &Site::name); site != sites.end()) return *site;
  std::vector<std::string> names;
  for (const Site& known : sites) names.push_back(known.name);
  refuse(role, " names '", name, "', which is not in the model (", listed(names), ").", suggestion(name, names));
}

void check_values(const Sites& sites, const Values& values, std::string_view role) {
  for (const auto& [name, entries] : values) {
    const Site* site = &find_site(sites, name, role);
    if (site->coordinates == 0) continue;
    if (length(entries) != count(site->shape)) {
      refuse(role, " has ", length(entries), " entries for '", name, "', whose shape is ", to_string(site->shape));
    }
    if (const auto bad = std::ranges::find_if_not(entries, is_finite); bad != entries.end()) {
      refuse(role, " for '", name, subscript(site->shape, static_cast<int>(bad - entries.begin())), "' is ", *bad,
             "; it must be finite");
    }
  }
}

std::vector<double> starting_point(Target& target, const Values& given, Random& random, bool central) {
  constexpr int kAttempts = 100;
  if (target.dimension() == 0) refuse("the model has no free variables");
  check_values(target.sites(), given, "the starting point");
  const int attempts = missing_sites(target, given).empty() ? 1 : kAttempts;
  std::vector<double> position(target.dimension());
  std::vector<double> gradient(position.size());
  double log_density = 0;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    draw_from_box(target, central && attempt == 0 ? 1e-3 : box_fraction(attempt), random, position);
    if (!place(target, given, position, attempt + 1 < attempts)) continue;
    log_density = target.log_density(position.data(), gradient.data());
    if (is_finite(log_density) && std::ranges::all_of(gradient, is_finite)) {
      if (attempts > 1) climb_down(target, given, position, log_density);
      target.verify_gradient(position);
      return position;
    }
  }
  const std::string where =
      attempts == 1 ? "at the starting point" : text("at each of ", attempts, " random starting points");
  if (!is_finite(log_density)) {
    refuse("the log density is ", log_density, " ", where,
           "; give starting values at which every scale is positive and every observation is possible");
  }
  const auto bad = std::ranges::find_if_not(gradient, is_finite);
  refuse("the gradient for '", target.coordinate_name(static_cast<int>(bad - gradient.begin())), "' is ", *bad, " ",
         where);
}

std::vector<double> coordinates_of(Target& target, const Values& values) {
  check_values(target.sites(), values, "the point");
  if (const auto missing = missing_sites(target, values); !missing.empty())
    refuse("the point has no value for ", listed(missing));
  std::vector<double> position(target.dimension());
  place(target, values, position, false);
  return position;
}

}  // namespace cobnut
