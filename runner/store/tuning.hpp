// Writes what `best` and `search` add to a run. Call these inside a Transaction.
#pragma once

#include "runner/store/records.hpp"
#include "runner/store/store.hpp"

namespace runner {

// Everything that is stored of one problem.
struct ProblemRows {
  ProblemRecord problem;
  std::vector<std::pair<int64_t, ObjectiveRecord>> objectives;  // by point_id
  std::vector<FinalRecord> finals;
};

void write_problems(Store& store, int64_t run_id, const std::vector<ProblemRows>& problems);
// Takes back the winners so far of a run that is resumed.
void delete_problems(Store& store, int64_t run_id);

void set_planned_points(Store& store, int64_t run_id, int64_t count);

// Stores a point that shares the measurement of a stored one, with all that is known of that so far. Returns its id.
int64_t add_sharing_point(Store& store, int64_t measured_point_id, int64_t position, const std::string& params);

}  // namespace runner
