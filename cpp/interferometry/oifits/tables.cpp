#include "interferometry/oifits/tables.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "interferometry/data/observations.hpp"
#include "interferometry/oifits/fits.hpp"

namespace cobnut::interferometry {
namespace {

constexpr int kMostRows = 4'000'000;

int identifier(double value) { return std::abs(value) < 1e9 ? static_cast<int>(value) : 0; }

std::map<int, std::string> read_targets(const std::vector<FitsTable>& tables) {
  std::map<int, std::string> names;
  for (const FitsTable& table : tables) {
    if (table.name() != "OI_TARGET" || table.rows() == 0) continue;
    const FitsColumn id = table.numbers("TARGET_ID");
    const std::optional<FitsColumn> name = table.find("TARGET");
    for (int row = 0; name && row < table.rows(); ++row) {
      const auto [entry, is_new] = names.try_emplace(identifier(id.number(row)), name->string(row));
      if (!is_new && comparable_name(entry->second) != comparable_name(name->string(row))) {
        refuse("TARGET_ID ", entry->first, " names both '", entry->second, "' and '", name->string(row), "'");
      }
    }
  }
  return names;
}

/// The standard says metres, but a unit that says otherwise is believed.
std::vector<double> in_metres(const FitsColumn& column, int rows) {
  double unit = 1;
  if (column.unit == "UM" || column.unit.starts_with("MICRO")) unit = 1e-6;
  if (column.unit == "NM") unit = 1e-9;
  std::vector<double> values;
  for (int row = 0; row < rows; ++row) values.push_back(unit * column.number(row));
  return values;
}

Instrument read_instrument(const std::vector<const FitsTable*>& candidates, const std::string& name) {
  if (candidates.empty()) refuse("there is no OI_WAVELENGTH table for INSNAME '", name, "'");
  Instrument instrument{.name = name};
  for (const FitsTable* table : candidates) {
    if (table->rows() == 0) refuse("the OI_WAVELENGTH table of '", name, "' is empty");
    std::vector<double> wavel = in_metres(table->numbers("EFF_WAVE"), table->rows());
    if (!instrument.wavel.empty() && wavel != instrument.wavel)
      refuse("two different OI_WAVELENGTH tables have the INSNAME '", name, "'");
    instrument.bandwidth =
        table->find("EFF_BAND") ? in_metres(table->numbers("EFF_BAND"), table->rows()) : std::vector(wavel.size(), 0.0);
    instrument.wavel = std::move(wavel);
  }
  for (int i = 0; i < length(instrument.wavel); ++i) {
    if (instrument.wavel[i] >= 0.1)
      refuse("EFF_WAVE of '", name, "' is ", instrument.wavel[i], ", but OIFITS wavelengths are in metres");
    // Descending tables often have negative widths; one that is not a width at all means unknown.
    double& width = instrument.bandwidth[i];
    width = std::abs(width) < instrument.wavel[i] ? std::abs(width) : 0;
  }
  return instrument;
}

Flaw flaw_of(bool flagged, double value, double error, bool has_coordinates) {
  if (flagged) return Flaw::kFlagged;
  if (!std::isfinite(value)) return Flaw::kBadValue;
  if (!is_usable(value, error)) return Flaw::kBadError;
  return has_coordinates ? Flaw::kNone : Flaw::kBadBaseline;
}

[[gnu::noinline]] void read_rows(const FitsTable& table, const std::map<int, std::string>& targets,
                                 int instrument_index, Tables& out) {
  const Instrument& instrument = out.instruments[instrument_index];
  const bool is_triangle = table.name() == "OI_T3";
  const int channels = length(instrument.wavel);
  const FitsColumn values = table.numbers(is_triangle ? "T3PHI" : "VIS2DATA");
  if (values.repeat != channels)
    refuse(table.name(), " has ", values.repeat, " channels, but the OI_WAVELENGTH table of '", instrument.name,
           "' has ", channels);
  out.points += 1.0 * channels * table.rows();
  if (out.points > kMostSamples || 1.0 * length(out.rows) + table.rows() > kMostRows)
    refuse("the data are past the limit of ", kMostSamples, " points in ", kMostRows,
           " rows; read fewer files at once");
  const FitsColumn errors = table.numbers(is_triangle ? "T3PHIERR" : "VIS2ERR", channels);
  const auto optional = [&](const char* name, int repeat) {
    return table.find(name) ? std::optional(table.numbers(name, repeat)) : std::nullopt;
  };
  const auto finite = [](const std::optional<FitsColumn>& column, int row, int index = 0) {
    const double value = column ? column->number(row, index) : 0;
    return std::isfinite(value) ? value : 0;
  };
  const int vertices = is_triangle ? 3 : 2;
  const auto flags = optional("FLAG", channels);
  const auto stations = optional("STA_INDEX", vertices);
  const auto target = optional("TARGET_ID", 1);
  const std::array times{optional("MJD", 1), optional("TIME", 1), optional("INT_TIME", 1)};
  std::vector<FitsColumn> coordinates;
  for (const char* name :
       is_triangle ? std::vector{"U1COORD", "V1COORD", "U2COORD", "V2COORD"} : std::vector{"UCOORD", "VCOORD"})
    coordinates.push_back(table.numbers(name));
  const auto unit_of = [&](const FitsColumn& column) {
    return is_triangle && !(column.unit.empty() ? values : column).unit.starts_with("RAD") ? kDegree : 1;
  };
  const double value_unit = unit_of(values);
  const double error_unit = unit_of(errors);

  for (int r = 0, end = table.rows(); r < end; ++r) {
    const int id = identifier(finite(target, r));
    const auto named = targets.size() == 1 ? targets.begin() : targets.find(id);
    TableRow& row = out.rows.emplace_back(
        TableRow{.is_triangle = is_triangle,
                 .instrument = instrument_index,
                 .target = named == targets.end() || named->second.empty() ? text("target ", id) : named->second,
                 .mjd = finite(times[0], r),
                 .time = finite(times[1], r),
                 .duration = finite(times[2], r)});
    for (int i = 0; i < vertices; ++i) row.stations[i] = identifier(finite(stations, r, i));
    double extent = 0;
    for (int i = 0; i < length(coordinates); ++i) extent += std::abs(row.uv[i] = coordinates[i].number(r));
    for (int c = 0; c < channels; ++c) {
      const double value = values.number(r, c) * value_unit;
      const double error = errors.number(r, c) * error_unit;
      const bool has_coordinates = extent < 1e9 && instrument.wavel[c] > 0;
      row.channels.push_back(
          {.value = value, .error = error, .flaw = flaw_of(finite(flags, r, c) != 0, value, error, has_coordinates)});
    }
  }
}

template <class Name>
std::vector<std::string> distinct_names(const std::vector<TableRow>& rows, Name name_of,
                                        std::string (*key_of)(const std::string&)) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const TableRow& row : rows) {
    const bool usable = std::ranges::find(row.channels, Flaw::kNone, &Measurement::flaw) != row.channels.end();
    if (usable && seen.insert(key_of(name_of(row))).second) names.push_back(name_of(row));
  }
  return names;
}

}  // namespace

