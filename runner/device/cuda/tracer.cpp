#include "runner/device/cuda/tracer.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include <cuda_runtime_api.h>
#include <cupti.h>
#include <fmt/format.h>

#include "runner/code/names.hpp"
#include "runner/support/library.hpp"
#include "runner/support/toolkit.hpp"

namespace runner::cuda {
namespace {

#if CUDA_VERSION >= 13000
using KernelRecord = CUpti_ActivityKernel10;
#else
using KernelRecord = CUpti_ActivityKernel9;
#endif

// CUPTI ties work to our step numbers only through the records of the calls. Libraries call the driver.
constexpr std::array<CUpti_ActivityKind, 6> activities{
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_RUNTIME,           CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION};
constexpr auto step_numbers = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0;

struct Interval {
  uint32_t call;
  uint64_t start_ns;
  uint64_t end_ns;
  uint32_t stream;
  DeviceWork work;
};

// CUPTI's callbacks take no pointer of ours, and may run on a thread of its own.
struct Inbox {
  std::mutex mutex;
  decltype(cuptiActivityGetNextRecord)* next_record = nullptr;
  std::atomic<int> lent_buffers = 0;
  std::vector<Interval> intervals;
  std::unordered_map<uint32_t, size_t> step_of_call;
  std::unordered_map<uint32_t, std::pair<uint64_t, uint64_t>> times_of_call;
};

Inbox& inbox() {
  static Inbox instance;
  return instance;
}

// The built-ins go by their plain names.
std::string kernel_name(const std::string& symbol) {
  constexpr std::string_view ours = "kernels::";
  return source_name(symbol).substr(demangled(symbol).starts_with("kernels::(anonymous") ? ours.size() : 0);
}

DeviceWork recorded_work(const KernelRecord& kernel) {
  return {DeviceWork::Kind::kernel,
          kernel.name != nullptr ? kernel.name : "kernel",
          {kernel.gridX, kernel.gridY, kernel.gridZ},
          {kernel.blockX, kernel.blockY, kernel.blockZ},
          std::nullopt};
}

DeviceWork recorded_work(const CUpti_ActivityMemcpy6& copy) {
  const char* name = "device -> device";
  if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD) name = "host -> device";
  if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH) name = "device -> host";
  if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH) name = "host -> host";
  return {DeviceWork::Kind::copy, name, {}, {}, static_cast<int64_t>(copy.bytes)};
}

DeviceWork recorded_work(const CUpti_ActivityMemset4& set) {
  return {DeviceWork::Kind::set, "memory", {}, {}, static_cast<int64_t>(set.bytes)};
}

template <class Record>
Interval interval_of(const CUpti_Activity* activity) {
  const auto* record = reinterpret_cast<const Record*>(activity);
  return {record->correlationId, record->start, record->end, record->streamId, recorded_work(*record)};
}

Library cupti_library() { return {fmt::format("libcupti.so.{}", CUDA_VERSION / 1000), toolkit_library_folders()}; }

// Small, since CUPTI clears each one, and every point's trace starts a new one.
void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1U << 16U;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *most_records = 0;
  ++inbox().lent_buffers;
}

