#include "runner/store/read.hpp"

#include <algorithm>

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>

#include "runner/store/point_rows.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

constexpr std::string_view columns_of_runs =
    "run_id, run_uuid, batch, experiment, question, file, started_at, finished_at, status, filtered, predicted,"
    " planned_points, host, gpu, gpu_uuid, driver, toolkit, runner_version, git_commit, git_dirty, seed, arguments,"
    " environment, tags, shard, pruned_at, purpose, pcie_link, numa_node";

template <class... Fields>
bool next_run(SQLite::Statement& query, RunRecord& run, Fields&... more) {
  return sql::next_row(query, run.run_id, run.run_uuid, run.batch, run.experiment, run.question, run.file,
                       run.started_at, run.finished_at, run.status, run.filtered, run.predicted, run.planned_points,
                       run.host, run.gpu, run.gpu_uuid, run.driver, run.toolkit, run.runner_version, run.git_commit,
                       run.git_dirty, run.seed, run.arguments, run.environment, run.tags, run.shard, run.pruned_at,
                       run.purpose, run.pcie_link, run.numa_node, more...);
}

void read_columns(Store& store, StoredRun& run) {
  SQLite::Statement query(store.database(),
                          "SELECT name, kind, unit, axis, role FROM runner_columns WHERE run_id = ? ORDER BY position");
  sql::with(query, run.record.run_id);
  std::string kind;
  for (Column column; sql::next_row(query, column.name, kind, column.unit, column.axis, column.role);) {
    column.kind = static_cast<Column::Kind>(std::ranges::find(sql::column_kinds, kind) - sql::column_kinds.begin());
    run.columns.push_back(column);
  }
}

void read_points(Store& store, StoredRun& run) {
  SQLite::Statement points(store.database(),
                           "SELECT point_id, position, params, status, error, clock, cache, samples, median_us, min_us,"
                           " ci_low_us, ci_high_us, stop_reason, same_as, baseline_id, concurrency, speedup, overlap,"
                           " ideal_us, state, doubtful FROM runner_points WHERE run_id = ? ORDER BY position");
  SQLite::Statement metrics(store.database(), "SELECT name, value FROM metrics WHERE point_id = ?");
  sql::with(points, run.record.run_id);
  for (PointRecord p;
       sql::next_row(points, p.point_id, p.position, p.params, p.status, p.error, p.clock, p.cache, p.samples,
                     p.median_us, p.min_us, p.ci_low_us, p.ci_high_us, p.stop_reason, p.same_as, p.baseline_id,
                     p.concurrency, p.speedup, p.overlap, p.ideal_us, p.state, p.doubtful);) {
    StoredPoint& point =
        run.points.emplace_back(StoredPoint{p, std::vector<std::optional<double>>(run.columns.size()), {}, {}});
    sql::with(metrics, p.point_id);
    std::string name;
    for (double value = 0; sql::next_row(metrics, name, value);) {
      const auto column = std::ranges::find(run.columns, name, &Column::name);
      if (column != run.columns.end()) point.metrics[static_cast<size_t>(column - run.columns.begin())] = value;
    }
  }
}

void read_kernels_and_findings(Store& store, StoredRun& run) {
  SQLite::Statement kernels(
      store.database(),
      "SELECT name, source_name, code_hash, compiler, block, registers, shared_bytes, local_bytes,"
      " spill_bytes, occupancy, bound_by, share_of_peak FROM kernels WHERE point_id = ? ORDER BY rowid");
  PointReader reader(store);
  for (StoredPoint& point : run.points) {
    sql::with(kernels, point.record.point_id);
    for (KernelRecord k;
         sql::next_row(kernels, k.name, k.source_name, k.code_hash, k.compiler, k.block, k.registers, k.shared_bytes,
                       k.local_bytes, k.spill_bytes, k.occupancy, k.bound_by, k.share_of_peak);) {
      point.kernels.push_back(k);
    }
    point.findings = reader.findings(point.record.point_id);
    point.bounds = reader.bounds(point.record.point_id);
  }
}

