#include "interferometry/oifits/frames.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace cobnut::interferometry {
namespace {

constexpr double kSameCoordinates = 1e-3;
constexpr int kMostFramesSearched = 256;
constexpr int kMostBaselines = 7000;  // Every leg of every triangle of 25 apertures.

struct Baseline {
  int from, to;
  double u, v;
  const TableRow* vis = nullptr;
  Indices samples;  ///< For each channel; −1 until it is needed.

  [[nodiscard]] bool joins_same_stations(const Baseline& other) const {
    return std::minmax(from, to) == std::minmax(other.from, other.to);
  }
  /// In metres, whichever way either runs.
  [[nodiscard]] double distance(const Baseline& other) const {
    return std::min(std::hypot(u - other.u, v - other.v), std::hypot(u + other.u, v + other.v));
  }
};

struct Frame {
  const TableRow* first;
  std::vector<Baseline> baselines;
  std::vector<std::pair<const TableRow*, std::array<int, 3>>> triangles;
  std::set<std::array<int, 3>> station_triples;
  double mjd_offsets = 0;
  int rows = 0;

  void count(const TableRow& row) {
    if (length(baselines) > kMostBaselines)
      refuse("one exposure has more than the limit of ", kMostBaselines, " baselines");
    mjd_offsets += row.mjd - first->mjd;
    ++rows;
  }
};

/// Some files give every row of a night one MJD, and only TIME tells them apart.
double seconds_between(const TableRow& a, const TableRow& b) {
  return a.mjd == b.mjd ? std::abs(a.time - b.time) : std::abs(a.mjd - b.mjd) * 86400;
}

bool is_within_exposure(const Frame& frame, const TableRow& row) {
  return seconds_between(*frame.first, row) <=
         std::clamp(2 * std::max(frame.first->duration, row.duration), 9.0, 900.0);
}

std::array<Baseline, 3> legs_of(const TableRow& row) {
  const auto [a, b, c] = row.stations;
  const auto [u1, v1, u2, v2] = row.uv;
  return {{{.from = a, .to = b, .u = u1, .v = v1},
           {.from = b, .to = c, .u = u2, .v = v2},
           {.from = a, .to = c, .u = u1 + u2, .v = v1 + v2}}};
}

std::array<int, 3> sorted_stations(const TableRow& row) {
  std::array<int, 3> stations = row.stations;
  std::ranges::sort(stations);
  return stations;
}

/// How far the triangle's legs are from the frame's baselines between the same stations.
double disagreement(const Frame& frame, const TableRow& row) {
  double worst = 0;
  for (const Baseline& leg : legs_of(row)) {
    for (const Baseline& known : frame.baselines)
      worst = std::max(worst, known.joins_same_stations(leg) ? known.distance(leg) : 0);
  }
  return worst;
}

/// Only the latest frame is open, unless several have the same time stamp; then the geometry decides.
Frame& frame_for_triangle(std::vector<Frame>& frames, const TableRow& row) {
  Frame* best = nullptr;
  for (int back = 1; back <= std::min(length(frames), kMostFramesSearched); ++back) {
    Frame& frame = frames.end()[-back];
    if (seconds_between(*frame.first, *frames.back().first) > 0 || !is_within_exposure(frame, row)) break;
    if (frame.station_triples.contains(sorted_stations(row))) continue;
    if (best == nullptr || disagreement(frame, row) <= disagreement(*best, row)) best = &frame;
  }
  return best != nullptr ? *best : frames.emplace_back(Frame{.first = &row});
}

void add_triangle(Frame& frame, const TableRow& row) {
  std::array<int, 3> indices{};
  auto* index = indices.data();
  for (const Baseline& leg : legs_of(row)) {
    const auto known = std::ranges::find_if(frame.baselines, [&](const Baseline& other) {
      return other.from == leg.from && other.to == leg.to &&
             std::hypot(other.u - leg.u, other.v - leg.v) < kSameCoordinates;
    });
    *index++ = static_cast<int>(known - frame.baselines.begin());
    if (known == frame.baselines.end()) frame.baselines.push_back(leg);
  }
  frame.triangles.emplace_back(&row, indices);
  frame.station_triples.insert(sorted_stations(row));
  frame.count(row);
}

/// A V² goes to a leg with its coordinates, or else to the nearest frame in time that lacks its
/// baseline. The first `with_triangles` frames are in order of time.
void add_visibility(std::vector<Frame>& frames, int with_triangles, const TableRow& row) {
  const Baseline own{.from = row.stations[0], .to = row.stations[1], .u = row.uv[0], .v = row.uv[1], .vis = &row};
  const auto after =
      std::ranges::upper_bound(frames.begin(), frames.begin() + with_triangles, std::pair(row.mjd, row.time), {},
                               [](const Frame& frame) { return std::pair(frame.first->mjd, frame.first->time); }) -
      frames.begin();
  std::vector<Frame*> near;
  const auto consider = [&](std::ptrdiff_t index) {
    const bool is_near = is_within_exposure(frames[index], row) && length(near) < kMostFramesSearched;
    if (is_near) near.push_back(&frames[index]);
    return is_near;
  };
  for (auto index = after - 1; index >= 0 && consider(index);) --index;
  for (auto index = after; index < with_triangles && consider(index);) ++index;
  if (length(frames) > with_triangles) consider(length(frames) - 1);

  Frame* best = nullptr;
  for (Frame* frame : near) {
    if (std::ranges::any_of(frame->baselines,
                            [&](const Baseline& b) { return b.vis != nullptr && b.joins_same_stations(own); }))
      continue;
    for (Baseline& leg : frame->baselines) {
      if (!leg.joins_same_stations(own) || leg.distance(own) >= kSameCoordinates) continue;
      leg.vis = &row;
      return;
    }
    if (best == nullptr || seconds_between(*frame->first, row) < seconds_between(*best->first, row)) best = frame;
  }
  if (best == nullptr) best = &frames.emplace_back(Frame{.first = &row});
  best->baselines.push_back(own);
  best->count(row);
}

[[gnu::noinline]] std::vector<Frame> frames_of(std::span<const TableRow> rows) {
  std::vector<Frame> frames;
  for (const TableRow& row : rows) {
    if (row.is_triangle) add_triangle(frame_for_triangle(frames, row), row);
  }
  const int with_triangles = length(frames);
  for (const TableRow& row : rows) {
    if (!row.is_triangle) add_visibility(frames, with_triangles, row);
  }
  return frames;
}

/// Writes samples as they are first needed.
struct SampleWriter {
  const std::vector<Instrument>& instruments;
  Observations data;

