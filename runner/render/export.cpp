// Stored runs as JSON and CSV. The fields have the names of the store's columns.
#include <algorithm>

#include "runner/render/best.hpp"
#include "runner/render/bounds.hpp"
#include "runner/render/effect_output.hpp"
#include "runner/render/findings.hpp"
#include "runner/render/json_output.hpp"
#include "runner/render/report.hpp"
#include "runner/store/names.hpp"

namespace runner {
namespace {

Json run_fields(const RunRecord& run) {
  return {{"experiment", run.experiment},
          {"run_id", run.run_id},
          {"run_uuid", run.run_uuid},
          {"batch", run.batch},
          {"purpose", run.purpose},
          {"shard", text_or_null(run.shard)},
          {"question", text_or_null(run.question)},
          {"file", run.file},
          {"started_at", run.started_at},
          {"finished_at", text_or_null(run.finished_at)},
          {"pruned_at", text_or_null(run.pruned_at)},
          {"status", run.status},
          {"filtered", run.filtered},
          {"predicted", run.predicted},
          {"planned_points", run.planned_points},
          {"host", run.host},
          {"gpu", run.gpu},
          {"gpu_uuid", text_or_null(run.gpu_uuid)},
          {"driver", text_or_null(run.driver)},
          {"toolkit", text_or_null(run.toolkit)},
          {"pcie_link", text_or_null(run.pcie_link)},
          {"numa_node", or_null(run.numa_node)},
          {"runner_version", run.runner_version},
          {"git_commit", text_or_null(run.git_commit)},
          {"git_dirty", or_null(run.git_dirty)},
          {"seed", run.seed},
          {"arguments", Json::parse(run.arguments)},
          {"environment", Json::parse(run.environment)},
          {"tags", Json::parse(run.tags)}};
}

Json result_fields(const PointRecord& point, bool predicted) {
  return {{"status", point.status},
          {"predicted", predicted},
          {"median_us", or_null(point.median_us)},
          {"min_us", or_null(point.min_us)},
          {"ci_low_us", or_null(point.ci_low_us)},
          {"ci_high_us", or_null(point.ci_high_us)},
          {"speedup", or_null(point.speedup)},
          {"overlap", or_null(point.overlap)},
          {"concurrency", or_null(point.concurrency)},
          {"ideal_us", or_null(point.ideal_us)},
          {"samples", point.samples},
          {"stop_reason", text_or_null(point.stop_reason)},
          {"clock", point.clock},
          {"cache", point.cache},
          {"error", text_or_null(point.error)},
          {"point_id", point.point_id},
          {"baseline_id", or_null(point.baseline_id)},
          {"same_as", or_null(point.same_as)}};
}

// The fields that yielding_result_columns() lists.
Json yielding_fields(const PointRecord& point) {
  return {{"state", text_or_null(point.state)}, {"doubtful", point.doubtful}};
}

Json metric_fields(const StoredRun& run, const StoredPoint& point) {
  Json metrics = Json::object();
  for (size_t i = 0; i < run.columns.size(); ++i) {
    if (run.columns[i].kind != Column::Kind::parameter) metrics[run.columns[i].name] = or_null(point.metrics[i]);
  }
  return metrics;
}

}  // namespace

Json kernel_fields(const KernelRecord& kernel) {
  return {{"name", kernel.name},
          {"source_name", kernel.source_name},
          {"code_hash", text_or_null(kernel.code_hash)},
          {"compiler", text_or_null(kernel.compiler)},
          {"block", text_or_null(kernel.block)},
          {"registers", or_null(kernel.registers)},
          {"shared_bytes", or_null(kernel.shared_bytes)},
          {"local_bytes", or_null(kernel.local_bytes)},
          {"spill_bytes", or_null(kernel.spill_bytes)},
          {"occupancy", or_null(kernel.occupancy)},
          {"bound_by", text_or_null(kernel.bound_by)},
          {"share_of_peak", or_null(kernel.share_of_peak)}};
}

void print_run_as_json(const StoredRun& run, const std::vector<size_t>& points) {
  Json header = run_fields(run.record);
  Json& expectations = header["expectations"] = Json::array();
  for (const ExpectationRecord& expectation : run.expectations) {
    expectations.push_back({{"number", expectation.number},
                            {"line", expectation.line},
                            {"that", expectation.that},
                            {"condition", text_or_null(expectation.condition)},
                            {"point_id", or_null(expectation.point_id)},
                            {"outcome", expectation.outcome},
                            {"detail", text_or_null(expectation.detail)}});
  }
  if (!run.problems.empty()) header["best"] = best_fields(run);
  const ShownParameters parameters(run);
  header["effects"] = effect_fields(effects_of(run, parameters), parameters);
  print_json_with_points(header, points.size(), [&](size_t i) {
    const StoredPoint& point = run.points[points[i]];
    Json fields{{"params", Json::parse(point.record.params)}};
    fields.update(result_fields(point.record, run.record.predicted));
    fields.update(yielding_fields(point.record));
    fields["metrics"] = metric_fields(run, point);
    Json& kernels = fields["kernels"] = Json::array();
    for (const KernelRecord& kernel : point.kernels) kernels.push_back(kernel_fields(kernel));
    Json& bounds = fields["bounds"] = Json::array();
    for (const BoundRecord& bound : point.bounds) bounds.push_back(bound_fields(bound));
    Json& findings = fields["findings"] = Json::array();
    for (const FindingRecord& finding : point.findings) findings.push_back(finding_fields(finding));
    return fields;
  });
}

void print_run_as_csv(const StoredRun& run, const std::vector<size_t>& points) {
  const auto row_of = [&](const StoredPoint& point, const Json& params) {
    Json fields{{"experiment", run.record.experiment}, {"run_id", run.record.run_id}};
    for (const Column& column : run.columns) {
      if (column.kind == Column::Kind::parameter) fields[column_name(column.name)] = params.at(column.name);
    }
    fields.update(result_fields(point.record, run.record.predicted));
    fields.update(metric_fields(run, point));
    for (const Json later = yielding_fields(point.record); const auto& field : later.items()) {
      const auto takes_it = [&](const Column& column) { return equal_ignoring_case(column.name, field.key()); };
      if (std::ranges::none_of(run.columns, takes_it)) fields[field.key()] = field.value();
    }
    return fields;
  };
  Table table;
  for (const size_t place : points)
    add_row(table, row_of(run.points[place], Json::parse(run.points[place].record.params)));
  if (points.empty()) {
    // A blank point gives the headings, so that a program can read a table without rows too.
    StoredPoint blank;
    blank.metrics.resize(run.columns.size());
    Json params;
    for (const Column& column : run.columns) params[column.name] = nullptr;
    add_row(table, row_of(blank, params));
    table.rows.clear();
  }
  print(render(table, Format::csv));
}

void print_runs(const std::vector<RunSummary>& runs, Format format) {
  const bool for_people = format == Format::table || format == Format::markdown;
  std::vector<Json> objects;
  for (const auto& [run, points, ok_points] : runs) {
    if (!for_people) {
      objects.push_back(run_fields(run));
      objects.back().update({{"points", points}, {"ok_points", ok_points}});
      continue;
    }
    Words tags;
    for (const Json all = Json::parse(run.tags); const auto& tag : all.items()) {
      tags.push_back(tag.key() + "=" + tag.value().get<std::string>());
    }
    objects.push_back(
        {{"run", run.run_id},
         {"experiment", run.experiment},
         {"started (UTC)", run.started_at.substr(0, 10) + " " + run.started_at.substr(11, 8)},
         {"status", run.status + (run.filtered ? ", filtered" : "") + (run.predicted ? ", predicted" : "")},
         {"points", points},
         {"ok", ok_points},
         {"gpu", run.gpu},
         {"commit", run.git_commit.substr(0, 8) + (run.git_dirty.value_or(false) ? " (dirty)" : "")},
         {"tags", joined(tags)}});
  }
  print_objects(objects, format);
}

}  // namespace runner
