#include "runner/run/supervisor.hpp"

#include <deque>
#include <set>

#include <fmt/format.h>

#include "runner/diagnose/diagnose.hpp"
#include "runner/experiment/uses.hpp"
#include "runner/measure/count.hpp"
#include "runner/run/compile_ahead.hpp"
#include "runner/run/counts.hpp"
#include "runner/run/derive.hpp"
#include "runner/run/inputs.hpp"
#include "runner/run/order.hpp"
#include "runner/run/program_points.hpp"
#include "runner/run/references.hpp"
#include "runner/run/resume.hpp"
#include "runner/run/rounds.hpp"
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
constexpr size_t most_compiled_ahead = 256;

bool is_ranked_by_counters(const Experiment& experiment) {
  if (!experiment.best) return false;
  bool found = false;
  for (const Expr* root : {&experiment.best->objective, &experiment.best->condition}) {
    for_each_use(experiment, *root, [&](const Expr& expr) { found = found || expr.name.starts_with("counter("); });
  }
  return found;
}

class Supervisor {
 public:
  Supervisor(Sweep& sweep, const RunRecord& run, const InputHashes& inputs, RunWriter& writer, Worker& worker,
             Store& store, const Listener& listener, bool chooses_gpu)
      : sweep_(sweep),
        run_(run),
        worker_(worker),
        store_(store),
        listener_(listener),
        writer_(writer),
        recorder_(sweep, store, writer_),
        references_(sweep, worker),
        inputs_(inputs) {
    // The runs that a nightly or `ab` makes to measure some points again have no winner.
    if (sweep.experiment->best && (sweep.experiment->search || !is_repeat(run)))
      contest_.emplace(sweep, recorder_.outcomes());
    if (sweep.experiment->program) programs_.emplace(worker, listener, chooses_gpu, run.purpose == "trace");
    note_new_points();
  }

