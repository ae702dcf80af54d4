#include "runner/run/supervisor.hpp"

#include <deque>
#include <set>

#include <fmt/format.h>

#include "runner/diagnose/diagnose.hpp"
#include "runner/run/derive.hpp"
#include "runner/run/inputs.hpp"
#include "runner/run/order.hpp"
#include "runner/run/references.hpp"
#include "runner/run/rows.hpp"
#include "runner/store/read.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/interrupt.hpp"

namespace runner {
namespace {

// Attaching and detaching the tracer takes long, so points are traced in batches, this far apart.
constexpr double seconds_between_traces = 30;
// Or sooner, so that what waits for its trace takes little memory.
constexpr size_t most_untraced = 2000;

class Supervisor {
 public:
  Supervisor(const Sweep& sweep, const RunRecord& run, const InputHashes& inputs, RunWriter& writer, Worker& worker,
             Store& store, const Listener& listener)
      : sweep_(sweep),
        run_(run),
        worker_(worker),
        store_(store),
        listener_(listener),
        writer_(writer),
        recorder_(sweep, store, writer_),
        references_(sweep, worker),
        inputs_(inputs) {}

  void restore() {
    for (const Checkpoint& checkpoint : read_checkpoints(store_, run_.run_id)) {
      throw_if_interrupted();
      const Measurement measurement = measurement_from(checkpoint.measurement);
      recorder_.restore(checkpoint, measurement);
      if (!checkpoint.is_measured) continue;
      if (measurement.status == Status::ok && !checkpoint.diagnosed)
        untraced_.emplace_back(checkpoint.position, measurement);
      ++progress_.measured;
    }
    progress_.measured_before = progress_.measured;
  }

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
    } catch (const InputChanged&) {
      status = "aborted";
      result_.cut_short = std::current_exception();
      // The plans of untraced points may no longer build, so they get their findings only if the run is resumed.
      catch_up();
      untraced_.clear();
    }
    catch_up();
    Transaction transaction(store_);
    // Until the run is resumed, untraced points have only the findings that need no trace.
    for (const auto& [position, measurement] : untraced_) {
      const Plan plan = sweep_.plan(position);
      recorder_.record_diagnosis(position, Evidence(plan, worker_.device(), &measurement), false);
    }
    if (!result_.cut_short) compare_points();
    if (!result_.cut_short || !is_too_large_to_sum_up(sweep_)) write_derived();
    writer_.finish(status);
    transaction.commit();
    return result_;
  }

 private:
  void measure_all() {
    const std::vector<uint32_t> order = measuring_order(sweep_, run_.seed, worker_.settings(), worker_.device());
    progress_.total = order.size();
    listener_.progress(progress_);
    Stopwatch since_trace;
    for (const uint32_t position : order) {
      if (recorder_.outcomes()[position].point_id != 0) continue;
      const uint32_t process = sweep_.points[position].process;
      if (std::exchange(process_, process) != process) trace_batch();
      measure(position);
      if (since_trace.seconds() < seconds_between_traces && untraced_.size() < most_untraced) continue;
      trace_batch();
      since_trace = Stopwatch();
    }
    trace_batch();
  }

  // The previous reply is stored while the worker handles this request, unless that would disturb a time on the host.
  Reply ask(const Request& request) {
    if (request.task == Request::Task::measure && !request.plan.method.gated()) catch_up();
    Reply reply = worker_.ask(request, [&] { catch_up(); });
    inputs_.check();
    return reply;
  }

  void store_soon(std::function<void()> write) {
    catch_up();
    unwritten_ = std::move(write);
  }

  void catch_up() {
    if (!unwritten_) return;
    Transaction transaction(store_);
    std::exchange(unwritten_, nullptr)();
    transaction.commit();
  }

  void measure(uint32_t position) {
    throw_if_interrupted();
    inputs_.check();
    Request request{Request::Task::measure, sweep_.plan(position)};
    auto obstacle = obstacle_to(request.plan, worker_.device());
    const bool can_run = !obstacle;
    if (!request.plan.checks.empty()) catch_up();
    if (!obstacle && !run_.predicted) obstacle = references_.provide(request.plan);
    Measurement measurement = obstacle ? std::move(*obstacle) : ask(request).measurement;
    if (measurement.status != Status::ok) measurement.code = code_uses(request.plan, worker_.device());
    const bool lacks_telemetry = measurement.status == Status::ok && !measurement.telemetry && !run_.predicted;
    if (lacks_telemetry && !std::exchange(told_of_telemetry_, true))
      listener_.notice("going on without NVML (libnvidia-ml.so.1), so throttling and other processes go unnoticed\n");
    warn_of_loose_tolerances(position, measurement.verified);
    ++progress_.measured;
    store_soon([this, position, can_run, plan = std::move(request.plan), result = std::move(measurement)]() mutable {
      recorder_.record_measurement(position, plan, result);
      if (result.status == Status::ok && plan.method.trace && can_trace_) {
        untraced_.emplace_back(position, std::move(result));
      } else if (can_run) {
        recorder_.record_diagnosis(position, Evidence(plan, worker_.device(), &result), true);
      }
    });
    listener_.progress(progress_);
  }

