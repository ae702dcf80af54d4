// The status types of CUDA and of NVIDIA's libraries. A call that failed returns early, so a function that returns such
// a status gets no time unless that means success.
#pragma once

#include <cstdint>
#include <string_view>

namespace runner {

struct StatusType {
  std::string_view prefix;      // of the enumeration's name
  std::string_view library;     // for messages
  const char* namer = nullptr;  // the library's function from a status to its text, if it has one

  // NPP's positive codes are warnings.
  [[nodiscard]] bool is_error(int64_t status) const { return library == "NPP" ? status < 0 : status != 0; }
};

// Null for any other type.
const StatusType* find_status_type(std::string_view type);

}  // namespace runner
