#pragma once

#include "interferometry/data/observations.hpp"

namespace cobnut::interferometry {

/// An OIFITS 1 file that reads back as the same data. What the data do not know, such as the
/// target's coordinates, is written as zero.
std::vector<std::uint8_t> write_oifits(Observations data, const std::string& target);

}  // namespace cobnut::interferometry
