// Records timelines with CUPTI's activity API.
#pragma once

#include <functional>
#include <memory>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/device.hpp"

namespace runner::cuda {

// CUPTI is attached for the life of this object. Every CUDA call is slower meanwhile, and some of that cost stays until
// CUPTI is detached. Only one Tracer may exist at a time. Its functions throw TraceUnavailable. After an error in
// the middle of a pass, make a new one.
class Tracer {
 public:
  // Loads CUPTI ahead of the first trace, without attaching it. It never throws.
  static void load_library() noexcept;

  Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  // Work in these streams gets their names, and work in any other gets a number. It replaces all earlier names.
  void name_streams(const std::vector<Stream>& streams, const std::vector<cudaStream_t>& handles);

  // Calls `issue`. Work that any thread issues meanwhile belongs to that step, and the first step begins a pass. What
  // this thread issues between steps is the runner's own, and is left out.
  void in_step(size_t step, const std::function<void()>& issue);
  // Work that other threads issued during the pass, but during no step, is kept without a step.
  void end_pass();

  // A timeline for each pass that has ended since the last call. The device must be idle.
  std::vector<Timeline> collect();

 private:
  struct Api;
  // The host's stay in one step.
  struct Visit {
    size_t pass = 0;
    size_t step = 0;
    uint64_t start_ns = 0;
    uint64_t end_ns = 0;
  };

  [[nodiscard]] uint64_t now_ns() const;

  std::unique_ptr<Api> api_;
  std::map<uint32_t, std::string> stream_names_;  // by CUPTI's id
  std::vector<Visit> visits_;
  std::vector<uint64_t> pass_ends_ns_;
};

}  // namespace runner::cuda
