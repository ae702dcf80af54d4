#include "runner/device/cuda/escapes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kernels/kernels.hpp"

namespace runner::cuda {
namespace {

void launch_marker(size_t number, cudaStream_t stream, Tracer& tracer) {
  tracer.enter_step(number);
  check(cudaLaunchKernel(kernels::builtin("empty"), 1, 1, nullptr, 0, stream), "cudaLaunchKernel");
  tracer.leave_step();
}

Trace all_traced(size_t steps, Tracer& tracer) {
  synchronize();
  return tracer.collect(steps, [](size_t /*step*/) { return true; });
}

std::string title_of(const TracedOperation& operation) {
  const DeviceWork work = operation.part.value_or(DeviceWork());
  if (work.kind == DeviceWork::Kind::kernel) return fmt::format("the kernel '{}'", work.name);
  return work.kind == DeviceWork::Kind::copy ? fmt::format("a copy, {},", work.name) : "a memset";
}

}  // namespace

EscapeCheck::EscapeCheck(const Plan& plan, Handles& handles) : plan_(plan), handles_(handles) {
  if (!calls_own_function(plan, plan.steps)) return;
  span_ = span_of_clock(plan);
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const auto* call = std::get_if<HostCall>(&plan.steps[step].action);
    if (span_.last && span_.covers[step] && call != nullptr && call->stream && !call->is_callback)
      functions_.push_back(step);
    const auto* launch = std::get_if<GraphLaunch>(&plan.steps[step].action);
    if (launch != nullptr && std::ranges::count(graphs_, launch->graph) == 0 &&
        calls_own_function(plan, plan.graphs[launch->graph].operations))
      graphs_.push_back(launch->graph);
  }
}

std::string EscapeCheck::stream_name(const TracedOperation& operation, Tracer& tracer) const {
  launch_marker(0, cudaStreamLegacy, tracer);
  launch_marker(1, cudaStreamPerThread, tracer);
  for (size_t i = 0; i < plan_.streams.size(); ++i) launch_marker(i + 2, handles_.streams[i], tracer);
  for (const TracedOperation& marker : all_traced(plan_.streams.size() + 2, tracer)) {
    if (marker.stream_id != operation.stream_id) continue;
    if (marker.step >= 2) return fmt::format("the stream '{}'", plan_.streams[marker.step - 2].name);
    return marker.step == 0 ? "the default stream" : "the per-thread default stream";
  }
  return "a stream of its own";
}

void EscapeCheck::check_graphs(Tracer& tracer) {
  for (const size_t number : graphs_) {
    const Graph& graph = plan_.graphs[number];
    tracer.enter_step(0);
    const OwnedGraph unused =
        capture(*handles_.graphs[number].calls, handles_.streams[graph.capture_stream], handles_.modules);
    tracer.leave_step();
    const Trace escaped = all_traced(1, tracer);
    if (escaped.empty()) continue;
    throw PointError(
        Status::failed,
        fmt::format(
            "a function in the graph runs {} in {}, so that isn't captured; it must use the stream that it is given",
            title_of(escaped[0]), stream_name(escaped[0], tracer)));
  }
}

void EscapeCheck::check_clock(Calls& steps, const Marks& marks, Tracer& tracer) {
  const size_t last = span_.last.value_or(0);
  // A mark is on the host, so its kernel goes where nothing holds it up.
  const OwnedStream idle = make_stream(true, 0);
  const auto stream = stream_of(plan_.steps[last].action);
  for (size_t step = 0; step < steps.size(); ++step) {
    tracer.enter_step(step);
    steps.issue(step, marks);
    tracer.leave_step();
    if (step == last) launch_marker(steps.size(), stream ? handles_.streams[*stream] : idle.get(), tracer);
  }
  const Trace trace = all_traced(steps.size() + 1, tracer);
  const auto marker = std::ranges::find(trace, steps.size(), &TracedOperation::step);
  for (const TracedOperation& operation : trace) {
    if (marker == trace.end() || operation.end_us <= marker->end_us ||
        !std::ranges::binary_search(functions_, operation.step))
      continue;
    throw PointError(
        Status::failed,
        fmt::format(
            "'{}' runs {} in {}, and the clock '{}' stops before that is done; it must use the stream that it is given",
            std::get<HostCall>(plan_.steps[operation.step].action).function.name, title_of(operation),
            stream_name(operation, tracer), plan_.method.clock));
  }
}

}  // namespace runner::cuda
