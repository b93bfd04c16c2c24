#include "interferometry/oifits/writer.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "interferometry/data/disjoint_sets.hpp"
#include "interferometry/oifits/fits_writer.hpp"

namespace cobnut::interferometry {
namespace {

using Column = FitsWriter::Column;
/// A wavelength, a width, and a number for channels that are otherwise alike.
using Channel = std::tuple<double, double, int>;

/// A file ties closure phases together through stations and times, so data that lack them get
/// labels that say the same as their triangles do.
void infer_stations(Observations& data) {
  DisjointSets ends(2 * data.samples());
  DisjointSets linked(data.samples());
  for (auto leg = data.triangles.begin(); leg != data.triangles.end(); leg += 3) {
    ends.unite(2 * leg[0] + 1, 2 * leg[1]);
    ends.unite(2 * leg[0], 2 * leg[2]);
    ends.unite(2 * leg[1] + 1, 2 * leg[2] + 1);
    linked.unite(leg[0], leg[1]);
    linked.unite(leg[0], leg[2]);
  }
  data.frame.resize(data.samples());
  data.stations.clear();
  Indices used(data.samples(), 0);
  Indices label(2 * data.samples(), 0);
  for (int end = 0; end < length(label); ++end) {
    data.frame[end / 2] = linked.find(end / 2);
    int& own = label[ends.find(end)];
    if (own == 0) own = ++used[data.frame[end / 2]];
    data.stations.push_back(own);
  }
}

class TableWriter {
 public:
  explicit TableWriter(const Observations& data) : data_(data) {
    std::map<int, std::set<Channel>> of_frame;
    for (int i = 0; i < data.samples(); ++i) of_frame[data.frame[i]].insert(channel(i));
    for (const auto& [frame, channels] : of_frame) {
      const auto entry = instruments_.try_emplace({channels.begin(), channels.end()}).first;
      frames_[frame] = {.order = length(frames_), .instrument = &*entry};
    }
    for (int i = 0; i < length(data.vis); ++i) add({i}, data.vis[i], data.d_vis[i]);
    for (int i = 0; i < length(data.phi); ++i)
      add({&data.triangles[3 * i], &data.triangles[3 * i] + 3}, data.phi[i] / kDegree, data.d_phi[i] / kDegree);
  }

  void write(FitsWriter& file) const {
    int number = 0;
    for (const auto& [channels, rows] : instruments_) {
      const FitsWriter::Cards cards{
          {"OI_REVN", 1.0}, {"INSNAME", text("COBNUT_", ++number)}, {"DATE-OBS", std::string("2000-01-01")}};
      // The standard's single precision would move a distant companion's fringes measurably.
      std::vector<Column> columns{{"EFF_WAVE", 'D', "m"}, {"EFF_BAND", 'D', "m"}};
      for (const Channel& channel : channels) {
        columns[0].numbers.push_back(std::get<0>(channel));
        columns[1].numbers.push_back(std::get<1>(channel));
      }
      file.add_table("OI_WAVELENGTH", length(channels), columns, {cards[0], cards[1]});
      if (!rows[0].empty())
        file.add_table("OI_VIS2", length(rows[0]), columns_of(rows[0], length(channels), false), cards);
      if (!rows[1].empty())
        file.add_table("OI_T3", length(rows[1]), columns_of(rows[1], length(channels), true), cards);
    }
  }

 private:
  struct Row {
    std::vector<double> values, errors, flags;
  };
  /// Keyed by TIME, MJD, the stations and the coordinates.
  using Rows = std::map<std::vector<double>, Row>;
  using Instruments = std::map<std::vector<Channel>, std::array<Rows, 2>>;
  struct Frame {
    int order;
    Instruments::value_type* instrument;
  };

  [[nodiscard]] Channel channel(int sample) const {
    return {data_.wavel[sample], data_.bandwidth.empty() ? 0 : data_.bandwidth[sample],
            data_.channel.empty() ? 0 : data_.channel[sample]};
  }