void read_expectations(Store& store, StoredRun& run) {
  SQLite::Statement query(store.database(),
                          "SELECT point_id, number, line, that, condition, outcome, detail FROM expectations"
                          " WHERE run_id = ? ORDER BY number, rowid");
  sql::with(query, run.record.run_id);
  for (ExpectationRecord e;
       sql::next_row(query, e.point_id, e.number, e.line, e.that, e.condition, e.outcome, e.detail);) {
    run.expectations.push_back(e);
  }
}

void read_problems(Store& store, StoredRun& run) {
  SQLite::Statement problems(
      store.database(),
      "SELECT problem, given, goal, expression, tried, space FROM runner_problems WHERE run_id = ? ORDER BY problem");
  SQLite::Statement candidates(
      store.database(),
      "SELECT candidate, place, params, point_id, objective, first_objective, confirmed, tied, gain, seconds"
      " FROM runner_candidates WHERE run_id = ? AND problem = ? ORDER BY place NULLS LAST, candidate");
  SQLite::Statement objectives(
      store.database(), "SELECT problem, candidate, objective, low, high FROM runner_objectives WHERE point_id = ?");
  sql::with(problems, run.record.run_id);
  for (ProblemRecord p; sql::next_row(problems, p.number, p.given, p.goal, p.expression, p.tried, p.space);) {
    ProblemRecord& problem = run.problems.emplace_back(p);
    sql::with(candidates, run.record.run_id, p.number);
    for (CandidateRecord c; sql::next_row(candidates, c.number, c.place, c.params, c.point_id, c.objective,
                                          c.first_objective, c.confirmed, c.tied, c.gain, c.seconds);)
      problem.candidates.push_back(c);
  }
  if (run.problems.empty()) return;
  for (StoredPoint& point : run.points) {
    sql::with(objectives, point.record.point_id);
    for (ObjectiveRecord o; sql::next_row(objectives, o.problem, o.candidate, o.objective, o.low, o.high);)
      point.objective = o;
  }
}

void visit_operations(Store& store, int64_t point_id, const std::string& which,
                      const std::function<void(const OperationRecord&)>& visit) {
  sql::guarded(store, [&] {
    SQLite::Statement query(store.database(),
                            "SELECT step, step_line, step_id, kind, name, stream, start_us, end_us, bytes, grid, block,"
                            " waited_for, waited_us FROM operations WHERE point_id = ? " +
                                which);
    sql::with(query, point_id);
    for (OperationRecord o; sql::next_row(query, o.step, o.step_line, o.step_id, o.kind, o.name, o.stream, o.start_us,
                                          o.end_us, o.bytes, o.grid, o.block, o.waited_for, o.waited_us);)
      visit(o);
  });
}

InputHashes read_inputs(Store& store, int64_t run_id) {
  SQLite::Statement query(store.database(), "SELECT path, hash FROM runner_inputs WHERE run_id = ?");
  sql::with(query, run_id);
  InputHashes inputs;
  for (std::string path, hash; sql::next_row(query, path, hash);) inputs.emplace(path, hash);
  return inputs;
}

Gaps read_gaps(Store& store, int64_t run_id) {
  SQLite::Statement query(store.database(), "SELECT lacks_traces, lacks_counts FROM runner_origins WHERE run_id = ?");
  Gaps gaps;
  sql::next_row(sql::with(query, run_id), gaps.traces, gaps.counts);
  return gaps;
}

}  // namespace

std::map<int64_t, size_t> places_by_id(const StoredRun& run) {
  std::map<int64_t, size_t> places;
  for (size_t point = 0; point < run.points.size(); ++point) places[run.points[point].record.point_id] = point;
  return places;
}

std::map<CandidateKey, std::vector<size_t>> points_by_candidate(const StoredRun& run) {
  std::map<CandidateKey, std::vector<size_t>> points;
  for (size_t point = 0; point < run.points.size(); ++point) {
    if (const auto& own = run.points[point].objective) points[{own->problem, own->candidate}].push_back(point);
  }
  return points;
}

