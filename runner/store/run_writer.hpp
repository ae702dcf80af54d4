// Writes one run into the store, row by row.
#pragma once

#include <memory>
#include <span>

#include "runner/store/records.hpp"
#include "runner/store/store.hpp"

namespace runner {

// While it exists, it holds the lock that shows the run to be alive. The constructors commit by themselves. Call the
// other functions inside a Transaction.
class RunWriter {
 public:
  // Stores the run as `running`, dated now, and makes its experiment's views.
  RunWriter(Store& store, const RunRecord& run, const ResumeKey& key, const std::vector<Column>& columns);
  // Goes on with a stored run, and takes back what was written only because it was cut short.
  RunWriter(Store& store, const RunRecord& run);
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;
  ~RunWriter();

  [[nodiscard]] int64_t run_id() const { return run_id_; }

  // Returns its point_id. What depends on the trace or on other points is set later.
  int64_t add_point(const PointRecord& point);
  void add_samples(int64_t point_id, const std::string& metric, std::span<const double> values_us);
  void add_metric(int64_t point_id, const std::string& name, double value);
  void add_operation(int64_t point_id, const OperationRecord& operation);
  void add_kernel(int64_t point_id, const KernelRecord& kernel);
  // Also marks the point as doubtful, if the finding casts doubt and the point has a time.
  void add_finding(int64_t point_id, const FindingRecord& finding);
  void add_reference(int64_t point_id, const std::string& name, double median_us, double copying_us);
  void add_telemetry(int64_t point_id, const TelemetryRecord& telemetry);
  void add_source(const std::string& path, const std::string& text);
  void add_expectation(const ExpectationRecord& expectation);
  void add_gaps(Gaps gaps);
  void set_traced(int64_t point_id, std::optional<double> overlap, int64_t concurrency, std::optional<double> ideal_us);
  void set_baseline(int64_t point_id, int64_t baseline_id, std::optional<double> speedup);

  void add_checkpoint(int64_t point_id, const std::string& measurement);
  void set_diagnosed(int64_t point_id);

  void finish(const std::string& status);

 private:
  struct Statements;

  Store& store_;
  std::string experiment_;
  int64_t run_id_ = 0;
  std::unique_ptr<Statements> statements_;
};

// Commits the outcome of a control run to the finding with this code and step, at a point and all that share its plan.
void write_control(Store& store, int64_t run_id, int64_t measured_point_id, const FindingRecord& finding);

}  // namespace runner
