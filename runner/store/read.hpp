// Reads runs back from the store, for printing, explaining and resuming them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/store/records.hpp"
#include "runner/store/store.hpp"

namespace runner {

// A point with its rows from the other tables.
struct StoredPoint {
  PointRecord record;
  std::vector<std::optional<double>> metrics;  // parallel to StoredRun::columns; empty at a parameter's index
  std::vector<KernelRecord> kernels;
  std::vector<FindingRecord> findings;
  std::optional<ObjectiveRecord> objective = std::nullopt;  // if it belongs to a candidate of `best`
  std::vector<BoundRecord> bounds = {};  // NOLINT(readability-redundant-member-init): if counters were read
};

// A whole run, without its samples and traces.
struct StoredRun {
  RunRecord record;
  std::vector<Column> columns;
  std::vector<StoredPoint> points;  // in the file's order
  std::vector<ExpectationRecord> expectations;
  std::vector<ProblemRecord> problems;  // empty unless the file has `best`
  InputHashes inputs;
  Gaps gaps;  // only of a run that was made with this store
};

// Maps each point's id to its index in StoredRun::points.
std::map<int64_t, size_t> places_by_id(const StoredRun& run);

// The numbers of a problem of `best`, and of one of its candidates.
using CandidateKey = std::pair<int64_t, int64_t>;

// Each candidate's points, as indices in StoredRun::points.
std::map<CandidateKey, std::vector<size_t>> points_by_candidate(const StoredRun& run);

// Each candidate's place in its problem. Empty for one that can't win.
std::map<CandidateKey, std::optional<int64_t>> places_by_candidate(const StoredRun& run);

// A run with counts in place of its points, for `runner runs`.
struct RunSummary {
  RunRecord record;  // without the experiment's source text
  int64_t points = 0;
  int64_t ok_points = 0;
};

// A run, with what must be unchanged for --resume to continue it.
struct ResumableRun {
  RunRecord record;
  ResumeKey key;
};

// Reads the run with this id, or the latest run if no id is given. Empty if there is no such run.
std::optional<StoredRun> read_run(Store& store, std::optional<int64_t> run_id);

// A point's traced operations, in the order in which they were issued. With `most`, it takes only the first
// ones from time zero on, which is where a program's steady part starts.
std::vector<OperationRecord> read_operations(Store& store, int64_t point_id,
                                             std::optional<int64_t> most = std::nullopt);
// All of them, in the order of their starts.
void for_each_operation(Store& store, int64_t point_id, const std::function<void(const OperationRecord&)>& visit);

// An experiment's runs that were made with this store, not merged into it. Oldest first.
std::vector<ResumableRun> runs_made_here(Store& store, const std::string& experiment);

// The checkpoints of an unfinished run, in the order in which its points were measured.
std::vector<Checkpoint> read_checkpoints(Store& store, int64_t run_id);

// All runs, oldest first.
std::vector<RunSummary> list_runs(Store& store);

}  // namespace runner