void CUPTIAPI read_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t used) {
  Inbox& box = inbox();
  const std::scoped_lock lock(box.mutex);
  for (CUpti_Activity* record = nullptr; box.next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
    switch (record->kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: box.intervals.push_back(interval_of<KernelRecord>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMCPY: box.intervals.push_back(interval_of<CUpti_ActivityMemcpy6>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMSET: box.intervals.push_back(interval_of<CUpti_ActivityMemset4>(record)); break;
      case CUPTI_ACTIVITY_KIND_RUNTIME:
      case CUPTI_ACTIVITY_KIND_DRIVER: {
        const auto* call = reinterpret_cast<const CUpti_ActivityAPI*>(record);
        box.times_of_call[call->correlationId] = {call->start, call->end};
        break;
      }
      case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION: {
        const auto* link = reinterpret_cast<const CUpti_ActivityExternalCorrelation*>(record);
        if (link->externalKind == step_numbers) box.step_of_call[link->correlationId] = link->externalId;
        break;
      }
      default: break;
    }
  }
  std::free(buffer);
  --box.lent_buffers;
}

}  // namespace

#define RUNNER_CUPTI_FUNCTION(name) library.function<decltype(name)>(#name)

struct Tracer::Api {
  Library library = cupti_library();
  decltype(cuptiGetResultString)* result_string = RUNNER_CUPTI_FUNCTION(cuptiGetResultString);
  decltype(cuptiActivityRegisterCallbacks)* register_callbacks = RUNNER_CUPTI_FUNCTION(cuptiActivityRegisterCallbacks);
  decltype(cuptiActivityGetNextRecord)* next_record = RUNNER_CUPTI_FUNCTION(cuptiActivityGetNextRecord);
  decltype(cuptiActivityEnable)* enable = RUNNER_CUPTI_FUNCTION(cuptiActivityEnable);
  decltype(cuptiActivityDisable)* disable = RUNNER_CUPTI_FUNCTION(cuptiActivityDisable);
  decltype(cuptiActivityFlushAll)* flush = RUNNER_CUPTI_FUNCTION(cuptiActivityFlushAll);
  decltype(cuptiActivityPushExternalCorrelationId)* push =
      RUNNER_CUPTI_FUNCTION(cuptiActivityPushExternalCorrelationId);
  decltype(cuptiActivityPopExternalCorrelationId)* pop = RUNNER_CUPTI_FUNCTION(cuptiActivityPopExternalCorrelationId);
  decltype(cuptiFinalize)* finalize = RUNNER_CUPTI_FUNCTION(cuptiFinalize);
  bool attached = false;

  Api() = default;
  Api(const Api&) = delete;
  Api& operator=(const Api&) = delete;

  // Detaching is safe only with the device idle and the buffers flushed.
  ~Api() {
    if (!attached) return;
    static_cast<void>(cudaDeviceSynchronize());
    for (const CUpti_ActivityKind kind : activities) disable(kind);
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    finalize();
    const std::scoped_lock lock(inbox().mutex);
    inbox().intervals.clear();
    inbox().step_of_call.clear();
    inbox().times_of_call.clear();
  }

  void check(CUptiResult result, const char* call) const {
    if (result == CUPTI_SUCCESS) return;
    const char* text = "an unknown error";
    result_string(result, &text);
    throw TraceUnavailable(fmt::format("{} gave {}; is another profiler attached?", call, text));
  }
};

void Tracer::load_library() noexcept {
  try {
    cupti_library();
  } catch (const std::exception&) {
    return;  // the first trace says why
  }
}

Tracer::Tracer() {
  try {
    api_ = std::make_unique<Api>();
  } catch (const std::runtime_error& error) {
    throw TraceUnavailable(error.what());
  }
  inbox().next_record = api_->next_record;
  api_->check(api_->register_callbacks(lend_buffer, read_buffer), "cuptiActivityRegisterCallbacks");
  api_->attached = true;
  for (const CUpti_ActivityKind kind : activities) api_->check(api_->enable(kind), "cuptiActivityEnable");
}

Tracer::~Tracer() = default;

void Tracer::enter_step(size_t step) {
  api_->check(api_->push(step_numbers, step), "cuptiActivityPushExternalCorrelationId");
}

void Tracer::leave_step() {
  uint64_t step = 0;
  api_->check(api_->pop(step_numbers, &step), "cuptiActivityPopExternalCorrelationId");
}

Trace Tracer::collect(size_t steps, const std::function<bool(size_t)>& has_parts) {
  Inbox& box = inbox();
  // A plain flush keeps any buffer with an incomplete record. A forced one doesn't, but costs the next pass 0.2 ms.
  api_->check(api_->flush(0), "cuptiActivityFlushAll");
  if (box.lent_buffers != 0) api_->check(api_->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "cuptiActivityFlushAll");
  const std::scoped_lock lock(box.mutex);
  const std::vector<Interval> intervals = std::exchange(box.intervals, {});
  const auto step_of_call = std::exchange(box.step_of_call, {});
  const auto times_of_call = std::exchange(box.times_of_call, {});

  Trace trace;
  std::map<size_t, size_t> place_of_step;
  std::unordered_map<std::string, std::string> names;
  // Nanoseconds since 1970 don't fit a double, so they are taken from a nearby origin.
  uint64_t origin_ns = 0;
  const auto since_origin_us = [&](uint64_t ns) {
    return static_cast<double>(static_cast<int64_t>(ns - origin_ns)) / 1e3;
  };
  for (const Interval& interval : intervals) {
    // A record without times is one that CUPTI couldn't complete.
    const auto step = step_of_call.find(interval.call);
    if (step == step_of_call.end() || step->second >= steps || interval.start_ns == 0 ||
        interval.end_ns < interval.start_ns)
      continue;
    if (trace.empty()) origin_ns = interval.start_ns;
    TracedOperation traced{step->second, since_origin_us(interval.start_ns), since_origin_us(interval.end_ns),
                           std::nullopt};
    traced.stream_id = interval.stream;
    const auto call = times_of_call.find(interval.call);
    const auto [began_ns, returned_ns] =
        call != times_of_call.end() ? call->second : std::pair(interval.start_ns, interval.start_ns);
    traced.issued_us = since_origin_us(returned_ns <= interval.start_ns ? returned_ns : began_ns);
    if (has_parts(traced.step)) {
      std::string& name = names[interval.work.name];
      if (name.empty()) name = kernel_name(interval.work.name);
      traced.part.emplace(interval.work).name = name;
    } else if (const auto [place, added] = place_of_step.try_emplace(traced.step, trace.size()); !added) {
      // The driver may do one copy in several pieces.
      TracedOperation& whole = trace[place->second];
      whole.start_us = std::min(whole.start_us, traced.start_us);
      whole.end_us = std::max(whole.end_us, traced.end_us);
      continue;
    }
    trace.push_back(std::move(traced));
  }
  std::ranges::sort(trace, {}, [](const TracedOperation& traced) { return std::pair(traced.step, traced.start_us); });
  return trace;
}

}  // namespace runner::cuda
