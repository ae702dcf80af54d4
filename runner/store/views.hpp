#pragma once

#include <string>

#include "runner/store/store.hpp"

namespace runner {

// Throws StoreError if someone's own table or view has a name that the experiment's views need.
void check_views_are_free(Store& store, const std::string& experiment);

// Makes the experiment's two views anew, with the columns of the runs that each shows. Call it in a transaction.
void refresh_views(Store& store, const std::string& experiment);
// Only that of the latest batch, which is all that a run's end can change.
void refresh_latest_view(Store& store, const std::string& experiment);
// Every view that runner has made, so that it gains a new version's columns. Other people's views stay as they are.
void refresh_existing_views(Store& store);

// Whether the views are there, and the run before this one had its columns and its runner. Making them anew reads all
// the experiment's runs, which this spares a nightly job.
bool views_suit(Store& store, const std::string& experiment, int64_t new_run_id);

}  // namespace runner
