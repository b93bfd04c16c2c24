// Interferometric data: files, arrays and simulated coverage.
#include "bindings/conversions.hpp"
#include "interferometry/data/closure.hpp"
#include "interferometry/data/coverage.hpp"
#include "interferometry/oifits/reader.hpp"
#include "interferometry/oifits/writer.hpp"

namespace cobnut::interferometry {
namespace {

using bindings::strings_from;

Value described(const Observations& data) {
  return Value::Object{{"arrays", data.to_value()}, {"nIndependent", independent_data(data)}};
}

Tables tables_from(const Value& files) {
  std::vector<std::span<const std::uint8_t>> contents;
  for (const Value& file : files.list()) contents.emplace_back(file.bytes());
  return read_tables(contents);
}

Value tally_value(const Tally& tally) {
  return Value::Object{{"total", tally.total},
                       {"flagged", tally.flagged},
                       {"notFinite", tally.not_finite},
                       {"badError", tally.bad_error},
                       {"badBaseline", tally.bad_baseline},
                       {"outsideWavelengths", tally.outside_wavelengths},
                       {"duplicated", tally.duplicated}};
}

Value read(const Value& arguments) {
  const Reading reading =
      read_oifits(tables_from(arguments["files"]), {.targets = strings_from(arguments["targets"]),
                                                    .instruments = strings_from(arguments["instruments"]),
                                                    .wavelengths = arguments["wavelengths"].numbers(),
                                                    .bin = arguments["bin"].integer(),
                                                    .flip_phases = arguments["flipPhases"].flag()});
  const Value::Object report{
      {"targets", list_value(reading.targets)}, {"instruments", list_value(reading.instruments)},
      {"vis", tally_value(reading.vis)},        {"phi", tally_value(reading.phi)},
      {"ignored", list_value(reading.ignored)}, {"warnings", bindings::to_value(reading.warnings)}};
  return Value::Object{{"data", described(reading.data)}, {"report", report}};
}

Value inspect(const Value& files) {
  const Tables tables = tables_from(files);
  return Value::Object{{"targets", list_value(tables.target_names())},
                       {"instruments", list_value(tables.instrument_names())}};
}

Value nrm(const Value& a) {
  return described(
      nrm_coverage(a["wavelength"].number(), a["rotation"].number(), a["sigmaV2"].number(), a["sigmaPhase"].number()));
}

Value ami(const Value& a) {
  return described(ami_coverage(a["wavelength"].number(), a["pitch"].number(), a["rotation"].number(),
                                a["sigma"].number(), a["keep"].number()));
}

Value array(const Value& a) {
  return described(array_coverage({.stations = a["stations"].numbers(),
                                   .latitude = a["latitude"].number(),
                                   .declination = a["declination"].number(),
                                   .hour_angles = a["hourAngles"].numbers(),
                                   .wavelengths = a["wavelengths"].numbers(),
                                   .nights = a["nights"].numbers(),
                                   .sigma_v2 = a["sigmaV2"].number(),
                                   .sigma_phase = a["sigmaPhase"].number()}));
}

const bindings::Commands kCommands{
    {"readOIFITS", read},
    {"inspectOIFITS", inspect},
    {"writeOIFITS",
     [](const Value& a) { return Value(write_oifits(Observations::from(a["data"]), a["target"].string())); }},
    {"observations", [](const Value& arrays) { return described(Observations::from(arrays)); }},
    {"splitByEpoch",
     [](const Value& a) {
       return list_value(split_by_epoch(Observations::from(a["data"]), a["gap"].number()), described);
     }},
    {"nrmCoverage", nrm},
    {"amiCoverage", ami},
    {"arrayCoverage", array},
};

}  // namespace
}  // namespace cobnut::interferometry
