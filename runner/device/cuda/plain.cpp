#include "runner/device/cuda/plain.hpp"

#include "kernels/kernels.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner::cuda {
namespace {

// The work goes into the legacy stream, since a new stream would change which of the user's streams share a queue.
template <class Issue>
double time_until_done_us(const Issue& issue, const char* call) {
  const Stopwatch stopwatch;
  check(issue(), call);
  check(cudaStreamSynchronize(cudaStreamLegacy), "cudaStreamSynchronize");
  return stopwatch.microseconds();
}

}  // namespace

void* PlainTimer::host_buffer(bool pinned) {
  if (!pinned) {
    pageable_.resize(PlainOperation::most_bytes);
    return pageable_.data();
  }
  if (!pinned_) pinned_ = make_pinned_memory(PlainOperation::most_bytes, cudaHostAllocDefault);
  return pinned_->get();
}

std::optional<double> PlainTimer::time_us(const PlainOperation& operation) {
  using enum PlainOperation::Kind;
  if (operation.kind == empty_launch) {
    const void* kernel = kernels::builtin("empty");
    return time_until_done_us([&] { return cudaLaunchKernel(kernel, 1, 1, nullptr, 0, cudaStreamLegacy); },
                              "cudaLaunchKernel");
  }
  void* from = nullptr;
  void* to = nullptr;
  try {
    if (!device_) device_ = make_device_memory(PlainOperation::most_bytes);
    to = device_->get();
    from = host_buffer(operation.kind == pinned_upload || operation.kind == pinned_download);
  } catch (const PointError& error) {
    if (error.status == Status::skipped) return std::nullopt;
    throw;
  }
  if (operation.kind == pinned_download || operation.kind == pageable_download) std::swap(from, to);
  const auto bytes = static_cast<size_t>(operation.bytes);
  return time_until_done_us([&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamLegacy); },
                            "cudaMemcpyAsync");
}

}  // namespace runner::cuda