std::string comparable_name(const std::string& name) {
  std::string result = upper_case(name);
  std::erase_if(result, [](char c) { return c == ' ' || c == '_'; });
  return result;
}

void Tables::add_file(std::span<const std::uint8_t> bytes, int file) {
  const std::vector<FitsTable> tables = read_fits(bytes);
  if (std::ranges::none_of(tables, [](const FitsTable& table) { return table.name().starts_with("OI_"); })) {
    refuse("this is a FITS file but not OIFITS: it has no OI_VIS2, OI_T3 or other OI_ table");
  }
  const std::map<int, std::string> targets = read_targets(tables);
  std::map<std::string, std::vector<const FitsTable*>> wavelengths;
  for (const FitsTable& table : tables) {
    if (table.name() == "OI_WAVELENGTH") wavelengths[table.header().string("INSNAME")].push_back(&table);
  }
  std::map<std::pair<std::string, std::string>, int> known;
  for (const FitsTable& table : tables) {
    const std::string kind = table.name();
    if (kind != "OI_VIS2" && kind != "OI_T3") {
      const bool is_used = kind == "OI_TARGET" || kind == "OI_WAVELENGTH" || kind == "OI_ARRAY" || kind.empty();
      if (!is_used && length(ignored) < 100 && std::ranges::find(ignored, kind) == ignored.end())
        ignored.push_back(kind);
      continue;
    }
    if (table.rows() == 0) continue;
    std::string name = table.header().string("INSNAME");
    // Merging tools respell names, or drop them. That is harmless where there is only one set-up.
    if (wavelengths.size() == 1 &&
        (name.empty() || comparable_name(name) == comparable_name(wavelengths.begin()->first)))
      name = wavelengths.begin()->first;
    const std::string array = table.header().string("ARRNAME");
    const auto [entry, is_new] = known.try_emplace({name, array}, length(instruments));
    if (is_new) {
      instruments.push_back(read_instrument(wavelengths[name], name));
      instruments.back().array = array;
      instruments.back().file = file;
    }
    read_rows(table, targets, entry->second, *this);
  }
}

std::vector<std::string> Tables::target_names() const {
  return distinct_names(rows, [](const TableRow& row) { return row.target; }, comparable_name);
}

std::vector<std::string> Tables::instrument_names() const {
  return distinct_names(
      rows, [&](const TableRow& row) { return instruments[row.instrument].name; },
      [](const std::string& name) { return name; });
}

}  // namespace cobnut::interferometry