  void warn_of_loose_tolerances(uint32_t position, const Verified& verified) {
    for (const auto& [number, largest] : verified.passing_zeros) {
      if (!loose_verifications_.insert(number).second) continue;
      const Verification& verification = sweep_.experiment->verifications[number];
      const std::string point = sweep_.space.describe(sweep_.points[position].index);
      Diagnostics warning;
      warning.warning(
          (verification.atol ? verification.atol : verification.rtol).span,
          fmt::format("this tolerance would pass a buffer of zeros, since no expected value is larger than {:.3g}{}",
                      largest, point.empty() ? "" : " at " + point));
      listener_.notice(warning.render());
    }
  }

  void trace_batch() {
    catch_up();
    progress_.tracing = true;
    for (; !untraced_.empty(); untraced_.pop_front()) {
      const uint32_t position = untraced_.front().first;
      inputs_.check();
      Request request{Request::Task::trace, sweep_.plan(position)};
      request.plan.method.state = untraced_.front().second.state;
      request.usual_us = untraced_.front().second.median_of(request.plan.method.gated() ? "gpu" : "wall");
      auto answer = can_trace_ ? trace(position, request) : std::nullopt;
      store_soon([this, position, plan = std::move(request.plan), measurement = std::move(untraced_.front().second),
                  traced = std::move(answer)] {
        recorder_.record_diagnosis(position,
                                   Evidence(plan, worker_.device(), &measurement, traced ? &*traced : nullptr), true);
      });
    }
    progress_.tracing = false;
  }

  // A point that can't be traced keeps its time.
  std::optional<Traced> trace(uint32_t position, const Request& request) {
    throw_if_interrupted();
    listener_.progress(progress_);
    Reply reply = ask(request);
    if (reply.measurement.status == Status::ok) return std::move(reply.traced);
    can_trace_ = !reply.tracing_unavailable;
    const std::string which = can_trace_ ? " of " + sweep_.space.describe(sweep_.points[position].index) : "";
    listener_.notice(fmt::format("going on without a trace{}, so without overlap and concurrency: {}\n",
                                 printable(which), reply.measurement.error));
    return std::nullopt;
  }

  void compare_points() {
    const auto time_us = [&](uint32_t position) {
      return run_.predicted ? std::nullopt : recorder_.outcomes()[position].median_us;
    };
    for (const auto& [finding, positions] : diagnose_run({sweep_, worker_.device(), time_us})) {
      for (const uint32_t position : positions) recorder_.record_finding(position, finding);
    }
  }

  void write_derived() {
    Diagnostics warnings;
    derive(sweep_, recorder_.outcomes(), run_.predicted, writer_, warnings);
    if (const std::string text = warnings.render(); !text.empty()) listener_.notice(text);
  }

  const Sweep& sweep_;
  const RunRecord& run_;
  Worker& worker_;
  Store& store_;
  const Listener& listener_;
  RunWriter& writer_;
  Recorder recorder_;
  References references_;
  InputWatch inputs_;
  RunResult result_;
  Progress progress_;
  std::deque<std::pair<uint32_t, Measurement>> untraced_;  // without their samples
  std::function<void()> unwritten_;
  std::optional<uint32_t> process_;       // of the last point
  std::set<size_t> loose_verifications_;  // that the user has been warned of
  bool can_trace_ = true;
  bool told_of_telemetry_ = false;
};

}  // namespace

RunResult run_sweep(const Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store,
                    const Listener& listener, const std::optional<RunRecord>& unfinished) {
  const RunRecord run = unfinished ? *unfinished : describe_run(sweep, worker.device(), invocation, listener.notice);
  const ResumeKey key = resume_key_of(sweep, invocation);
  RunWriter writer = unfinished ? RunWriter(store, run) : RunWriter(store, run, key, columns_of(sweep));
  Supervisor supervisor(sweep, run, key.inputs, writer, worker, store, listener);
  if (unfinished) supervisor.restore();
  return supervisor.run();
}

}  // namespace runner
