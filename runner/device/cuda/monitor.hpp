#pragma once

#include <optional>

#include "runner/device/device.hpp"
#include "runner/support/library.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner::cuda {

// One GPU through NVML, whose calls take milliseconds, so that a reading is used again for a short while.
class Monitor {
 public:
  explicit Monitor(const std::string& uuid);

  // Nothing without NVML.
  std::optional<Telemetry> read();

 private:
  template <class Number, class... Before>
  std::optional<Number> query(const char* function, Before... before) const;
  [[nodiscard]] std::optional<int64_t> other_processes() const;

  std::optional<Library> nvml_;
  void* gpu_ = nullptr;
  std::optional<Telemetry> latest_;
  Stopwatch stopwatch_;
};

}  // namespace runner::cuda
