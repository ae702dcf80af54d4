// Rows of the store. docs/store.md says what the columns mean.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace runner {

// In all of these, an empty string is stored as NULL.
struct RunRecord {
  int64_t run_id = 0;
  std::string run_uuid, batch, experiment, question, file;
  std::string started_at, finished_at, status;
  bool filtered = false;
  bool predicted = false;
  int64_t planned_points = 0;
  std::string host, gpu, gpu_uuid, driver, toolkit, pcie_link, runner_version, git_commit;
  std::optional<int64_t> numa_node;
  std::optional<bool> git_dirty;
  int64_t seed = 0;
  std::string arguments, environment, tags;  // JSON
  std::string shard, pruned_at, purpose;
  std::string source;
};

// Whether a nightly or `runner ab` made the run, to measure some points again.
inline bool is_repeat(const RunRecord& run) { return run.purpose == "confirm" || run.purpose == "ab"; }

// The hash of each file that a run reads besides its experiment and its source code, by the file's absolute path.
using InputHashes = std::map<std::string, std::string>;

// What must be the same for a run to be resumed.
struct ResumeKey {
  std::string selection, plans, program;
  InputHashes inputs;
};

// What a run has no evidence of, for some point that has a time.
struct Gaps {
  bool traces = false;
  bool counts = false;
};

// What --resume needs of a point that an unfinished run has stored.
struct Checkpoint {
  int64_t point_id = 0;
  uint64_t position = 0;
  bool is_measured = false;  // false if it shares another point's measurement
  std::optional<double> overlap;
  std::optional<int64_t> concurrency;
  std::string measurement;
  bool diagnosed = false;
};

// A column of an experiment's view.
struct Column {
  // `timer` is the median of a mark or an elapsed time; `clock`, that of wall, issue, cpu or gpu.
  enum class Kind : uint8_t { parameter, metric, timer, clock };
  std::string name;
  Kind kind = Kind::parameter;
  std::string unit;  // "bytes" or "seconds", if a parameter was written so
  // Of a parameter. The parameters of a lockstep axis have the same `axis`. Runs before store version 8 have neither.
  std::optional<int64_t> axis = std::nullopt;
  std::string role = {};  // NOLINT(readability-redundant-member-init): `over`, `across`, `replicate` or empty
};

struct PointRecord {
  int64_t point_id = 0;
  int64_t position = 0;  // its number in the whole space, which gives the file's order
  std::string params;    // JSON
  std::string status, error, clock, cache;
  int64_t samples = 0;
  std::optional<double> median_us, min_us, ci_low_us, ci_high_us;
  std::optional<double> tick_us;  // only written
  std::string stop_reason;
  std::optional<int64_t> same_as, baseline_id, concurrency;
  std::optional<double> speedup, overlap, ideal_us;
  std::string state;      // `kept` or `fresh`; empty if there is no time
  bool doubtful = false;  // only read: RunWriter::add_finding writes it
};

struct OperationRecord {
  int64_t step = -1;  // with a line of 0, for work that no step issued
  int64_t step_line = 0;
  std::optional<int64_t> step_id;
  std::string kind, name, stream;
  double start_us = 0;
  double end_us = 0;
  std::optional<int64_t> bytes;
  std::string grid, block;
  std::string waited_for;
  std::optional<double> waited_us;
};

struct KernelRecord {
  std::string name, source_name, code_hash, compiler, block;
  std::optional<int64_t> registers, shared_bytes, local_bytes, spill_bytes;
  std::optional<double> occupancy;
  std::string bound_by;  // this and the share are written with the counts
  std::optional<double> share_of_peak;
};

struct FindingRecord {
  std::string code, kind, message, remedy;
  std::optional<int64_t> line, step_id;
  std::optional<double> cost_us, control_speedup;
  std::string control;  // how the control run came out, in words
  bool minor = false;   // it costs too little to be printed
  std::string source_file, source_text;
  std::optional<int64_t> source_line;

  // Whether it puts the point's time itself in doubt, instead of saying why that time is long.
  [[nodiscard]] bool casts_doubt() const { return kind == "doubt"; }
};

// What bounds one launch of a kernel.
struct BoundRecord {
  std::string kernel, block, launched_by;
  int64_t launches = 0;
  double time_us = 0, total_us = 0;
  std::string bound_by, unit;
  double share_of_peak = 0;
  std::optional<double> dram_bytes, flops, peak_gb_per_s, peak_gflop_per_s;
  std::string arithmetic, verdict;
  bool done = false;
};

struct LineRecord {
  std::string source_file;
  int64_t source_line = 0;
  double share = 0, instructions = 0, active_lanes = 0;
  double sectors = 0, ideal_sectors = 0, wavefronts = 0, ideal_wavefronts = 0;
};

// All that is stored of a counted kernel.
struct CountRecord {
  BoundRecord bound;
  std::map<std::string, double> counters;
  std::vector<LineRecord> lines;
};

// What reading a point's counters leaves in the store. The findings are all that the point has afterwards.
struct Counts {
  std::vector<CountRecord> kernels;
  std::vector<FindingRecord> findings;
};

// A kernel, or a kind of copy, over the steady part of a program.
struct CostRecord {
  std::string kind, name;
  int64_t count = 0;
  double total_us = 0;
};

// Where a program's time went. It has times only if it has `operations`.
struct ProgramRecord {
  std::string command, note;
  std::optional<int64_t> operations;
  std::optional<double> process_us, startup_us, steady_us, ending_us, kernels_us, copies_us, starting_us, idle_us;
  std::vector<CostRecord> costliest;
};

// A call to CUDA, or an NVTX range.
struct HostEventRecord {
  std::string kind, name, thread;
  double start_us = 0, end_us = 0;
};

struct TelemetryRecord {
  std::optional<int64_t> sm_clock_mhz, memory_clock_mhz, other_processes;
  std::string throttle_reasons;
  std::optional<double> temperature_c, power_w, energy_j;
};

// The value that `best` minimizes or maximizes, at one point. It is empty if the point can't win.
struct ObjectiveRecord {
  int64_t problem = 0;
  int64_t candidate = 0;
  std::optional<double> objective, low, high;
};

// One repeated measurement of a leader's point.
struct FinalRecord {
  int64_t point_id = 0;
  int64_t turn = 0;
  std::optional<double> median_us, objective;
};

// One setting of the axes under `over`. It has several points if there are replicates, or axes under `across`.
struct CandidateRecord {
  int64_t number = 0;
  std::optional<int64_t> place;
  std::string params;  // JSON, with the problem's `given`
  int64_t point_id = 0;
  std::optional<double> objective, first_objective;
  bool confirmed = false;  // it was measured again, in turns with the other leaders
  bool tied = false;       // with the winner
  std::optional<double> gain;
  double seconds = 0;
};

// One setting of the axes that `best` doesn't name.
struct ProblemRecord {
  int64_t number = 0;
  std::string given;  // JSON
  std::string goal, expression;
  int64_t tried = 0;
  std::optional<int64_t> space;
  std::vector<CandidateRecord> candidates;  // by place; those that can't win come last

  [[nodiscard]] const CandidateRecord* winner() const {
    return !candidates.empty() && candidates[0].place ? candidates.data() : nullptr;
  }
};

struct ExpectationRecord {
  std::optional<int64_t> point_id;
  int64_t number = 0;
  int64_t line = 0;
  std::string that, condition, outcome, detail;
};

}  // namespace runner
