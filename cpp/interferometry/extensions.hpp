#pragma once

#include "interferometry/imaging/draft.hpp"
#include "interferometry/imaging/pixel_image.hpp"
#include "interferometry/likelihood/scene.hpp"
#include "interferometry/orbits/orbit.hpp"

namespace cobnut::interferometry {

/// The statement kinds that interferometry adds to a `Model`.
inline Extensions extensions() {
  return {{"scene", add_scene},         {"image", add_image},          {"draft", add_draft},
          {"orbit", add_orbit},         {"elements", add_elements},    {"derivedPrior", add_derived_prior},
          {"positions", add_positions}, {"velocities", add_velocities}};
}

}  // namespace cobnut::interferometry
