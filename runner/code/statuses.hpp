// Recognises the status types of CUDA and of NVIDIA's libraries. If the user's function returns one that means failure,
// the point fails: a failed call returns early, so its time would be meaningless.
#pragma once

#include <cstdint>
#include <string_view>

namespace runner {

// One library's status type, such as cublasStatus_t.
struct StatusType {
  std::string_view prefix;      // how the enumeration's name starts
  std::string_view library;     // for messages
  const char* namer = nullptr;  // the library's function that turns a status into text, if it has one

  // NPP's positive codes are warnings.
  [[nodiscard]] bool is_error(int64_t status) const { return library == "NPP" ? status < 0 : status != 0; }
};

// Stands for the result type of a built library's function, if its `name` doesn't give one.
constexpr const char* unknown_result = "?";

// Looks up a function's return type. Null if it isn't a known status type.
const StatusType* find_status_type(std::string_view type);

}  // namespace runner
