// The keys that each kind of mapping in an experiment file accepts. A test keeps them equal to the JSON Schema's.
#pragma once

#include <map>

#include "runner/support/text.hpp"

namespace runner {

// The keys of each kind of mapping, by the name of its definition in schema/experiment.schema.json. A step is listed
// under the key that identifies it, such as "launch", which is also first in its list.
const std::map<std::string, Words, std::less<>>& format_keys();
const Words& keys_of(std::string_view kind);

}  // namespace runner
