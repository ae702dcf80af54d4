#include "runner/sweep/supervisor.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include <fmt/format.h>

#include "runner/support/failure.hpp"
#include "runner/sweep/derive.hpp"
#include "runner/sweep/interrupt.hpp"
#include "runner/sweep/references.hpp"
#include "runner/sweep/rows.hpp"

namespace runner {
namespace {

// Attaching and detaching the tracer takes long, so points are traced in batches, this far apart.
constexpr double seconds_between_traces = 30;

// Shuffled, so that drift doesn't look like the effect of an axis. Points with the same `process` stay together, and
// those that the running worker can take come first.
std::vector<uint32_t> measuring_order(const Sweep& sweep, int64_t seed, const ProcessSettings& running) {
  std::vector<uint32_t> order;
  for (uint32_t position = 0; position < sweep.points.size(); ++position) {
    if (sweep.points[position].measured_at == position) order.push_back(position);
  }
  std::mt19937_64 random(static_cast<uint64_t>(seed));
  std::ranges::shuffle(order, random);
  std::vector<size_t> turns(sweep.processes.size());
  std::iota(turns.begin(), turns.end(), 1);
  std::ranges::shuffle(turns, random);
  for (size_t i = 0; i < turns.size(); ++i) {
    if (sweep.processes[i] == running) turns[i] = 0;
  }
  std::ranges::stable_sort(order, {}, [&](uint32_t position) { return turns[sweep.points[position].process]; });
  return order;
}

class Supervisor {
 public:
  Supervisor(const Sweep& sweep, const RunRecord& run, Worker& worker, Store& store, const Listener& listener)
      : sweep_(sweep),
        run_(run),
        worker_(worker),
        store_(store),
        listener_(listener),
        writer_(store, run, columns_of(sweep)),
        recorder_(sweep, store, writer_),
        references_(sweep, worker) {}

  RunResult run() {
    result_.run_id = writer_.run_id();
    std::string status = "complete";
    try {
      measure_all();
    } catch (const Interrupted&) {
      status = "interrupted";
      result_.cut_short = std::current_exception();
    } catch (const DeviceUnavailable&) {
      status = "aborted";
      result_.cut_short = std::current_exception();
    }
    write_derived();
    writer_.finish(status);
    return result_;
  }

 private:
  void measure_all() {
    const std::vector<uint32_t> order = measuring_order(sweep_, run_.seed, worker_.settings());
    progress_.total = order.size();
    listener_.progress(progress_);
    Stopwatch since_trace;
    for (const uint32_t position : order) {
      if (!untraced_.empty() && sweep_.points[untraced_[0]].process != sweep_.points[position].process) trace_batch();
      measure(position);
      if (since_trace.seconds() < seconds_between_traces) continue;
      trace_batch();
      since_trace = Stopwatch();
    }
    trace_batch();
  }

  void measure(uint32_t position) {
    throw_if_interrupted();
    Request request{Request::Task::measure, sweep_.plan(position)};
    auto obstacle = obstacle_to(request.plan, worker_.device());
    if (!obstacle && !run_.predicted) obstacle = references_.provide(request.plan);
    Measurement measurement = obstacle ? std::move(*obstacle) : worker_.ask(request).measurement;
    if (measurement.status != Status::ok) measurement.code = code_uses(request.plan, worker_.device());
    recorder_.record_measurement(position, request.plan, measurement);
    if (measurement.status == Status::ok) {
      if (request.plan.method.trace) untraced_.push_back(position);
    } else if (measurement.status != Status::skipped) {
      result_.anything_failed = true;
    }
    ++progress_.measured;
    listener_.progress(progress_);
  }

  void trace_batch() {
    progress_.tracing = true;
    for (const uint32_t position : std::exchange(untraced_, {})) {
      if (!can_trace_) break;
      throw_if_interrupted();
      listener_.progress(progress_);
      trace(position);
    }
    progress_.tracing = false;
  }

  // A point that can't be traced keeps its time.
  void trace(uint32_t position) {
    const Request request{Request::Task::trace, sweep_.plan(position)};
    const Reply reply = worker_.ask(request);
    if (reply.measurement.status == Status::ok) return recorder_.record_trace(position, request.plan, reply.trace);
    can_trace_ = !reply.tracing_unavailable;
    const std::string which = can_trace_ ? " of " + sweep_.space.describe(sweep_.points[position].index) : "";
    listener_.notice(fmt::format("going on without a trace{}, so without overlap and concurrency: {}\n",
                                 printable(which), reply.measurement.error));
  }

  void write_derived() {
    Diagnostics warnings;
    Transaction transaction(store_);
    if (derive(sweep_, recorder_.outcomes(), run_.predicted, writer_, warnings)) result_.anything_failed = true;
    transaction.commit();
    if (const std::string text = warnings.render(); !text.empty()) listener_.notice(text);
  }

  const Sweep& sweep_;
  const RunRecord& run_;
  Worker& worker_;
  Store& store_;
  const Listener& listener_;
  RunWriter writer_;
  Recorder recorder_;
  References references_;
  RunResult result_;
  Progress progress_;
  std::vector<uint32_t> untraced_;
  bool can_trace_ = true;
};

}  // namespace

RunResult run_sweep(const Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store,
                    const Listener& listener) {
  const RunRecord run = describe_run(sweep, worker.device(), invocation);
  return Supervisor(sweep, run, worker, store, listener).run();
}

}  // namespace runner
