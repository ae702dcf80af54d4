#include "runner/run/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runner/diagnose/diagnose.hpp"
#include "runner/measure/trace.hpp"
#include "runner/run/rows.hpp"
#include "runner/schedule/clock.hpp"
#include "runner/worker/channel.hpp"

namespace runner {
namespace {

using NamedValues = std::vector<std::pair<std::string, double>>;

std::map<std::string, double> rates_of(const Plan& plan, const Measurement& measurement) {
  std::map<std::string, double> rates;
  const double time_ns = measurement.median_us.value_or(0) * 1e3;
  if (time_ns <= 0) return rates;
  const auto [bytes, flops] = work_inside_clock(plan);
  if (bytes > 0) rates["gb_per_s"] = bytes / time_ns;
  if (flops > 0) rates["gflop_per_s"] = flops / time_ns;
  return rates;
}

// The median of each series, and the rates.
NamedValues own_metrics(const Experiment& experiment, const Measurement& measurement) {
  NamedValues metrics;
  for (const Series& series : measurement.series) metrics.emplace_back(series.name + "_us", series.median_us);
  metrics.insert(metrics.end(), measurement.rates.begin(), measurement.rates.end());
  std::erase_if(metrics, [&](const auto& metric) { return !is_name_free(experiment, metric.first); });
  return metrics;
}

Outcome outcome_of(const Measurement& measurement) {
  Outcome outcome{0, measurement.status, measurement.median_us, std::nullopt, std::nullopt, {}, measurement.rates};
  for (const Series& series : measurement.series) outcome.medians_us.emplace_back(series.name, series.median_us);
  return outcome;
}

}  // namespace

Recorder::Recorder(const Sweep& sweep, Store& store, RunWriter& writer)
    : sweep_(sweep), writer_(writer), same_code_(sweep), outcomes_(sweep.points.size()), by_plan_(sweep.points.size()) {
  std::iota(by_plan_.begin(), by_plan_.end(), 0);
  std::ranges::stable_sort(by_plan_, {}, [&](uint32_t position) { return sweep.points[position].measured_at; });
  Transaction transaction(store);
  for (const auto& [path, text] : sweep.code->sources()) writer_.add_source(path, text);
  transaction.commit();
}

std::vector<uint32_t> Recorder::sharing(uint32_t position) const {
  const auto measured_at = [&](uint32_t other) { return sweep_.points[other].measured_at; };
  return {std::ranges::lower_bound(by_plan_, position, {}, measured_at),
          std::ranges::upper_bound(by_plan_, position, {}, measured_at)};
}

void Recorder::record_measurement(uint32_t position, const Plan& plan, Measurement& measurement) {
  PointRecord record = point_record(plan.method, measurement);
  measurement.rates = rates_of(plan, measurement);
  const NamedValues metrics = own_metrics(*sweep_.experiment, measurement);
  Outcome outcome = outcome_of(measurement);
  for (const uint32_t sharer : sharing(position)) {
    record.position = sharer;
    record.params = params_json(sweep_.space, sweep_.points[sharer].index);
    outcome.point_id = writer_.add_point(record);
    outcomes_[sharer] = outcome;
    for (const auto& [name, value] : metrics) writer_.add_metric(outcome.point_id, name, value);
    for (const CodeUse& use : measurement.code) writer_.add_kernel(outcome.point_id, kernel_record(use));
    for (const Finding& finding : same_code_.at(sharer)) record_finding(sharer, finding);
    if (measurement.telemetry) writer_.add_telemetry(outcome.point_id, telemetry_record(*measurement.telemetry));
    if (sharer != position) continue;
    for (Series& series : measurement.series)
      writer_.add_samples(outcome.point_id, series.name, std::exchange(series.samples_us, std::vector<double>()));
    writer_.add_checkpoint(outcome.point_id, checkpoint_of(measurement));
    record.same_as = outcome.point_id;
  }
}

void Recorder::record_finding(uint32_t position, const Finding& finding) {
  const int64_t point_id = outcomes_[position].point_id;
  writer_.add_finding(point_id, finding_record(finding));
  if (casts_doubt(finding.code)) writer_.set_doubtful(point_id);
}

void Recorder::restore(const Checkpoint& point, const Measurement& measurement) {
  Outcome& outcome = outcomes_.at(point.position) = outcome_of(measurement);
  outcome.point_id = point.point_id;
  outcome.overlap = point.overlap;
  outcome.concurrency = point.concurrency;
}

void Recorder::record_operations(int64_t point_id, const Evidence& evidence, const std::vector<Delay>& delays) {
  std::optional<size_t> previous_step;
  for (const TracedOperation& traced : evidence.traced->typical) {
    OperationRecord record = operation_record(evidence.plan, traced);
    // Of a step with many operations, it is the first that waited.
    if (std::exchange(previous_step, traced.step) != traced.step && !delays.empty() &&
        delays[traced.step].cause != Delay::Cause::none) {
      record.waited_for = describe(evidence.plan, delays[traced.step]);
      record.waited_us = delays[traced.step].wait_us;
    }
    writer_.add_operation(point_id, record);
  }
}

void Recorder::record_diagnosis(uint32_t position, const Evidence& evidence, bool last_word) {
  const Diagnosis diagnosis = diagnose(evidence);
  Outcome& measured = outcomes_[position];
  if (last_word) writer_.set_diagnosed(measured.point_id);
  if (evidence.traced != nullptr) {
    record_operations(measured.point_id, evidence, diagnosis.delays);
    if (!hides_transfers(evidence.plan)) measured.overlap = overlap_of(evidence.traced->typical);
    measured.concurrency = concurrency_of(evidence.traced->typical, evidence.plan);
  }
  for (const uint32_t sharer : sharing(position)) {
    Outcome& outcome = outcomes_[sharer];
    outcome.overlap = measured.overlap;
    outcome.concurrency = measured.concurrency;
    if (outcome.concurrency)
      writer_.set_traced(outcome.point_id, outcome.overlap, *outcome.concurrency, diagnosis.ideal_us);
    for (const Finding& finding : diagnosis.findings) record_finding(sharer, finding);
  }
}

}  // namespace runner