  void add(const Indices& legs, double value, double error) {
    constexpr double kApart = 1000;  // Seconds; enough to tell frames with one MJD apart.
    const int first = legs[0];
    const Frame& frame = frames_.at(data_.frame[first]);
    auto& [channels, rows] = *frame.instrument;
    std::vector<double> key{kApart * frame.order, data_.mjd.empty() ? 0 : data_.mjd[first],
                            1.0 * data_.stations[2 * first], 1.0 * data_.stations[2 * first + 1]};
    if (legs.size() > 1) key.push_back(data_.stations[2 * legs[1] + 1]);
    for (int leg = 0; leg < std::min(2, length(legs)); ++leg)
      key.insert(key.end(), {data_.u[legs[leg]], data_.v[legs[leg]]});
    const auto index = std::ranges::lower_bound(channels, channel(first)) - channels.begin();
    // A point that is measured twice in one frame needs a row of its own.
    for (key.push_back(0);; ++key.back()) {
      const std::vector blank(channels.size(), kNaN);
      Row& row = rows[legs.size() > 1 ? 1 : 0]
                     .try_emplace(key, Row{blank, blank, std::vector(channels.size(), 1.0)})
                     .first->second;
      if (std::exchange(row.flags[index], 0) == 0) continue;
      row.values[index] = value;
      row.errors[index] = error;
      return;
    }
  }

  static std::vector<Column> columns_of(const Rows& rows, int channels, bool triangles) {
    const int vertices = triangles ? 3 : 2;
    const auto from_key = [&](const char* name, char type, const char* unit, int first, int repeat = 1) {
      Column column{name, type, unit, repeat};
      for (const auto& entry : rows)
        column.numbers.insert(column.numbers.end(), &entry.first[first], &entry.first[first + repeat]);
      return column;
    };
    const auto from_row = [&](const char* name, char type, const char* unit, std::vector<double> Row::* member) {
      Column column{name, type, unit, channels};
      for (const auto& entry : rows) std::ranges::copy(entry.second.*member, std::back_inserter(column.numbers));
      return column;
    };
    std::vector<Column> columns{{"TARGET_ID", 'I', "", 1, std::vector(rows.size(), 1.0)},
                                from_key("TIME", 'D', "s", 0),
                                from_key("MJD", 'D', "day", 1),
                                {"INT_TIME", 'D', "s"}};
    if (triangles) {
      for (const char* name : {"T3AMP", "T3AMPERR"})
        columns.push_back({name, 'D', "", channels, std::vector(rows.size() * channels, kNaN)});
    }
    columns.push_back(from_row(triangles ? "T3PHI" : "VIS2DATA", 'D', triangles ? "deg" : "", &Row::values));
    columns.push_back(from_row(triangles ? "T3PHIERR" : "VIS2ERR", 'D', triangles ? "deg" : "", &Row::errors));
    int at = 2 + vertices;
    for (const char* name :
         triangles ? std::vector{"U1COORD", "V1COORD", "U2COORD", "V2COORD"} : std::vector{"UCOORD", "VCOORD"})
      columns.push_back(from_key(name, 'D', "m", at++));
    columns.push_back(from_key("STA_INDEX", 'I', "", 2, vertices));
    columns.push_back(from_row("FLAG", 'L', "", &Row::flags));
    return columns;
  }

  const Observations& data_;
  Instruments instruments_;
  std::map<int, Frame> frames_;
};

std::vector<Column> target_columns(const std::string& name) {
  const auto words = [](const char* column, const std::string& value) {
    return Column{column, 'A', "", std::max(16, length(value)), {}, {value}};
  };
  return {{"TARGET_ID", 'I', "", 1, {1}},
          words("TARGET", name),
          {"RAEP0", 'D', "deg"},
          {"DECEP0", 'D', "deg"},
          {"EQUINOX", 'E', "yr", 1, {2000}},
          {"RA_ERR", 'D', "deg"},
          {"DEC_ERR", 'D', "deg"},
          {"SYSVEL", 'D', "m/s"},
          words("VELTYP", "UNKNOWN"),
          words("VELDEF", "OPTICAL"),
          {"PMRA", 'D', "deg/yr"},
          {"PMDEC", 'D', "deg/yr"},
          {"PMRA_ERR", 'D', "deg/yr"},
          {"PMDEC_ERR", 'D', "deg/yr"},
          {"PARALLAX", 'E', "deg"},
          {"PARA_ERR", 'E', "deg"},
          words("SPECTYP", "UNKNOWN")};
}

}  // namespace

std::vector<std::uint8_t> write_oifits(Observations data, const std::string& target) {
  if (data.has_modes()) refuse("OIFITS has no table for linear modes");
  if (data.stations.empty() || data.frame.empty()) infer_stations(data);
  if (std::ranges::any_of(data.stations, [](int station) { return std::abs(station) > 32767; }))
    refuse("OIFITS station numbers cannot exceed 32767");
  FitsWriter file;
  file.add_image(0, {}, {{"ORIGIN", std::string("cobnut")}});
  file.add_table("OI_TARGET", 1, target_columns(target), {{"OI_REVN", 1.0}});
  TableWriter(data).write(file);
  return file.take();
}

}  // namespace cobnut::interferometry
