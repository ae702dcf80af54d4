// The library that CUDA's driver, and NVTX, load into a traced program. It records the calls that order work from
// CUPTI's callbacks, which can see their arguments and their stack. The work and the NVTX ranges are CUPTI's records.
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runner/counters/work_records.hpp"
#include "runner/injected/flusher.hpp"
#include "runner/injected/sites.hpp"
#include "runner/timeline/call_kinds.hpp"

namespace runner::injected {
namespace {

// These are never destroyed, since the program calls CUDA until its very end.
Output* output = nullptr;
void* cupti = nullptr;

void* function_named(const char* name) {
  void* address = dlsym(cupti, name);
  if (address == nullptr) throw std::runtime_error(std::string("CUPTI has no ") + name);
  return address;
}

#define RUNNER_CUPTI_FUNCTION(name)                                                      \
  [] {                                                                                   \
    static auto* const found = reinterpret_cast<decltype(name)*>(function_named(#name)); \
    return found;                                                                        \
  }()

void require(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  RUNNER_CUPTI_FUNCTION(cuptiGetResultString)(result, &text);
  throw std::runtime_error(std::string("CUPTI gave ") + text + ", as it does if another profiler is attached");
}

// The calls that are traced, by CUPTI's numbers for them: first the driver's, then the runtime's.
struct Traced {
  CallKind kind = CallKind::other;
  std::array<char, 64> name{};
  bool is_per_thread = false;  // a null stream means the thread's own
};
constexpr size_t most_ids = 1024;
std::array<std::array<Traced, most_ids>, 2> traced;

uint32_t id_of(CUcontext context, void* stream, bool is_per_thread) {
  uint32_t id = 0;
  RUNNER_CUPTI_FUNCTION(cuptiGetStreamIdEx)(context, static_cast<CUstream>(stream), is_per_thread ? 1 : 0, &id);
  return id;
}

// The runtime and the driver take these calls' handles in the same order.
void read_arguments(const Traced& api, const CUpti_CallbackData& data, trace_file::Call& call) {
  const auto handle = [&](size_t place) { return static_cast<void* const*>(data.functionParams)[place]; };
  const auto take_event = [&](size_t place) { call.event = reinterpret_cast<uintptr_t>(handle(place)); };
  const auto take_stream = [&](void* stream) {
    call.stream = id_of(data.context, stream, api.is_per_thread);
    call.has_stream = 1;
  };
  if (api.kind == CallKind::event_sync || api.kind == CallKind::record) take_event(0);
  if (api.kind == CallKind::stream_wait) take_event(1);
  if (api.kind == CallKind::stream_sync || api.kind == CallKind::stream_wait) take_stream(handle(0));
  if (api.kind == CallKind::record || api.kind == CallKind::graph_launch) take_stream(handle(1));
  if (api.kind != CallKind::create_stream || std::string_view(api.name.data()) == "cudaStreamCreate") return;
  if ((static_cast<const cuStreamCreate_params*>(data.functionParams)->Flags & CU_STREAM_NON_BLOCKING) != 0)
    output->add(trace_file::Stream{id_of(data.context, *static_cast<void**>(handle(0)), false),
                                   trace_file::Stream::non_blocking});
}

// A call to the runtime makes calls to the driver, and only the outermost is recorded.
void CUPTIAPI on_call(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* details) {
  thread_local int depth = 0;
  thread_local trace_file::Call call;
  thread_local CUcontext context = nullptr;
  thread_local const auto thread = static_cast<uint32_t>(syscall(SYS_gettid));
  const auto& data = *static_cast<const CUpti_CallbackData*>(details);
  if (output == nullptr) return;
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (depth++ > 0) return;
    call = {.correlation = data.correlationId, .thread = thread, .site = current_site(*output)};
    call.start_ns = now_ns();
    return;
  }
  // Tracing may have begun in the middle of this call.
  if (depth == 0) return;
  if (--depth > 0) return;
  call.end_ns = now_ns();
  // Both kinds of call return zero for success.
  if (*static_cast<const int*>(data.functionReturnValue) != 0) return;
  if (data.context != nullptr && std::exchange(context, data.context) != context)
    output->add(trace_file::Stream{id_of(context, nullptr, false), trace_file::Stream::legacy});
  const Traced& api = traced.at(domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 1 : 0).at(id);
  call.name = output->number_of(api.name.data());
  read_arguments(api, data, call);
  output->add(call);
}

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1U << 19U;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void add_record(const CUpti_Activity& record) {
  if (auto decoded = decode_work(record)) {
    decoded->work.name = output->number_of(decoded->name);
    output->add(decoded->work);
  }
  if (record.kind != CUPTI_ACTIVITY_KIND_MARKER) return;
  const auto& mark = reinterpret_cast<const CUpti_ActivityMarker2&>(record);
  if (mark.flags == CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) return;
  const bool is_start = (mark.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
  output->add(trace_file::Mark{mark.timestamp, mark.id, mark.objectId.pt.threadId,
                               is_start && mark.name != nullptr ? output->number_of(mark.name) : 0,
                               is_start ? 1U : 0U});
}

void CUPTIAPI read_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t used) {
  CUpti_Activity* record = nullptr;
  while (output != nullptr && RUNNER_CUPTI_FUNCTION(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS)
    add_record(*record);
  std::free(buffer);
}

void subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  require(RUNNER_CUPTI_FUNCTION(cuptiSubscribe)(&subscriber, on_call, nullptr));
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (uint32_t id = 1; id < most_ids; ++id) {
      const char* text = nullptr;
      if (RUNNER_CUPTI_FUNCTION(cuptiGetCallbackName)(domain, id, &text) != CUPTI_SUCCESS) continue;
      const std::string_view whole = text;
      Traced& api = traced.at(domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 1 : 0).at(id);
      whole.substr(0, whole.find('_')).copy(api.name.data(), api.name.size() - 1);
      api.kind = kind_of_call(api.name.data());
      api.is_per_thread = whole.find("_pt") != std::string_view::npos;
      if (api.kind != CallKind::other) require(RUNNER_CUPTI_FUNCTION(cuptiEnableCallback)(1, subscriber, domain, id));
    }
  }
}

// A program such as PyTorch has loaded its own copy of CUPTI, and a process can't use two.
void attach(const char* path) {
  for (const char* name : cupti_names) {
    if (cupti == nullptr) cupti = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  }
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): whoever sets the path has also had this library loaded
  if (cupti == nullptr) cupti = dlopen(path, RTLD_NOW);
  if (cupti == nullptr) throw std::runtime_error(dlerror());
  subscribe();
  require(RUNNER_CUPTI_FUNCTION(cuptiSetThreadIdType)(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  require(RUNNER_CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer));
  for (const CUpti_ActivityKind kind : work_activities) require(RUNNER_CUPTI_FUNCTION(cuptiActivityEnable)(kind));
  require(RUNNER_CUPTI_FUNCTION(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_MARKER));
  // The child of a fork() gets a file of its own if it starts CUDA.
  pthread_atfork(nullptr, nullptr, [] { output = nullptr; });
}

void flush(bool is_last) {
  RUNNER_CUPTI_FUNCTION(cuptiActivityFlushAll)(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  output->flush();
}

// Returns whether the process is being traced. Attaching may make CUDA call this again.
bool start() {
  static std::recursive_mutex mutex;
  static bool has_failed = false;
  const std::scoped_lock lock(mutex);
  const char* folder = std::getenv(trace_file::folder_variable);
  const char* path = std::getenv(trace_file::cupti_variable);
  if (folder == nullptr || path == nullptr || has_failed) return false;
  if (output != nullptr) return true;
  output = new Output(folder);
  try {
    if (cupti == nullptr) attach(path);
    keep_flushing(flush);
  } catch (const std::exception& error) {
    output->add(trace_file::Problem{output->number_of(error.what())});
    output->flush();
    has_failed = true;
  }
  return !has_failed;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): CUDA and NVTX look for these names
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  start();
  return 1;
}

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(void* table) {
  auto* initialize = start() ? reinterpret_cast<int (*)(void*)>(dlsym(cupti, "InitializeInjectionNvtx2")) : nullptr;
  return initialize != nullptr ? initialize(table) : 0;
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace runner::injected
