#include "runner/sweep/supervisor.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include <fmt/format.h>

#include "runner/diagnose/no_work.hpp"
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
    // After an interrupt, the points that are left get the findings that need no trace.
    can_trace_ = false;
    trace_batch();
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
      if (!untraced_.empty() && sweep_.points[untraced_[0].first].process != sweep_.points[position].process)
        trace_batch();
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
    const bool can_run = !obstacle;
    if (!obstacle && !run_.predicted) obstacle = references_.provide(request.plan);
    Measurement measurement = obstacle ? std::move(*obstacle) : worker_.ask(request).measurement;
    if (measurement.status != Status::ok) measurement.code = code_uses(request.plan, worker_.device());
    recorder_.record_measurement(position, request.plan, measurement);
    if (measurement.status != Status::ok && measurement.status != Status::skipped) result_.anything_failed = true;
    if (measurement.status == Status::ok && request.plan.method.trace && can_trace_) {
      for (Series& series : measurement.series) series.samples_us = std::vector<double>();
      untraced_.emplace_back(position, std::move(measurement));
    } else if (can_run) {
      recorder_.record_diagnosis(position, Evidence(request.plan, worker_.device(), &measurement));
    }
    ++progress_.measured;
    listener_.progress(progress_);
  }

  void trace_batch() {
    progress_.tracing = true;
    for (; !untraced_.empty(); untraced_.pop_front()) {
      const auto& [position, measurement] = untraced_.front();
      const Request request{Request::Task::trace, sweep_.plan(position)};
      const auto traced = can_trace_ ? trace(position, request) : std::nullopt;
      recorder_.record_diagnosis(position,
                                 Evidence(request.plan, worker_.device(), &measurement, traced ? &*traced : nullptr));
    }
    progress_.tracing = false;
  }

  // A point that can't be traced keeps its time.
  std::optional<Traced> trace(uint32_t position, const Request& request) {
    throw_if_interrupted();
    listener_.progress(progress_);
    Reply reply = worker_.ask(request);
    if (reply.measurement.status == Status::ok) return std::move(reply.traced);
    can_trace_ = !reply.tracing_unavailable;
    const std::string which = can_trace_ ? " of " + sweep_.space.describe(sweep_.points[position].index) : "";
    listener_.notice(fmt::format("going on without a trace{}, so without overlap and concurrency: {}\n",
                                 printable(which), reply.measurement.error));
    return std::nullopt;
  }

  void write_derived() {
    Diagnostics warnings;
    Transaction transaction(store_);
    const std::vector<Outcome>& outcomes = recorder_.outcomes();
    const auto time_us = [&](uint32_t position) {
      return run_.predicted ? std::nullopt : outcomes[position].median_us;
    };
    for (const auto& [position, finding] : find_missing_work(sweep_, worker_.device().sms, time_us)) {
      writer_.add_finding(outcomes[position].point_id, finding_record(finding));
    }
    if (derive(sweep_, outcomes, run_.predicted, writer_, warnings)) result_.anything_failed = true;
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
  std::deque<std::pair<uint32_t, Measurement>> untraced_;  // without their samples
  bool can_trace_ = true;
};

}  // namespace

RunResult run_sweep(const Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store,
                    const Listener& listener) {
  const RunRecord run = describe_run(sweep, worker.device(), invocation);
  return Supervisor(sweep, run, worker, store, listener).run();
}

}  // namespace runner
