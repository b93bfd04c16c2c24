// The search for a companion, and contrast limits.
#include <cmath>

#include "bindings/conversions.hpp"
#include "interferometry/data/channels.hpp"
#include "interferometry/search/limits.hpp"

namespace cobnut::interferometry {
namespace {

SearchOptions search_options(const Value& arguments) {
  const auto pair = [&](const char* name) {
    const Value::Numbers numbers = arguments[name].numbers();
    return std::array{numbers.at(0), numbers.at(1)};
  };
  return {.max_sep = arguments["maxSep"].number_or(kNaN),
          .low = pair("low"),
          .high = pair("high"),
          .smearing = arguments["smearing"].flag(true),
          .systematics = arguments["systematics"].flag(true),
          .diameters = pair("diameters"),
          .scales = pair("scales")};
}

Value grid_value(const Field& field, std::vector<double> values) {
  return Value::Object{{"npix", field.side()}, {"pixelScale", field.pixel_scale()}, {"values", std::move(values)}};
}

std::vector<double> each_pixel(const std::vector<Response>& responses, double (Response::*quantity)() const) {
  std::vector<double> values;
  for (const Response& response : responses) values.push_back((response.*quantity)());
  return values;
}

Value peak_value(const BinarySearch& search, const Solution& peak) {
  const auto diameter = [&](BinaryParameter star) {
    return (peak.free & only(star)) != 0 ? Value(std::sqrt(peak.binary[star])) : Value();
  };
  return Value::Object{
      {"dra", peak.binary[kDra]},
      {"ddec", peak.binary[kDdec]},
      {"flux", peak.binary[kFlux]},
      {"deltaChi2", search.findings().star.deviance - peak.deviance},
      {"covariance", bindings::to_value(search.covariance(peak))},
      {"diameters", Value::List{diameter(kPrimary), diameter(kSecondary)}},
      {"scales", Value::Numbers{std::sqrt(peak.variances[0]), std::sqrt(peak.variances[kFirstPhaseBlock])}}};
}

class SearchTask : public bindings::Task {
 public:
  explicit SearchTask(const Value& arguments)
      : data_(Observations::from(arguments["data"])),
        options_(search_options(arguments)),
        search_(data_, options_),
        streams_(arguments["streams"].flag()),
        bins_(arguments["bins"].flag()) {
    if (arguments["smearing"].flag() && data_.bandwidth.empty())
      refuse("smearing needs data with channel widths (bandwidth)");
  }

  bool step() override { return search_.step(); }

  Value report() override {
    const Scan* scan = streams_ ? search_.first_scan() : nullptr;
    return Value::Object{
        {"progress", search_.progress()},
        {"map", scan != nullptr ? grid_value(field(), each_pixel(scan->responses(), &Response::best_gain)) : Value()}};
  }

  Value result() override {
    const Findings& found = search_.findings();
    const auto described = [&](const Solution& peak) { return peak_value(search_, peak); };
    const auto binned = bins_ ? bin_channels(data_, search_.harmless_width()) : std::nullopt;
    return Value::Object{{"detected", found.is_detection()},
                         {"significance", found.significance.sigma},
                         {"pValue", found.significance.p_value},
                         {"logBayesFactor", found.log_bayes_factor},
                         {"maxSep", field().radius},
                         {"fringe", field().fringe},
                         {"leastFlux", found.least_flux},
                         {"map", grid_value(field(), each_pixel(found.map, &Response::best_gain))},
                         {"fluxes", each_pixel(found.map, &Response::best_flux)},
                         {"peaks", list_value(found.peaks, described)},
                         {"starts", list_value(found.starts, described)},
                         {"binned", binned ? binned->to_value() : Value()}};
  }

 protected:
  const Field& field() { return search_.fitter().field(); }

  Observations data_;
  SearchOptions options_;
  BinarySearch search_;
  bool streams_, bins_;
};

class LimitsTask final : public SearchTask {
 public:
  explicit LimitsTask(const Value& arguments)
      : SearchTask(arguments),
        method_(static_cast<LimitMethod>(arguments["method"].integer())),
        sigma_(arguments["sigma"].number()) {}

  bool step() override {
    if (limits_) return limits_->step();
    if (!search_.step()) limits_.emplace(search_, method_, sigma_, options_.systematics);
    return true;
  }

  Value report() override {
    return Value::Object{{"progress", limits_ ? (1 + limits_->progress()) / 2 : search_.progress() / 2}};
  }

  Value result() override {
    const LimitCurve curve = limits_->curve();
    return Value::Object{
        {"search", SearchTask::result()},
        {"map", grid_value(field(), limits_->map())},
        {"curve",
         Value::Object{{"sep", curve.separation}, {"flux", curve.median}, {"q16", curve.q16}, {"q84", curve.q84}}}};
  }

 private:
  LimitMethod method_;
  double sigma_;
  std::optional<ContrastLimits> limits_;
};

const bindings::Commands kCommands{{"searchBinary", bindings::start<SearchTask>},
                                   {"contrastLimits", bindings::start<LimitsTask>}};

}  // namespace
}  // namespace cobnut::interferometry
