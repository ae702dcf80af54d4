#pragma once

#include <map>

#include "runner/support/text.hpp"

namespace runner {

// The keys of each kind of mapping in a file, under the name of its definition in schema/experiment.schema.json.
// A step's kind is called by its own key, which comes first.
const std::map<std::string, Words, std::less<>>& format_keys();
const Words& keys_of(std::string_view kind);

}  // namespace runner
