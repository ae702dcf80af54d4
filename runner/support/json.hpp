// The JSON type that the project uses, and a way to print it that accepts any bytes.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace runner {

// A JSON value whose objects keep their keys in insertion order.
using Json = nlohmann::ordered_json;

// Prints JSON on one line. Invalid UTF-8, which arguments and paths may contain, becomes U+FFFD.
inline std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace runner
