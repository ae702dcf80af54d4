#pragma once

#include <optional>
#include <vector>

#include "runner/store/records.hpp"
#include "runner/store/store.hpp"

namespace runner {

struct StoredPoint {
  PointRecord record;
  std::vector<std::optional<double>> metrics;  // one for each of the run's columns; none for a parameter
  std::vector<KernelRecord> kernels;
  std::vector<FindingRecord> findings;
};

struct StoredRun {
  RunRecord record;
  std::vector<Column> columns;
  std::vector<StoredPoint> points;  // in the file's order
  std::vector<ExpectationRecord> expectations;
  InputHashes inputs;
};

// The place of each point in StoredRun::points, by its id.
std::map<int64_t, size_t> places_by_id(const StoredRun& run);

struct RunSummary {
  RunRecord record;  // without its source
  int64_t points = 0;
  int64_t ok_points = 0;
};

struct ResumableRun {
  RunRecord record;
  ResumeKey key;
};

// Without an id, the latest. Nothing if there is no such run.
std::optional<StoredRun> read_run(Store& store, std::optional<int64_t> run_id);

// In the order of their issue.
std::vector<OperationRecord> read_operations(Store& store, int64_t point_id);

// Oldest first. Those that were merged in are left out.
std::vector<ResumableRun> runs_made_here(Store& store, const std::string& experiment);

// In the order of their measuring.
std::vector<Checkpoint> read_checkpoints(Store& store, int64_t run_id);

// Oldest first.
std::vector<RunSummary> list_runs(Store& store);

}  // namespace runner
