#pragma once

#include <functional>
#include <memory>

#include "runner/device/device.hpp"

namespace runner::cuda {

// CUPTI's activity trace, attached for the life of this object. Every call is slower meanwhile, and some of that cost
// stays until CUPTI is detached. Only one may exist at a time. Its functions throw TraceUnavailable.
class Tracer {
 public:
  // Does the slow part of the first one's making, without attaching anything. It never throws.
  static void load_library() noexcept;

  Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  // Only work issued between these two is reported, as belonging to that step.
  void enter_step(size_t step);
  void leave_step();

  // What ran since the last call. The device must be idle.
  // A step is one operation, unless it `has_parts`.
  Trace collect(size_t steps, const std::function<bool(size_t)>& has_parts);

 private:
  struct Api;
  std::unique_ptr<Api> api_;
};

}  // namespace runner::cuda