  void restore(const std::vector<Checkpoint>& checkpoints) {
    for (const Checkpoint& checkpoint : checkpoints) {
      throw_if_interrupted();
      const uint32_t position = sweep_.position_of(checkpoint.position).value_or(UINT32_MAX);
      const Measurement measurement = measurement_from(checkpoint.measurement);
      recorder_.restore(position, checkpoint, measurement);
      seconds_before_ = std::max(seconds_before_, measurement.seconds_into_run);
      const bool lacks_counts = may_count() && measurement.status == Status::ok && !recorder_.restore_counts(position);
      if (!checkpoint.is_measured) continue;
      if (lacks_counts) uncounted_.push_back(position);
      if (measurement.status == Status::ok && !checkpoint.diagnosed) untraced_.emplace_back(position, measurement);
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
    } catch (const SearchStuck&) {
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
    progress_.total = sweep_.distinct_plans;
    if (contest_ && sweep_.experiment->search) {
      const SearchServices services{[&](const std::vector<PointIndex>& points) { add_round(points); },
                                    [&](const HopelessTime& hopeless_us) { measure_new_points(hopeless_us); },
                                    [&](PointIndex problem) { hold_final(problem); },
                                    [&](const std::string& stage) { show_stage(stage); }, listener_.notice};
      run_search(sweep_, recorder_.outcomes(), *contest_, services);
      return count_batch();
    }
    listener_.progress(progress_);
    measure_new_points([](uint32_t /*position*/) { return std::nullopt; });
    count_batch();
    if (!contest_) return;
    const std::set<PointIndex>& problems = contest_->open_problems();
    show_stage("measuring the leaders again");
    for (const PointIndex problem : problems) hold_final(problem);
  }

  void show_stage(const std::string& stage) {
    progress_.stage = stage;
    listener_.progress(progress_);
  }

  void note_new_points() {
    Transaction transaction(store_);
    recorder_.note_new_points();
    transaction.commit();
    if (contest_) contest_->enter_new_points();
    if (!sweep_.experiment->search) return;
    // A search compiles as it goes, so an edited source would give its later rounds other code.
    for (const auto* files : {&sweep_.code->sources(), &sweep_.code->binaries()}) {
      for (const auto& [path, contents] : *files) {
        if (path != run_.file) inputs_.add(path);
      }
    }
  }

  void add_round(const std::vector<PointIndex>& points) {
    inputs_.check();
    add_points(sweep_, points);
    inputs_.check();
    note_new_points();
  }

  void measure_new_points(const HopelessTime& hopeless_us) {
    const uint32_t first = std::exchange(first_new_, static_cast<uint32_t>(sweep_.points.size()));
    store_soon([this, first] { recorder_.record_late_sharers(first); });
    const std::vector<uint32_t> order = measuring_order(sweep_, first, worker_.settings(), worker_.device());
    for (size_t next = 0, compiled_up_to = 0; next < order.size(); ++next) {
      if (std::exchange(has_compiled_, false) && next >= compiled_up_to) {
        compiled_up_to = std::min(next + most_compiled_ahead, order.size());
        compile_ahead(sweep_, std::span(order).subspan(next, compiled_up_to - next), worker_);
      }
      const uint32_t position = order[next];
      if (recorder_.outcomes()[position].point_id != 0) continue;
      const uint32_t process = sweep_.points[position].process;
      if (std::exchange(process_, process) != process) trace_batch();
      measure(position, hopeless_us);
      // A program is traced while it is still built for this point.
      if (since_trace_.seconds() < seconds_between_traces && untraced_.size() < most_untraced && !programs_) continue;
      trace_batch();
      since_trace_ = Stopwatch();
    }
    catch_up();
    if (is_ranked_by_counters(*sweep_.experiment)) count_batch();
  }

  // A prediction has no luck to correct.
  void hold_final(PointIndex problem) {
    if (!contest_ || run_.predicted) return;
    contest_->hold_final(problem, [&](uint32_t position) { return measure_again(position); });
  }

  Outcome measure_again(uint32_t position) {
    throw_if_interrupted();
    inputs_.check();
    Request request{Request::Task::measure, sweep_.plan(position)};
    request.plan.checks.clear();
    request.plan.method.state = recorder_.outcomes()[position].state;
    Measurement measurement = ask(request).measurement;
    if (measurement.status != Status::ok) {
      listener_.notice(printable(fmt::format("warning: {} can't win, since it failed when it was measured again: {}",
                                             sweep_.space.describe(sweep_.points[position].index), measurement.error)) +
                       '\n');
    }
    add_figures(*sweep_.experiment, request.plan, measurement);
    return repeat_of(recorder_.outcomes()[position], measurement);
  }

  // The previous reply is stored while the worker handles this request, unless that would disturb a time on the host.
  Reply ask(const Request& request) {
    if (request.task == Request::Task::measure && !request.plan.method.gated()) catch_up();
    Reply reply;
    // What the first two builds write is their output. One might find its generated sources up to date.
    if (programs_ && programs_->build(request.plan) && ++builds_ <= 2) inputs_.forget_touched();
    if (programs_) reply.measurement = programs_->measure(request.plan);
    if (!programs_) reply = worker_.ask(request, [&] { catch_up(); });
    has_compiled_ = has_compiled_ || reply.has_compiled;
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

  void measure(uint32_t position, const HopelessTime& hopeless_us) {
    throw_if_interrupted();
    inputs_.check();
    Request request{Request::Task::measure, sweep_.plan(position)};
    auto obstacle = obstacle_to(request.plan, worker_.device());
    const bool can_run = !obstacle;
    if (!request.plan.checks.empty()) catch_up();
    if (!obstacle && !run_.predicted) obstacle = references_.provide(request.plan);
    request.plan.method.hopeless_us = hopeless_us(position);
    Measurement measurement = obstacle ? std::move(*obstacle) : ask(request).measurement;
    measurement.seconds_into_run = seconds_before_ + stopwatch_.seconds();
    if (measurement.status != Status::ok) measurement.code = code_uses(request.plan, worker_.device());
    const bool lacks_telemetry =
        measurement.status == Status::ok && !measurement.telemetry && !run_.predicted && !programs_;
    if (lacks_telemetry && !std::exchange(told_of_telemetry_, true))
      listener_.notice("going on without NVML (libnvidia-ml.so.1), so throttling and other processes go unnoticed\n");
    warn_of_loose_tolerances(position, measurement.verified);
    ++progress_.measured;
    if (measurement.status == Status::ok && may_count()) uncounted_.push_back(position);
    store_soon([this, position, can_run, plan = std::move(request.plan), result = std::move(measurement)]() mutable {
      recorder_.record_measurement(position, plan, result);
      if (result.status == Status::ok) {
        writer_.add_gaps({.traces = !plan.method.trace,
                          .counts = (run_.predicted || !plan.method.counts) && has_kernels_to_count(plan)});
      }
      const bool is_traced_already = programs_ && run_.purpose == "trace";
      if ((result.status == Status::ok && plan.method.trace && can_trace_) || is_traced_already) {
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
    progress_.aside = "tracing";
    for (; !untraced_.empty(); untraced_.pop_front()) {
      const uint32_t position = untraced_.front().first;
      inputs_.check();
      Request request{Request::Task::trace, sweep_.plan(position)};
      request.plan.method.state = untraced_.front().second.state;
      request.usual_us = untraced_.front().second.median_of(request.plan.method.gated() ? "gpu" : "wall");
      if (programs_) listener_.progress(progress_);
      auto answer = can_trace_ && !programs_ ? trace(position, request) : std::nullopt;
      auto record_program = programs_ ? programs_->trace(position, request.plan) : nullptr;
      store_soon([this, position, plan = std::move(request.plan), measurement = std::move(untraced_.front().second),
                  traced = std::move(answer), record_program] {
        if (record_program) record_program(recorder_);
        if (!record_program && !traced) writer_.add_gaps({.traces = true});
        recorder_.record_diagnosis(position,
                                   Evidence(plan, worker_.device(), &measurement, traced ? &*traced : nullptr), true);
      });
    }
    progress_.aside = "";
  }

  [[nodiscard]] bool may_count() const { return sweep_.experiment->measure.asks_for_counts() && !run_.predicted; }

  // A process that has read counters can't time anything afterwards, so they are read as late as can be.
  void count_batch() {
    trace_batch();
    progress_.aside = "reading counters";
    for (const uint32_t position : std::exchange(uncounted_, {})) {
      if (can_count_) count(position);
    }
    catch_up();
    progress_.aside = "";
  }

  // A point that can't be counted keeps its time, and the findings from its code.
  void count(uint32_t position) {
    throw_if_interrupted();
    inputs_.check();
    Request request{Request::Task::count, sweep_.plan(position)};
    if (!request.plan.method.counts || !has_kernels_to_count(request.plan)) return;
    request.plan.method.state = recorder_.outcomes()[position].state;
    listener_.progress(progress_);
    Reply reply = ask(request);
    if (reply.measurement.status == Status::ok) {
      return store_soon([this, position, counted = std::move(reply.counted)] {
        recorder_.record_counts(position, worker_.device(), counted);
      });
    }
    store_soon([this] { writer_.add_gaps({.counts = true}); });
    can_count_ = !reply.is_unavailable;
    const std::string point = sweep_.space.describe(sweep_.points[position].index);
    const std::string& error = reply.measurement.error;
    listener_.notice(fmt::format("going on without counters{}: {}\n",
                                 can_count_ && !point.empty() ? " of " + printable(point) : "",
                                 can_count_ ? error : how_to_allow_counters(error)));
  }

  // A point that can't be traced keeps its time.
  std::optional<Traced> trace(uint32_t position, const Request& request) {
    throw_if_interrupted();
    listener_.progress(progress_);
    Reply reply = ask(request);
    if (reply.measurement.status == Status::ok) return std::move(reply.traced);
    can_trace_ = !reply.is_unavailable;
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
    warn_of_unknown_kernels(*sweep_.experiment, recorder_.counted_kernels(), warnings);
    if (contest_) write_problems(store_, writer_.run_id(), contest_->rows());
    const std::string text = warnings.render() + (contest_ ? contest_->warnings().render() : "");
    if (!text.empty()) listener_.notice(text);
  }

  Sweep& sweep_;
  const RunRecord& run_;
  Worker& worker_;
  Store& store_;
  const Listener& listener_;
  RunWriter& writer_;
  Recorder recorder_;
  References references_;
  InputWatch inputs_;
  std::optional<ProgramPoints> programs_;  // if the file has `program`
  std::optional<Contest> contest_;         // if the file has `best`
  uint32_t first_new_ = 0;                 // the position of the first point that no round has taken yet
  Stopwatch stopwatch_, since_trace_;
  double seconds_before_ = 0;  // that the run had taken before it was resumed
  RunResult result_;
  Progress progress_;
  std::deque<std::pair<uint32_t, Measurement>> untraced_;  // without their samples
  std::vector<uint32_t> uncounted_;
  std::function<void()> unwritten_;
  std::optional<uint32_t> process_;       // of the last point
  std::set<size_t> loose_verifications_;  // that the user has been warned of
  bool has_compiled_ = false;             // Triton has, since the last look
  int builds_ = 0;                        // of a program
  bool can_trace_ = true;
  bool can_count_ = true;
  bool told_of_telemetry_ = false;
};

}  // namespace

RunResult run_sweep(Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store, const Listener& listener,
                    const std::optional<RunRecord>& unfinished) {
  const RunRecord run = unfinished ? *unfinished : describe_run(sweep, worker.device(), invocation, listener.notice);
  const ResumeKey key = resume_key_of(sweep, invocation);
  sweep.seed = run.seed;
  const auto checkpoints = unfinished ? read_checkpoints(store, run.run_id) : std::vector<Checkpoint>();
  if (unfinished && sweep.experiment->search) restore_search(sweep, run, checkpoints, worker.device());
  RunWriter writer = unfinished ? RunWriter(store, run) : RunWriter(store, run, key, columns_of(sweep));
  Supervisor supervisor(sweep, run, key.inputs, writer, worker, store, listener, invocation.chooses_gpu);
  supervisor.restore(checkpoints);
  return supervisor.run();
}

}  // namespace runner
