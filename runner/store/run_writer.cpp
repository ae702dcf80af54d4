#include "runner/store/run_writer.hpp"

#include <cmath>

#include <fmt/format.h>

#include "runner/store/point_rows.hpp"
#include "runner/store/tuning.hpp"
#include "runner/store/views.hpp"
#include "runner/support/hash.hpp"

namespace runner {
namespace {

template <class... Fields>
void write_row(const Store& store, SQLite::Statement& statement, const Fields&... fields) {
  sql::guarded(store, [&] {
    // After a failure, reset() would throw that failure again.
    statement.tryReset();
    sql::with(statement, fields...).exec();
  });
}

// Samples are most of a store's rows, and running a statement costs more than inserting a row.
constexpr size_t samples_at_once = 10;

// Takes the point, the metric, the first sample's number and then the values. OR FAIL spares SQLite a journal for the
// statement, which isn't needed since an error undoes the whole transaction.
std::string insert_samples(size_t count) {
  Words rows;
  for (size_t i = 0; i < count; ++i) rows.push_back(fmt::format("(?1, ?2, ?3 + {}, ?{})", i, i + 4));
  return "INSERT OR FAIL INTO samples (point_id, metric, sample, value_us) VALUES " + joined(rows);
}

}  // namespace

struct RunWriter::Statements {
  SQLite::Database& database;
  SQLite::Statement start{
      database,
      "INSERT INTO runs (started_at, status, run_uuid, batch, experiment, question, file, filtered, predicted,"
      " planned_points, host, gpu, gpu_uuid, driver, toolkit, runner_version, git_commit, git_dirty, seed, arguments,"
      " environment, tags, shard, purpose, source, pcie_link, numa_node)"
      " VALUES (strftime('%Y-%m-%dT%H:%M:%fZ'), 'running',"
      " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement finish{database,
                           "UPDATE runs SET status = ?, finished_at = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE run_id = ?"};
  SQLite::Statement column{database,
                           "INSERT INTO runner_columns (run_id, position, name, kind, unit, axis, role)"
                           " VALUES (?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement point{database,
                          "INSERT INTO runner_points (run_id, position, params, status, error, clock, cache, samples,"
                          " median_us, min_us, ci_low_us, ci_high_us, stop_reason, same_as, state, tick_us)"
                          " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement sample{database, insert_samples(1)};
  SQLite::Statement samples{database, insert_samples(samples_at_once)};
  SQLite::Statement metric{database, "INSERT OR REPLACE INTO metrics (point_id, name, value) VALUES (?, ?, ?)"};
  SQLite::Statement operation{
      database,
      "INSERT INTO operations (point_id, step, step_line, step_id, kind, name, stream, start_us, end_us,"
      " bytes, grid, block, waited_for, waited_us) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement expectation{
      database,
      "INSERT INTO expectations (run_id, point_id, number, line, that, condition, outcome, detail)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement kernel{
      database,
      "INSERT INTO kernels (point_id, name, source_name, code_hash, compiler, block, registers,"
      " shared_bytes, local_bytes, spill_bytes, occupancy) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement finding{database, sql::insert_for_point("findings", finding_columns)};
  SQLite::Statement reference{
      database, "INSERT INTO runner_references (point_id, name, median_us, copying_us) VALUES (?, ?, ?, ?)"};
  SQLite::Statement telemetry{
      database,
      "INSERT INTO telemetry (point_id, sm_clock_mhz, memory_clock_mhz, other_processes, throttle_reasons,"
      " temperature_c, power_w, energy_j) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"};
  SQLite::Statement text{database, "INSERT OR IGNORE INTO runner_texts (hash, text) VALUES (?, coalesce(?, ''))"};
  SQLite::Statement source{database, "INSERT OR IGNORE INTO runner_sources (run_id, path, hash) VALUES (?, ?, ?)"};
  SQLite::Statement traced{database,
                           "UPDATE runner_points SET overlap = ?, concurrency = ?, ideal_us = ? WHERE point_id = ?"};
  SQLite::Statement doubtful{database, "UPDATE runner_points SET doubtful = 1 WHERE point_id = ? AND status = 'ok'"};
  SQLite::Statement baseline{database, "UPDATE runner_points SET baseline_id = ?, speedup = ? WHERE point_id = ?"};
  SQLite::Statement checkpoint{database, "INSERT INTO runner_checkpoints VALUES (?, ?, 0)"};
  SQLite::Statement gaps{
      database,
      "UPDATE runner_origins SET lacks_traces = lacks_traces OR ?1, lacks_counts = lacks_counts OR ?2"
      " WHERE run_id = ?3 AND (?1 > lacks_traces OR ?2 > lacks_counts)"};
  SQLite::Statement diagnosed{database, "UPDATE runner_checkpoints SET diagnosed = 1 WHERE point_id = ?"};
};

RunWriter::RunWriter(Store& store, const RunRecord& run, const ResumeKey& key, const std::vector<Column>& columns)
    : store_(store),
      experiment_(run.experiment),
      statements_(sql::guarded(store, [&] { return std::make_unique<Statements>(store.database()); })) {
  Transaction transaction(store_);
  write_row(store_, statements_->start, run.run_uuid, run.batch, run.experiment, run.question, run.file, run.filtered,
            run.predicted, run.planned_points, run.host, run.gpu, run.gpu_uuid, run.driver, run.toolkit,
            run.runner_version, run.git_commit, run.git_dirty, run.seed, run.arguments, run.environment, run.tags,
            run.shard, run.purpose, run.source, run.pcie_link, run.numa_node);
  run_id_ = store_.database().getLastInsertRowid();
  store_.claim(run_id_);
  sql::execute(store_, "INSERT INTO runner_origins (run_id, selection, plans, program) VALUES (?, ?, ?, ?)", run_id_,
               key.selection, key.plans, key.program);
  for (const auto& [path, hash] : key.inputs)
    sql::execute(store_, "INSERT INTO runner_inputs (run_id, path, hash) VALUES (?, ?, ?)", run_id_, path, hash);
  for (size_t position = 0; position < columns.size(); ++position) {
    const Column& column = columns[position];
    write_row(store_, statements_->column, run_id_, position, column.name,
              std::string(sql::column_kinds.at(static_cast<size_t>(column.kind))), column.unit, column.axis,
              column.role);
  }
  sql::execute(store_,
               "UPDATE runs SET units = (SELECT json_group_object(name, unit) FROM runner_columns"
               " WHERE run_id = ?1 AND unit IS NOT NULL) WHERE run_id = ?1",
               run_id_);
  if (!views_suit(store_, experiment_, run_id_)) refresh_views(store_, experiment_);
  transaction.commit();
}

RunWriter::RunWriter(Store& store, const RunRecord& run)
    : store_(store),
      experiment_(run.experiment),
      run_id_(run.run_id),
      statements_(sql::guarded(store, [&] { return std::make_unique<Statements>(store.database()); })) {
  Transaction transaction(store_);
  if (sql::execute(
          store_,
          "UPDATE runs SET status = 'running', finished_at = NULL, pruned_at = NULL WHERE run_id = ? AND status IN "
          "('interrupted', 'aborted')",
          run_id_) == 0)
    throw UsageError(fmt::format("run {} can't be resumed: another runner has it", run_id_));
  store_.claim(run_id_);
  sql::execute(store_, "DELETE FROM expectations WHERE run_id = ?", run_id_);
  delete_problems(store_, run_id_);
  // These points are diagnosed again, which brings back their findings and any doubt that those cast.
  const std::string undiagnosed =
      "point_id IN (SELECT point_id FROM runner_points WHERE run_id = ? AND"
      " coalesce(same_as, point_id) IN (SELECT point_id FROM runner_checkpoints WHERE NOT diagnosed))";
  sql::execute(store_, "DELETE FROM findings WHERE " + undiagnosed, run_id_);
  sql::execute(store_, "UPDATE runner_points SET doubtful = 0 WHERE " + undiagnosed, run_id_);
  transaction.commit();
}

RunWriter::~RunWriter() = default;

int64_t RunWriter::add_point(const PointRecord& point) {
  write_row(store_, statements_->point, run_id_, point.position, point.params, point.status, point.error, point.clock,
            point.cache, point.samples, point.median_us, point.min_us, point.ci_low_us, point.ci_high_us,
            point.stop_reason, point.same_as, point.state, point.tick_us);
  return store_.database().getLastInsertRowid();
}

void RunWriter::add_samples(int64_t point_id, const std::string& metric, std::span<const double> values_us) {
  for (size_t done = 0; done < values_us.size();) {
    const size_t count = values_us.size() - done >= samples_at_once ? samples_at_once : 1;
    SQLite::Statement& statement = count == 1 ? statements_->sample : statements_->samples;
    sql::guarded(store_, [&] {
      statement.tryReset();
      sql::with(statement, point_id, metric, done);
      for (size_t i = 0; i < count; ++i) statement.bind(static_cast<int>(i) + 4, values_us[done + i]);
      statement.exec();
    });
    done += count;
  }
}

void RunWriter::add_metric(int64_t point_id, const std::string& name, double value) {
  // SQLite has no NaN, and JSON no infinity.
  if (std::isfinite(value)) write_row(store_, statements_->metric, point_id, name, value);
}

void RunWriter::add_reference(int64_t point_id, const std::string& name, double median_us, double copying_us) {
  write_row(store_, statements_->reference, point_id, name, median_us, copying_us);
}

void RunWriter::add_operation(int64_t point_id, const OperationRecord& operation) {
  write_row(store_, statements_->operation, point_id, operation.step, operation.step_line, operation.step_id,
            operation.kind, operation.name, operation.stream, operation.start_us, operation.end_us, operation.bytes,
            operation.grid, operation.block, operation.waited_for, operation.waited_us);
}

void RunWriter::add_kernel(int64_t point_id, const KernelRecord& kernel) {
  write_row(store_, statements_->kernel, point_id, kernel.name, kernel.source_name, kernel.code_hash, kernel.compiler,
            kernel.block, kernel.registers, kernel.shared_bytes, kernel.local_bytes, kernel.spill_bytes,
            kernel.occupancy);
}

void RunWriter::add_finding(int64_t point_id, const FindingRecord& finding) {
  std::apply([&](const auto&... fields) { write_row(store_, statements_->finding, point_id, fields...); },
             fields_of_finding(finding));
  if (finding.casts_doubt()) write_row(store_, statements_->doubtful, point_id);
}

void RunWriter::add_telemetry(int64_t point_id, const TelemetryRecord& telemetry) {
  write_row(store_, statements_->telemetry, point_id, telemetry.sm_clock_mhz, telemetry.memory_clock_mhz,
            telemetry.other_processes, telemetry.throttle_reasons, telemetry.temperature_c, telemetry.power_w,
            telemetry.energy_j);
}

void RunWriter::add_source(const std::string& path, const std::string& text) {
  const std::string hash = hash_text(text);
  write_row(store_, statements_->text, hash, text);
  write_row(store_, statements_->source, run_id_, path, hash);
}

void RunWriter::add_expectation(const ExpectationRecord& expectation) {
  write_row(store_, statements_->expectation, run_id_, expectation.point_id, expectation.number, expectation.line,
            expectation.that, expectation.condition, expectation.outcome, expectation.detail);
}

void RunWriter::set_traced(int64_t point_id, std::optional<double> overlap, int64_t concurrency,
                           std::optional<double> ideal_us) {
  write_row(store_, statements_->traced, overlap, concurrency, ideal_us, point_id);
}

void RunWriter::set_baseline(int64_t point_id, int64_t baseline_id, std::optional<double> speedup) {
  write_row(store_, statements_->baseline, baseline_id, speedup, point_id);
}

void RunWriter::add_checkpoint(int64_t point_id, const std::string& measurement) {
  write_row(store_, statements_->checkpoint, point_id, sql::Bytes{measurement});
}

void RunWriter::add_gaps(Gaps gaps) { write_row(store_, statements_->gaps, gaps.traces, gaps.counts, run_id_); }

void RunWriter::set_diagnosed(int64_t point_id) { write_row(store_, statements_->diagnosed, point_id); }

void RunWriter::finish(const std::string& status) {
  write_row(store_, statements_->finish, status, run_id_);
  if (status == "complete") sql::delete_of_run(store_, "runner_checkpoints", run_id_);
  refresh_latest_view(store_, experiment_);
}

void write_control(Store& store, int64_t run_id, int64_t measured_point_id, const FindingRecord& finding) {
  Transaction transaction(store);
  sql::guarded(store, [&] {
    SQLite::Statement update(
        store.database(),
        "UPDATE findings SET control_speedup = ?, control = ?, minor = ? WHERE code = ? AND line IS ? AND step_id IS ?"
        " AND point_id IN (SELECT point_id FROM runner_points WHERE run_id = ? AND coalesce(same_as, point_id) = ?)");
    sql::with(update, finding.control_speedup, finding.control, finding.minor, finding.code, finding.line,
              finding.step_id, run_id, measured_point_id)
        .exec();
  });
  transaction.commit();
}

}  // namespace runner
