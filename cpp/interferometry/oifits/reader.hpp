// From OIFITS files to observations: what is selected, how it is binned, and what is reported.
#pragma once

#include "interferometry/data/observations.hpp"
#include "interferometry/oifits/tables.hpp"

namespace cobnut::interferometry {

struct ReadOptions {
  std::vector<std::string> targets;      ///< Pooled as one star. Needed if the files hold several.
  std::vector<std::string> instruments;  ///< By default all, less any fringe tracker beside science data.
  std::vector<double> wavelengths;       ///< Pairs of limits, in metres.
  int bin = 1;
  bool flip_phases = false;
};

/// What became of each point of the chosen targets and instruments, before binning.
struct Tally {
  int total = 0, flagged = 0, not_finite = 0, bad_error = 0, bad_baseline = 0, outside_wavelengths = 0, duplicated = 0;
};

struct Reading {
  Observations data;
  std::vector<std::string> targets, instruments;
  Tally vis, phi;
  std::vector<std::string> ignored;
  std::vector<Warning> warnings;
};

Tables read_tables(const std::vector<std::span<const std::uint8_t>>& files);
Reading read_oifits(Tables tables, const ReadOptions& options);

}  // namespace cobnut::interferometry
