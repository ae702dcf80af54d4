#include "runner/run/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runner/diagnose/diagnose.hpp"
#include "runner/diagnose/waits.hpp"
#include "runner/run/counts.hpp"
#include "runner/run/program_rows.hpp"
#include "runner/run/rows.hpp"
#include "runner/store/counts.hpp"
#include "runner/store/programs.hpp"
#include "runner/store/tuning.hpp"
#include "runner/worker/channel.hpp"

namespace runner {
namespace {

using NamedValues = std::vector<std::pair<std::string, double>>;

// The median of each series, the rates, and what a program printed.
NamedValues own_metrics(const Experiment& experiment, const Measurement& measurement) {
  NamedValues metrics;
  for (const Series& series : measurement.series) metrics.emplace_back(series.name + "_us", series.median_us);
  metrics.insert(metrics.end(), measurement.rates.begin(), measurement.rates.end());
  for (const std::string& name : metrics_read(experiment)) {
    if (measurement.figures.values.contains(name)) metrics.emplace_back(name, measurement.figures.values.at(name));
  }
  std::erase_if(metrics, [&](const auto& metric) { return !is_name_free(experiment, metric.first); });
  return metrics;
}

}  // namespace

void Recorder::note_new_points() {
  const auto first = std::ssize(outcomes_);
  outcomes_.resize(sweep_.points.size());
  by_plan_.resize(sweep_.points.size());
  std::iota(by_plan_.begin() + first, by_plan_.end(), first);
  const auto measured_at = [&](uint32_t position) { return sweep_.points[position].measured_at; };
  std::ranges::stable_sort(by_plan_.begin() + first, by_plan_.end(), {}, measured_at);
  std::ranges::inplace_merge(by_plan_, by_plan_.begin() + first, {}, measured_at);
  for (const auto& [path, text] : sweep_.code->sources()) {
    if (stored_sources_.insert(path).second) writer_.add_source(path, text);
  }
  set_planned_points(store_, writer_.run_id(), std::ssize(outcomes_));
}

void Recorder::record_late_sharers(uint32_t first) {
  for (uint32_t position = first; position < outcomes_.size(); ++position) {
    const Point& point = sweep_.points[position];
    const Outcome& measured = outcomes_[point.measured_at];
    if (outcomes_[position].point_id != 0 || measured.point_id == 0) continue;
    outcomes_[position] = measured;
    outcomes_[position].point_id = add_sharing_point(store_, measured.point_id, static_cast<int64_t>(point.index),
                                                     params_json(sweep_.space, point.index));
  }
}

std::vector<uint32_t> Recorder::sharing(uint32_t position) const {
  const auto measured_at = [&](uint32_t other) { return sweep_.points[other].measured_at; };
  return {std::ranges::lower_bound(by_plan_, position, {}, measured_at),
          std::ranges::upper_bound(by_plan_, position, {}, measured_at)};
}

void Recorder::record_measurement(uint32_t position, const Plan& plan, Measurement& measurement) {
  PointRecord record = point_record(plan.method, measurement);
  add_figures(*sweep_.experiment, plan, measurement);
  const NamedValues metrics = own_metrics(*sweep_.experiment, measurement);
  Outcome outcome = outcome_of(measurement);
  for (const uint32_t sharer : sharing(position)) {
    record.position = static_cast<int64_t>(sweep_.points[sharer].index);
    record.params = params_json(sweep_.space, sweep_.points[sharer].index);
    outcome.point_id = writer_.add_point(record);
    outcomes_[sharer] = outcome;
    for (const auto& [name, value] : metrics) writer_.add_metric(outcome.point_id, name, value);
    for (const CodeUse& use : measurement.code) writer_.add_kernel(outcome.point_id, kernel_record(use));
    if (plan.program) write_program(store_, outcome.point_id, program_record(*plan.program));
    if (measurement.telemetry) writer_.add_telemetry(outcome.point_id, telemetry_record(*measurement.telemetry));
    if (const auto& reference = measurement.host_reference)
      writer_.add_reference(outcome.point_id, reference->name, reference->median_us, reference->copying_us);
    if (sharer != position) continue;
    for (Series& series : measurement.series)
      writer_.add_samples(outcome.point_id, series.name, std::exchange(series.samples_us, std::vector<double>()));
    writer_.add_checkpoint(outcome.point_id, checkpoint_of(measurement));
    record.same_as = outcome.point_id;
  }
}

void Recorder::record_program(uint32_t position, const UserCommand& program, const ProgramEvidence& evidence,
                              const ProgramRecord& record, const Findings& findings) {
  const bool has_trace = record.operations.has_value();
  writer_.add_gaps({.traces = !has_trace});
  if (has_trace) write_trace(evidence, !program.nvtx_range.empty(), outcomes_[position].point_id, writer_, store_);
  const auto [overlap, concurrency] = overlap_and_concurrency(evidence);
  for (const uint32_t sharer : sharing(position)) {
    write_program(store_, outcomes_[sharer].point_id, record);
    if (!has_trace) continue;
    outcomes_[sharer].overlap = overlap;
    outcomes_[sharer].concurrency = concurrency;
    for (const Finding& finding : findings) record_finding(sharer, finding);
  }
}

void Recorder::take_in(const Counts& counts, Outcome& outcome) {
  add_counter_figures(*sweep_.experiment, counts.kernels, outcome.figures);
  for (const CountRecord& kernel : counts.kernels) counted_kernels_.insert(kernel.bound.kernel);
}

void Recorder::record_counts(uint32_t position, const DeviceInfo& device, const std::vector<CountedKernel>& counted) {
  for (const uint32_t sharer : sharing(position)) {
    Outcome& outcome = outcomes_[sharer];
    const Counts counts = counts_of(sweep_.plan(sharer), device, counted, outcome.median_us.value_or(0),
                                    read_counts(store_, outcome.point_id).findings);
    write_counts(store_, outcome.point_id, counts);
    take_in(counts, outcome);
  }
}

bool Recorder::restore_counts(uint32_t position) {
  Outcome& outcome = outcomes_[position];
  const Counts counts = read_counts(store_, outcome.point_id);
  take_in(counts, outcome);
  return !counts.kernels.empty();
}

void Recorder::record_finding(uint32_t position, const Finding& finding) {
  writer_.add_finding(outcomes_[position].point_id, finding_record(finding));
}

void Recorder::restore(uint32_t position, const Checkpoint& point, const Measurement& measurement) {
  Outcome& outcome = outcomes_.at(position) = outcome_of(measurement);
  outcome.point_id = point.point_id;
  outcome.overlap = point.overlap;
  outcome.concurrency = point.concurrency;
}

void Recorder::record_operations(int64_t point_id, const Evidence& evidence) {
  const std::vector<Delay> delays = delays_of(evidence);
  std::optional<size_t> previous_step;
  for (const DeviceWork& work : evidence.traced->typical.work) {
    OperationRecord record = operation_record(evidence.plan, work);
    // Of a step with many operations, it is the first that waited.
    const bool is_first = std::exchange(previous_step, work.step) != work.step;
    if (is_first && work.step && !delays.empty() && delays[*work.step].cause != Delay::Cause::none) {
      record.waited_for = describe(evidence.plan, delays[*work.step]);
      record.waited_us = delays[*work.step].wait_us;
    }
    writer_.add_operation(point_id, record);
  }
}

// Points with an equal plan may have its steps on other lines. Each of those is diagnosed with its own plan, and gets
// its own operations.
void Recorder::record_diagnosis(uint32_t position, const Evidence& evidence, bool last_word) {
  Outcome& measured = outcomes_[position];
  if (last_word) writer_.set_diagnosed(measured.point_id);
  if (evidence.traced != nullptr) {
    if (!hides_transfers(evidence.plan)) measured.overlap = overlap_of(evidence.traced->typical);
    measured.concurrency = concurrency_of(evidence.traced->typical);
  }
  const auto record = [&](uint32_t sharer, const Diagnosis& diagnosis) {
    Outcome& outcome = outcomes_[sharer];
    outcome.overlap = measured.overlap;
    outcome.concurrency = measured.concurrency;
    if (outcome.concurrency)
      writer_.set_traced(outcome.point_id, outcome.overlap, *outcome.concurrency, diagnosis.ideal_us);
    for (const Finding& finding : diagnosis.findings) record_finding(sharer, finding);
  };
  const Diagnosis diagnosis = diagnose(evidence);
  if (evidence.traced != nullptr) record_operations(measured.point_id, evidence);
  for (const uint32_t sharer : sharing(position)) {
    if (sweep_.points[sharer].steps_hash == sweep_.points[position].steps_hash) {
      record(sharer, diagnosis);
      continue;
    }
    const Plan plan = sweep_.plan(sharer);
    const Evidence own(plan, evidence.device, evidence.measurement, evidence.traced);
    record(sharer, diagnose(own));
    if (own.traced != nullptr) record_operations(outcomes_[sharer].point_id, own);
  }
}

}  // namespace runner
