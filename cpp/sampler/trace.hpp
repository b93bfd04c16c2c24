#pragma once

#include <utility>

#include "target/target.hpp"

namespace cobnut {

/// Collects draws of the sites that are kept, and a running mean and spread of the others.
class Trace {
 public:
  /// With no list, every site is kept.
  Trace(Sites sites, const std::optional<std::vector<std::string>>& keep);

  /// `values` holds every site, end to end.
  void add(std::span<const double> values);
  /// The kept draws since the last call, each with its sites end to end.
  std::vector<double> take() { return std::exchange(draws_, {}); }

  [[nodiscard]] const Sites& kept() const { return kept_; }
  [[nodiscard]] const Sites& others() const { return others_; }

  /// Welford's running moments, for the other sites end to end.
  struct Moments {
    double count = 0;
    std::vector<double> mean;
    std::vector<double> squares;
    std::vector<double> periods;  ///< An angle is measured from its running mean by the shorter way.

    /// Takes in another chain's (Chan, Golub & LeVeque 1979).
    void merge(const Moments& other);
    [[nodiscard]] std::vector<double> deviations() const;
    [[nodiscard]] double offset(int entry, double value) const;
  };
  [[nodiscard]] const Moments& moments() const { return moments_; }

 private:
  Sites sites_, kept_, others_;
  std::vector<bool> is_kept_;
  std::vector<double> draws_;
  Moments moments_;
};

}  // namespace cobnut
