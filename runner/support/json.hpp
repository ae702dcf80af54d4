#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace runner {

// Keeps keys in the order of their insertion.
using Json = nlohmann::ordered_json;

// One line. Arguments and paths need not be UTF-8; bytes that aren't become U+FFFD.
inline std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace runner
