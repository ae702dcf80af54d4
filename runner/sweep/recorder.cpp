#include "runner/sweep/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runner/measure/trace.hpp"
#include "runner/sweep/rows.hpp"

namespace runner {
namespace {

using NamedValues = std::vector<std::pair<std::string, double>>;

// Throughput, from the steps' `bytes` and `flops`, and the median of each series.
NamedValues own_metrics(const Experiment& experiment, const Plan& plan, const Measurement& measurement) {
  NamedValues metrics;
  for (const Series& series : measurement.series) metrics.emplace_back(series.name + "_us", series.median_us);
  double bytes = 0;
  double flops = 0;
  for_each_timed(plan, [&](const Operation& operation) {
    if (const Invoked* invoked = invoked_by(operation.action)) {
      bytes += invoked->bytes;
      flops += invoked->flops;
    }
  });
  if (const double time_ns = measurement.median_us.value_or(0) * 1e3; time_ns > 0) {
    if (bytes > 0) metrics.emplace_back("gb_per_s", bytes / time_ns);
    if (flops > 0) metrics.emplace_back("gflop_per_s", flops / time_ns);
  }
  std::erase_if(metrics, [&](const auto& metric) { return !is_name_free(experiment, metric.first); });
  return metrics;
}

}  // namespace

Recorder::Recorder(const Sweep& sweep, Store& store, RunWriter& writer)
    : sweep_(sweep),
      store_(store),
      writer_(writer),
      same_code_(sweep),
      outcomes_(sweep.points.size()),
      by_plan_(sweep.points.size()) {
  std::iota(by_plan_.begin(), by_plan_.end(), 0);
  std::ranges::stable_sort(by_plan_, {}, [&](uint32_t position) { return sweep.points[position].measured_at; });
  Transaction transaction(store_);
  for (const auto& [path, text] : sweep.code->sources()) writer_.add_source(path, text);
  transaction.commit();
}

std::vector<uint32_t> Recorder::sharing(uint32_t position) const {
  const auto measured_at = [&](uint32_t other) { return sweep_.points[other].measured_at; };
  return {std::ranges::lower_bound(by_plan_, position, {}, measured_at),
          std::ranges::upper_bound(by_plan_, position, {}, measured_at)};
}

void Recorder::record_measurement(uint32_t position, const Plan& plan, const Measurement& measurement) {
  PointRecord record = point_record(plan.method, measurement);
  const NamedValues metrics = own_metrics(*sweep_.experiment, plan, measurement);
  Outcome outcome{0, measurement.status, measurement.median_us, std::nullopt, std::nullopt, {}};
  for (const Series& series : measurement.series) outcome.medians_us.emplace_back(series.name, series.median_us);

  Transaction transaction(store_);
  for (const uint32_t sharer : sharing(position)) {
    record.position = sharer;
    record.params = params_json(sweep_.space, sweep_.points[sharer].index);
    outcome.point_id = writer_.add_point(record);
    outcomes_[sharer] = outcome;
    for (const auto& [name, value] : metrics) writer_.add_metric(outcome.point_id, name, value);
    for (const CodeUse& use : measurement.code) writer_.add_kernel(outcome.point_id, kernel_record(use));
    for (const Finding& finding : same_code_.at(sharer)) {
      writer_.add_finding(outcome.point_id, {finding.code, finding.message, finding.remedy, std::nullopt});
    }
    if (sharer != position) continue;
    for (const Series& series : measurement.series)
      writer_.add_samples(outcome.point_id, series.name, series.samples_us);
    record.same_as = outcome.point_id;
  }
  transaction.commit();
}

void Recorder::record_trace(uint32_t position, const Plan& plan, const Trace& trace) {
  const auto overlap = hides_transfers(plan) ? std::nullopt : overlap_of(trace);
  const int64_t concurrency = concurrency_of(trace, plan);
  Transaction transaction(store_);
  for (const TracedOperation& traced : trace) {
    writer_.add_operation(outcomes_[position].point_id, operation_record(plan, traced));
  }
  for (const uint32_t sharer : sharing(position)) {
    outcomes_[sharer].overlap = overlap;
    outcomes_[sharer].concurrency = concurrency;
    writer_.set_overlap(outcomes_[sharer].point_id, overlap, concurrency);
  }
  transaction.commit();
}

}  // namespace runner
