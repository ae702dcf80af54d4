// Maintains two SQL views for each experiment: NAME shows its latest batch, and NAME_history all its runs. Both have a
// column for each parameter and metric.
#pragma once

#include <string>

#include "runner/store/store.hpp"

namespace runner {

// Throws StoreError if a table or view that the runner didn't make has a name that the experiment's views need.
void check_views_are_free(Store& store, const std::string& experiment);

// Recreates the experiment's two views, each with the columns of the runs that it shows. Call it in a transaction.
void refresh_views(Store& store, const std::string& experiment);
// Recreates only the view of the latest batch, which is the only one that the end of a run can change.
void refresh_latest_view(Store& store, const std::string& experiment);
// Recreates every view that the runner made, so that it gains a new schema version's columns. Users' views are left
// alone.
void refresh_existing_views(Store& store);

// Whether the views can stay as they are for a new run: they exist, and the previous run had the same columns and
// runner version. This spares a nightly job from recreating them, which reads all the experiment's runs.
bool views_suit(Store& store, const std::string& experiment, int64_t new_run_id);

}  // namespace runner
