#pragma once

#include "interferometry/data/observations.hpp"
#include "interferometry/oifits/tables.hpp"

namespace cobnut::interferometry {

/// Turns rows into samples, sorting them into frames first. A frame is one exposure: it ends when a
/// triangle repeats, or after twice the integration time (kept between 9 s and 15 min). Each leg has
/// its triangle's own (u, v), and shares a sample with a V² whose (u, v) is within a millimetre.
/// The order of the rows makes no difference.
Observations assemble(Tables tables);

}  // namespace cobnut::interferometry
