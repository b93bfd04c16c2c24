// All that an algorithm knows about a model.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/shape.hpp"
#include "math/error.hpp"

namespace cobnut {

class Random;

/// A named array in a model.
struct Site {
  std::string name;
  Shape shape;
  double period = 0;    ///< Of an angle; 0 otherwise.
  int coordinates = 0;  ///< How many of the sampler's coordinates are its own; 0 if it is derived.
};

using Sites = std::vector<Site>;
/// Flat arrays by site name.
using Values = std::map<std::string, std::vector<double>>;

/// The entries of all sites together.
int total_size(const Sites& sites);

/// Where the free sites' entries lie among those of all sites, and their periods, which are infinite but for angles.
struct FreeEntries {
  Indices places;
  std::vector<double> periods;
};
FreeEntries free_entries(const Sites& sites);

/// A log density on all of real space. A point outside the support has NaN or −∞.
class Density {
 public:
  virtual ~Density() = default;
  [[nodiscard]] virtual int dimension() const = 0;
  virtual double log_density(const double* position, double* gradient) = 0;
};

enum class Objective : std::uint8_t {
  kPosterior,  ///< The density of the coordinates, with the transforms' Jacobian.
  kFit,        ///< Without it, and with nothing from priors that are flat in some coordinate.
};

/// The Fisher matrix F = JᵀJ + diag(P) at a point, through products with the Jacobian J of its rows.
/// A result is valid until the next call of the same function.
class Curvature {
 public:
  virtual ~Curvature() = default;
  [[nodiscard]] virtual int rows() const = 0;
  virtual void move_to(std::span<const double> position) = 0;
  [[nodiscard]] virtual std::span<const double> prior_diagonal() const = 0;
  virtual std::span<const double> times(std::span<const double> direction) = 0;
  virtual std::span<const double> transposed_times(std::span<const double> weights) = 0;
};

/// How well a point fits the data, and what is known to go wrong near it.
struct Assessment {
  double chi2 = 0;
  int data = 0;  ///< Independent residuals in `chi2`.
  std::vector<Warning> warnings;
};

/// Facts about a model that algorithms adapt to.
struct Traits {
  std::vector<std::string> improper;      ///< Sites whose prior is not normalised.
  std::vector<std::string> penalties;     ///< Terms of the prior that spoil its normalisation.
  std::vector<std::string> without_rows;  ///< Terms that the curvature knows nothing of.
  bool has_curvature = false;

  [[nodiscard]] bool has_all_rows() const { return has_curvature && without_rows.empty(); }
};

class Target : public Density {
 public:
  /// Free sites, in the order of their coordinates, and recorded quantities among them.
  [[nodiscard]] virtual const Sites& sites() const = 0;
  /// The value of every site, end to end; valid until the next call.
  virtual std::span<const double> constrain(std::span<const double> position) = 0;
  /// Overwrites the coordinates of the sites that are given. A value outside its support gives NaN,
  /// and one on its edge gives ±∞.
  virtual void unconstrain(const Values& values, std::span<double> position) = 0;

  virtual double objective(Objective /*which*/, const double* position, double* gradient) {
    return log_density(position, gradient);
  }
  [[nodiscard]] virtual Traits traits() const { return {}; }
  /// Null unless `traits().has_curvature`.
  virtual std::unique_ptr<Curvature> curvature(Objective /*which*/) { return nullptr; }
  virtual Assessment assess(std::span<const double> /*position*/) { return {}; }
  /// For each coordinate, whether a bound of its site lies at infinity along it.
  [[nodiscard]] virtual std::vector<bool> bounded() const { return std::vector<bool>(dimension()); }
  /// The centre and half-width, in each coordinate, of the box in which chains start.
  [[nodiscard]] virtual std::vector<std::pair<double, double>> starting_box() const {
    return {static_cast<std::size_t>(dimension()), {0, 2}};
  }
  /// Free entries that lie at the edge of their prior.
  virtual std::vector<std::string> at_bound(std::span<const double> /*position*/) { return {}; }
  /// Roughly the nanoseconds per gradient, from a count of operations.
  virtual double cost() { return 1000; }
  /// Refuses a model whose gradient is not that of its density.
  virtual void verify_gradient(std::span<const double> /*position*/) {}

  /// "mu", "theta[3]" and so on.
  [[nodiscard]] std::string coordinate_name(int coordinate) const;
  [[nodiscard]] std::vector<std::string> coordinate_names() const;
};

/// Refuses a name that is not a site; `role` says where it was given.
const Site& find_site(const Sites& sites, const std::string& name, std::string_view role);

/// Refuses names that are not sites, and arrays of the wrong size or with entries that are not finite.
void check_values(const Sites& sites, const Values& values, std::string_view role);

/// A point with a finite density and gradient that has the given values. The other coordinates are
/// drawn from the starting box, or near its centre at the first try if `central`.
/// A value on a bound moves just inside.
std::vector<double> starting_point(Target& target, const Values& given, Random& random, bool central = false);

/// The coordinates of values for every free site.
std::vector<double> coordinates_of(Target& target, const Values& values);

}  // namespace cobnut
