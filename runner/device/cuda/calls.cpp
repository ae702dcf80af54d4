#include "runner/device/cuda/calls.hpp"

#include <cstring>

#include "kernels/kernels.hpp"
#include "runner/support/overloaded.hpp"

namespace runner::cuda {
namespace {

dim3 dimensions(const Extents& extents) {
  return {static_cast<unsigned>(extents[0]), static_cast<unsigned>(extents[1]), static_cast<unsigned>(extents[2])};
}

// A kernel has to opt in to more than 48 KiB of shared memory. The allowance only grows, since other launches of the
// same kernel may have been prepared already.
void allow_shared_memory(const void* kernel, int64_t bytes) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  if (bytes <= attributes.maxDynamicSharedSizeBytes) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
        "cudaFuncSetAttribute");
}

class Resolver {
 public:
  Resolver(const Plan& plan, const Handles& handles) : plan_(plan), handles_(handles) {}

  LaunchCall operator()(const Launch& launch) const {
    LaunchCall call{kernels::builtin(launch.kernel),
                    dimensions(launch.grid),
                    dimensions(launch.block),
                    static_cast<size_t>(launch.shared_bytes),
                    handles_.streams[launch.stream],
                    std::vector<uint64_t>(launch.arguments.size()),
                    {}};
    load_kernel(call.kernel);
    if (launch.shared_bytes > 0) allow_shared_memory(call.kernel, launch.shared_bytes);
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      uint64_t& slot = call.values[i];
      std::visit(Overloaded{[&](const Address& address) { slot = reinterpret_cast<uintptr_t>(pointer(address)); },
                            [&](auto number) { std::memcpy(&slot, &number, sizeof number); }},
                 launch.arguments[i]);
      call.arguments.push_back(&slot);
    }
    return call;
  }

  CopyCall operator()(const Copy& copy) const {
    const bool from_device = plan_.buffers[copy.from.buffer].memory == Memory::device;
    const bool to_device = plan_.buffers[copy.to.buffer].memory == Memory::device;
    const cudaMemcpyKind from_host = to_device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
    const cudaMemcpyKind from_gpu = to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
    return {pointer(copy.to),
            pointer(copy.from),
            static_cast<size_t>(copy.bytes),
            from_device ? from_gpu : from_host,
            handles_.streams[copy.stream],
            copy.blocking};
  }

  SetCall operator()(const Set& set) const {
    return {pointer(set.target), set.byte, static_cast<size_t>(set.bytes), handles_.streams[set.stream]};
  }
  RecordCall operator()(const Record& record) const {
    return {handles_.events[record.event].get(), handles_.streams[record.stream]};
  }
  WaitCall operator()(const Wait& wait) const {
    return {handles_.events[wait.event].get(), handles_.streams[wait.stream]};
  }
  SyncCall operator()(const Sync& sync) const {
    return {sync.target, sync.target == Sync::Target::stream ? handles_.streams[sync.index] : nullptr,
            sync.target == Sync::Target::event ? handles_.events[sync.index].get() : nullptr, sync.poll};
  }
  Mark operator()(const Mark& mark) const { return mark; }
  Elapsed operator()(const Elapsed& elapsed) const { return elapsed; }

 private:
  [[nodiscard]] void* pointer(const Address& address) const {
    return static_cast<char*>(handles_.buffers[address.buffer]) + address.offset_bytes;
  }

  const Plan& plan_;
  const Handles& handles_;
};

void wait_for(const SyncCall& call) {
  if (call.target == Sync::Target::device) return synchronize();
  const bool stream = call.target == Sync::Target::stream;
  if (!call.poll && stream) return check(cudaStreamSynchronize(call.stream), "cudaStreamSynchronize");
  if (!call.poll) return check(cudaEventSynchronize(call.event), "cudaEventSynchronize");
  cudaError_t state = cudaErrorNotReady;
  while (state == cudaErrorNotReady) state = stream ? cudaStreamQuery(call.stream) : cudaEventQuery(call.event);
  check(state, stream ? "cudaStreamQuery" : "cudaEventQuery");
}

struct Issuer {
  const Marks& marks;

  void operator()(LaunchCall& call) const {
    check(cudaLaunchKernel(call.kernel, call.grid, call.block, call.arguments.data(), call.shared_bytes, call.stream),
          "cudaLaunchKernel");
  }
  void operator()(const CopyCall& call) const {
    if (call.blocking) return check(cudaMemcpy(call.to, call.from, call.bytes, call.kind), "cudaMemcpy");
    check(cudaMemcpyAsync(call.to, call.from, call.bytes, call.kind, call.stream), "cudaMemcpyAsync");
  }
  void operator()(const SetCall& call) const {
    check(cudaMemsetAsync(call.target, call.byte, call.bytes, call.stream), "cudaMemsetAsync");
  }
  void operator()(const RecordCall& call) const { check(cudaEventRecord(call.event, call.stream), "cudaEventRecord"); }
  void operator()(const WaitCall& call) const {
    check(cudaStreamWaitEvent(call.stream, call.event), "cudaStreamWaitEvent");
  }
  void operator()(const SyncCall& call) const { wait_for(call); }
  void operator()(const Mark& mark) const { marks.timers_us[mark.timer] = marks.since_first_step.microseconds(); }
  void operator()(const Elapsed& /*elapsed*/) const {}
};

}  // namespace

Handles::Handles(const Plan& plan, std::vector<void*> memory) : buffers(std::move(memory)) {
  for (const Stream& stream : plan.streams) {
    if (stream.kind == Stream::Kind::created) {
      streams.push_back(created_streams.emplace_back(make_stream(stream.non_blocking, stream.priority)).get());
    } else {
      streams.push_back(stream.kind == Stream::Kind::legacy ? cudaStreamLegacy : cudaStreamPerThread);
    }
  }
  for (const Event& event : plan.events) events.push_back(make_event(event.timing, event.blocking));
}

Calls::Calls(const Plan& plan, const Operations& operations, const Handles& handles) {
  const Resolver resolver(plan, handles);
  calls_.reserve(operations.size());
  for (const Operation& operation : operations) {
    std::visit([&](const auto& action) { calls_.emplace_back(resolver(action)); }, operation.action);
  }
}

void Calls::issue(size_t index, const Marks& marks) { std::visit(Issuer{marks}, calls_[index]); }

void Calls::issue_all(const Marks& marks) {
  const Issuer issuer{marks};
  for (Call& call : calls_) std::visit(issuer, call);
}

}  // namespace runner::cuda
