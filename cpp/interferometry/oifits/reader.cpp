#include "interferometry/oifits/reader.hpp"

#include <algorithm>
#include <complex>
#include <map>
#include <numeric>

#include "interferometry/oifits/fits.hpp"
#include "interferometry/oifits/frames.hpp"

namespace cobnut::interferometry {
namespace {

using Names = std::vector<std::string>;

std::string quoted(Names names) {
  for (std::string& name : names) name = text("'", name, "'");
  return listed(names, 50);
}

bool includes(const Names& names, const std::string& name) {
  return std::ranges::find(names, comparable_name(name), comparable_name) != names.end();
}

/// The known names that were asked for, with a note of the others.
Names choose(const Names& known, const Names& wanted, std::string_view kind, Reading& reading) {
  for (const std::string& name : wanted) {
    if (!includes(known, name))
      refuse("there are no usable data for ", kind, " '", name, "'; the choices are ", quoted(known));
  }
  Names chosen;
  for (const std::string& name : known) {
    if (wanted.empty() || includes(wanted, name)) {
      chosen.push_back(name);
    } else {
      reading.ignored.push_back(text(kind, " ", name));
    }
  }
  return chosen;
}

void select_target(Tables& tables, const ReadOptions& options, Reading& reading) {
  const Names known = tables.target_names();
  if (known.empty()) {
    if (!tables.rows.empty())
      refuse("there is nothing to fit: every V² and closure phase is flagged, is not finite, or has no positive error");
    refuse("there is nothing to fit: squared visibilities (OI_VIS2) or closure phases (OI_T3) are needed, and there ",
           tables.ignored.empty() ? "are none" : text("is only ", listed(tables.ignored)));
  }
  if (known.size() > 1 && options.targets.empty()) {
    refuse("the data are of ", length(known), " targets: ", quoted(known),
           ". Choose one with the option target, or give a list if they are one star");
  }
  reading.targets = choose(known, options.targets, "target", reading);
  std::erase_if(tables.rows, [&](const TableRow& row) { return !includes(reading.targets, row.target); });
}

/// GRAVITY's fringe tracker sees the same light as its science channel, or else another star.
void select_instruments(Tables& tables, const ReadOptions& options, Reading& reading) {
  const Names known = tables.instrument_names();
  Names wanted = options.instruments;
  const auto has = [](std::string_view part) {
    return [part](const std::string& name) { return upper_case(name).find(part) != std::string::npos; };
  };
  if (wanted.empty() && std::ranges::any_of(known, has("_SC")) && std::ranges::any_of(known, has("_FT"))) {
    std::ranges::remove_copy_if(known, std::back_inserter(wanted), has("_FT"));
    reading.warnings.push_back(
        {"fringe-tracker", text("Fringe-tracker data were left out in favour of ", listed(wanted),
                                "; use the option insname to choose otherwise.")});
  }
  reading.instruments = choose(known, wanted, "instrument", reading);
  std::vector<bool> is_chosen;
  for (const Instrument& instrument : tables.instruments)
    is_chosen.push_back(includes(reading.instruments, instrument.name));
  std::erase_if(tables.rows, [&](const TableRow& row) { return !is_chosen[row.instrument]; });
}

/// A row that another file has already given would count twice. If only its values differ it may be
/// another reduction of the same exposure, which is for the user to decide.
void drop_repeats(Tables& tables, Reading& reading) {
  if (tables.instruments.back().file == tables.instruments[0].file) return;
  // A row is known by its exposure, and then by its contents too, since some files give all rows one time.
  std::map<std::pair<std::string, std::vector<double>>, int> first_file;
  std::vector<bool> is_copy;
  int reduced_twice = 0;
  for (const TableRow& row : tables.rows) {
    const Instrument& instrument = tables.instruments[row.instrument];
    const auto [a, b, c] = row.stations;
    std::pair key(instrument.name.substr(0, instrument.name.find('(')),
                  std::vector{std::round(row.mjd * 86400), 1.0 * a, 1.0 * b, row.is_triangle ? c : 0.5});
    const auto is_in_other_file = [&] {
      return first_file.try_emplace(key, instrument.file).first->second != instrument.file;
    };
    const bool repeats = is_in_other_file();
    for (const double coordinate : row.uv) key.second.push_back(std::isfinite(coordinate) ? coordinate : 0);
    double checksum = length(row.channels);
    for (const auto& [value, error, flaw] : row.channels) checksum += flaw == Flaw::kNone ? std::atan(value) : 0;
    key.second.push_back(checksum);
    is_copy.push_back(is_in_other_file());
    reduced_twice += repeats && !is_copy.back() && row.mjd > 0 ? 1 : 0;
  }
  for (int i = 0; i < length(is_copy); ++i) {
    if (!is_copy[i]) continue;
    Tally& tally = tables.rows[i].is_triangle ? reading.phi : reading.vis;
    tally.total += length(tables.rows[i].channels);
    tally.duplicated += length(tables.rows[i].channels);
    tables.rows[i].channels.clear();
  }
  std::erase_if(tables.rows, [](const TableRow& row) { return row.channels.empty(); });
  if (reduced_twice > 0) {
    reading.warnings.push_back(
        {"repeated-exposures",
         text(reduced_twice,
              " rows have the time and stations of a row in another file, but other values. All are kept; "
              "if they are two reductions of the same exposures, leave one file out.")});
  }
}

bool is_wanted(double wavelength, const std::vector<double>& limits) {
  for (int i = 0; i + 1 < length(limits); i += 2) {
    if (wavelength >= limits[i] && wavelength <= limits[i + 1]) return true;
  }
  return limits.empty();
}

/// The channels of each bin. Neighbours in wavelength are binned, and never across a gap in the selection.
std::vector<Indices> bins_of(const Instrument& instrument, const ReadOptions& options) {
  Indices order;
  for (int c = 0; c < length(instrument.wavel); ++c) {
    if (instrument.wavel[c] > 0) order.push_back(c);
  }
  if (options.bin > 1) std::ranges::stable_sort(order, {}, [&](int c) { return instrument.wavel[c]; });
  std::vector<Indices> bins;
  bool open = false;
  for (const int c : order) {
    const bool wanted = is_wanted(instrument.wavel[c], options.wavelengths);
    if (wanted && (!open || length(bins.back()) == options.bin)) bins.emplace_back();
    if (wanted) bins.back().push_back(c);
    open = wanted;
  }
  return bins;
}

Instrument binned(const Instrument& instrument, const std::vector<Indices>& bins) {
  Instrument result{.name = instrument.name};
  for (const Indices& bin : bins) {
    double total = 0;
    for (const int c : bin) total += instrument.wavel[c];
    result.wavel.push_back(total / length(bin));
    // Channels' own widths may overlap, so those of a bin come from its extent.
    const double extent = instrument.wavel[bin.back()] - instrument.wavel[bin[0]];
    result.bandwidth.push_back(
        std::max(instrument.bandwidth[bin[0]], extent * length(bin) / std::max(1, length(bin) - 1)));
  }
  return result;
}

/// The weighted mean, circular for phases.
Measurement averaged(const TableRow& row, const Indices& bin) {
  if (bin.size() == 1) return row.channels[bin[0]];
  std::complex<double> total;
  double weights = 0;
  for (const int c : bin) {
    const auto [value, error, flaw] = row.channels[c];
    if (flaw != Flaw::kNone) continue;
    total += (row.is_triangle ? std::polar(1.0, value) : value) / (error * error);
    weights += 1 / (error * error);
  }
  const double mean = row.is_triangle ? std::arg(total) : total.real() / weights;
  return {.value = mean,
          .error = 1 / std::sqrt(weights),
          .flaw = is_usable(mean, 1 / std::sqrt(weights)) ? Flaw::kNone : Flaw::kFlagged};
}

void count_points(const TableRow& row, const Instrument& instrument, const ReadOptions& options, Tally& tally) {
  const std::array counters{&tally.outside_wavelengths, &tally.flagged, &tally.not_finite, &tally.bad_error,
                            &tally.bad_baseline};
  for (int c = 0; c < length(row.channels); ++c) {
    ++tally.total;
    const Flaw flaw = row.channels[c].flaw;
    if (flaw != Flaw::kNone || !is_wanted(instrument.wavel[c], options.wavelengths))
      ++*counters[static_cast<int>(flaw)];
  }
}

}  // namespace

Tables read_tables(const std::vector<std::span<const std::uint8_t>>& files) {
  if (files.empty()) refuse("no file was given");
  Tables tables;
  for (int file = 0; file < length(files); ++file) {
    try {
      tables.add_file(files[file], file);
    } catch (const InputError& error) {
      refuse(files.size() > 1 ? text("file ", file + 1, " of ", length(files), ": ") : "", error.what());
    }
  }
  return tables;
}

[[gnu::noinline]] Reading read_oifits(Tables tables, const ReadOptions& options) {
  Reading reading;
  for (const std::string& kind : tables.ignored) reading.ignored.push_back(text("table ", kind));
  select_target(tables, options, reading);
  select_instruments(tables, options, reading);
  drop_repeats(tables, reading);

  std::vector<std::vector<Indices>> bins;
  for (const Instrument& instrument : tables.instruments) bins.push_back(bins_of(instrument, options));
  double shortest = kInfinity;
  double longest = 0;
  for (TableRow& row : tables.rows) {
    const Instrument& instrument = tables.instruments[row.instrument];
    count_points(row, instrument, options, row.is_triangle ? reading.phi : reading.vis);
    shortest = std::min(shortest, std::ranges::min(instrument.wavel));
    longest = std::max(longest, std::ranges::max(instrument.wavel));
    std::vector<Measurement> channels;
    for (const Indices& bin : bins[row.instrument]) {
      channels.push_back(averaged(row, bin));
      if (row.is_triangle && options.flip_phases) channels.back().value *= -1;
    }
    row.channels = std::move(channels);
  }
  for (int i = 0; i < length(bins); ++i) tables.instruments[i] = binned(tables.instruments[i], bins[i]);
  reading.data = assemble(std::move(tables));
  if (reading.data.samples() == 0)
    refuse("no usable data lie in the wavelengths chosen; the channels run from ", rounded(shortest), " to ",
           rounded(longest), " metres");
  int at_origin = 0;
  for (int i = 0; i < reading.data.samples(); ++i)
    at_origin += reading.data.u[i] == 0 && reading.data.v[i] == 0 ? 1 : 0;
  if (at_origin > 0) {
    reading.warnings.push_back(
        {"zero-baseline", text(at_origin,
                               " samples have a baseline of no length, where every model has a visibility of 1. They "
                               "are kept; if their coordinates are missing, flag them.")});
  }
  return reading;
}

}  // namespace cobnut::interferometry
