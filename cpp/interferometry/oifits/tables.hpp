// The rows of OI_VIS2 and OI_T3, with their targets and wavelengths looked up.
// OIFITS 1: Pauls et al. (2005). OIFITS 2: Duvert, Young & Hummel (2017).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cobnut::interferometry {

/// One spectral set-up, on one array, in one file.
struct Instrument {
  std::string name;
  std::string array;
  int file = 0;
  std::vector<double> wavel, bandwidth;
};

enum class Flaw : std::uint8_t { kNone, kFlagged, kBadValue, kBadError, kBadBaseline };

struct Measurement {
  double value = 0;
  double error = 0;
  Flaw flaw = Flaw::kNone;
};

/// One baseline or triangle at one time, in every channel. Phases are in radians.
struct TableRow {
  bool is_triangle = false;
  int instrument = 0;
  std::string target;
  double mjd = 0, time = 0, duration = 0;
  std::array<int, 3> stations{};
  std::array<double, 4> uv{};  ///< u and v of the first leg, then of the second.
  std::vector<Measurement> channels;
};

struct Tables {
  std::vector<Instrument> instruments;
  std::vector<TableRow> rows;
  std::vector<std::string> ignored;  ///< The kinds of table that are not read.

  double points = 0;

  void add_file(std::span<const std::uint8_t> bytes, int file);
  /// Those that have usable data, in order of appearance.
  [[nodiscard]] std::vector<std::string> target_names() const;
  [[nodiscard]] std::vector<std::string> instrument_names() const;
};

/// Without case, blanks or underscores, which observers vary from night to night.
std::string comparable_name(const std::string& name);

}  // namespace cobnut::interferometry
