// Any bytes are either refused, or read as data that pass the checks made of a user's arrays.
#include <cstdlib>

#include "interferometry/oifits/reader.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace cobnut::interferometry;
  Observations data;
  try {
    // The length also chooses the options: binning, and the same file twice.
    Tables tables = read_tables({1 + size % 2, {bytes, size}});
    const ReadOptions options{.targets = tables.target_names(), .bin = 1 + static_cast<int>(size % 3)};
    data = read_oifits(std::move(tables), options).data;
  } catch (const cobnut::InputError&) {
    return 0;
  }
  const Observations checked = Observations::from(data.to_value());
  if (checked.vis != data.vis || checked.phi != data.phi) std::abort();
  return 0;
}