  int sample(const Frame& frame, int frame_number, Baseline& baseline, int channel) {
    const Instrument& instrument = instruments[frame.first->instrument];
    baseline.samples.resize(instrument.wavel.size(), -1);
    if (baseline.samples[channel] >= 0) return baseline.samples[channel];
    if (data.samples() == kMostSamples)
      refuse("the data are past the limit of ", kMostSamples, " samples; select wavelengths or bin them");
    data.u.push_back(baseline.u);
    data.v.push_back(baseline.v);
    data.wavel.push_back(instrument.wavel[channel]);
    data.bandwidth.push_back(instrument.bandwidth[channel]);
    data.mjd.push_back(frame.first->mjd + frame.mjd_offsets / frame.rows);
    data.frame.push_back(frame_number);
    data.channel.push_back(channel);
    data.stations.insert(data.stations.end(), {baseline.from, baseline.to});
    return baseline.samples[channel] = data.samples() - 1;
  }

  void write_visibilities(Frame& frame, int number) {
    for (Baseline& baseline : frame.baselines) {
      for (int c = 0; baseline.vis != nullptr && c < length(baseline.vis->channels); ++c) {
        const Measurement& measured = baseline.vis->channels[c];
        if (measured.flaw != Flaw::kNone) continue;
        sample(frame, number, baseline, c);
        data.vis.push_back(measured.value);
        data.d_vis.push_back(measured.error);
      }
    }
  }

  void write_phases(Frame& frame, int number) {
    for (const auto& [row, legs] : frame.triangles) {
      for (int c = 0; c < length(row->channels); ++c) {
        if (row->channels[c].flaw != Flaw::kNone) continue;
        for (const int leg : legs) data.triangles.push_back(sample(frame, number, frame.baselines[leg], c));
        data.phi.push_back(std::remainder(row->channels[c].value, 2 * kPi));
        data.d_phi.push_back(row->channels[c].error);
      }
    }
  }
};

}  // namespace

[[gnu::noinline]] Observations assemble(Tables tables) {
  std::vector<TableRow>& rows = tables.rows;
  const auto first_usable = [](const TableRow& row) {
    return std::ranges::find(row.channels, Flaw::kNone, &Measurement::flaw);
  };
  std::erase_if(rows, [&](const TableRow& row) { return first_usable(row) == row.channels.end(); });
  for (TableRow& row : rows) {
    // Without stations nothing says what a triangle shares; equal labels make each a frame of its own.
    const auto [a, b, c] = row.stations;
    if (a == b || (row.is_triangle && (b == c || a == c))) row.stations = {0, 1, 2};
  }
  std::ranges::sort(rows, {}, [&](const TableRow& row) {
    return std::tie(row.instrument, row.mjd, row.time, row.stations, row.uv, first_usable(row)->value);
  });

  std::vector<Frame> frames;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end =
        std::find_if(first, rows.end(), [&](const TableRow& row) { return row.instrument != first->instrument; });
    std::ranges::move(frames_of({first, end}), std::back_inserter(frames));
    first = end;
  }
  SampleWriter writer{.instruments = tables.instruments};
  for (int i = 0; i < length(frames); ++i) writer.write_visibilities(frames[i], i);
  for (int i = 0; i < length(frames); ++i) writer.write_phases(frames[i], i);
  if (std::ranges::count(writer.data.bandwidth, 0.0) == writer.data.samples()) writer.data.bandwidth.clear();
  return std::move(writer.data);
}

}  // namespace cobnut::interferometry
