// The exceptions that end a command. Each has its own meaning for the exit code.
#pragma once

#include <stdexcept>

namespace runner {

// A bad command line or file. Nothing has run. Exit code 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// There is no usable GPU. Exit code 3.
struct DeviceUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The store can't be opened, read or written. Exit code 3.
struct StoreError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace runner