std::map<CandidateKey, std::optional<int64_t>> places_by_candidate(const StoredRun& run) {
  std::map<CandidateKey, std::optional<int64_t>> places;
  for (const ProblemRecord& problem : run.problems) {
    for (const CandidateRecord& candidate : problem.candidates)
      places[{problem.number, candidate.number}] = candidate.place;
  }
  return places;
}

std::optional<StoredRun> read_run(Store& store, std::optional<int64_t> run_id) {
  const InPhase phase(Phase::store);
  return sql::guarded(store, [&]() -> std::optional<StoredRun> {
    // One snapshot, since the run may still be going.
    const SQLite::Transaction snapshot(store.database());
    SQLite::Statement query(store.database(),
                            fmt::format("SELECT {}, source FROM runs WHERE run_id = coalesce(?, (SELECT run_id FROM "
                                        "runs ORDER BY started_at DESC, run_id DESC))",
                                        columns_of_runs));
    StoredRun run;
    if (!next_run(sql::with(query, run_id), run.record, run.record.source)) return std::nullopt;
    read_columns(store, run);
    read_points(store, run);
    read_kernels_and_findings(store, run);
    read_expectations(store, run);
    read_problems(store, run);
    run.inputs = read_inputs(store, run.record.run_id);
    run.gaps = read_gaps(store, run.record.run_id);
    return run;
  });
}

std::vector<OperationRecord> read_operations(Store& store, int64_t point_id, std::optional<int64_t> most) {
  std::vector<OperationRecord> operations;
  const std::string which =
      most ? fmt::format("AND start_us >= 0 ORDER BY start_us LIMIT {}", *most) : "ORDER BY step, start_us";
  visit_operations(store, point_id, which, [&](const OperationRecord& operation) { operations.push_back(operation); });
  return operations;
}

void for_each_operation(Store& store, int64_t point_id, const std::function<void(const OperationRecord&)>& visit) {
  visit_operations(store, point_id, "ORDER BY start_us, step", visit);
}

std::vector<ResumableRun> runs_made_here(Store& store, const std::string& experiment) {
  return sql::guarded(store, [&] {
    SQLite::Statement query(store.database(),
                            fmt::format("SELECT {}, source, selection, plans, program FROM runs JOIN runner_origins"
                                        " USING (run_id) WHERE experiment = ? ORDER BY run_id",
                                        columns_of_runs));
    sql::with(query, experiment);
    std::vector<ResumableRun> runs;
    for (ResumableRun run;
         next_run(query, run.record, run.record.source, run.key.selection, run.key.plans, run.key.program);) {
      run.key.inputs = read_inputs(store, run.record.run_id);
      runs.push_back(run);
    }
    return runs;
  });
}

std::vector<Checkpoint> read_checkpoints(Store& store, int64_t run_id) {
  return sql::guarded(store, [&] {
    SQLite::Statement query(
        store.database(),
        "SELECT p.point_id, position, same_as IS NULL, overlap, concurrency, measurement, diagnosed"
        " FROM runner_points AS p JOIN runner_checkpoints AS c ON c.point_id = coalesce(same_as, p.point_id)"
        " WHERE run_id = ? ORDER BY p.point_id");
    sql::with(query, run_id);
    std::vector<Checkpoint> checkpoints;
    for (Checkpoint c; sql::next_row(query, c.point_id, c.position, c.is_measured, c.overlap, c.concurrency,
                                     c.measurement, c.diagnosed);)
      checkpoints.push_back(c);
    return checkpoints;
  });
}

std::vector<RunSummary> list_runs(Store& store) {
  return sql::guarded(store, [&] {
    SQLite::Statement query(
        store.database(),
        fmt::format("SELECT {}, points, ok_points FROM runs LEFT JOIN (SELECT run_id, count(*) AS points,"
                    " sum(status = 'ok') AS ok_points FROM runner_points GROUP BY run_id) USING (run_id)"
                    " ORDER BY run_id",
                    columns_of_runs));
    std::vector<RunSummary> runs;
    for (RunSummary run; next_run(query, run.record, run.points, run.ok_points);) runs.push_back(run);
    return runs;
  });
}

}  // namespace runner
