// Puts the effects of a run's axes into words, and into JSON.
#pragma once

#include "runner/render/effects.hpp"

namespace runner {

// A heading, and indented lines under it, the largest effect first. Empty if no axis could be judged.
Words effect_lines(const Effects& effects, const ShownParameters& parameters, bool predicted);

// The field `effects` of a run's JSON.
Json effect_fields(const Effects& effects, const ShownParameters& parameters);

}  // namespace runner
