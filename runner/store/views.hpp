#pragma once

#include <string>

#include "runner/store/store.hpp"

namespace runner {

// Throws StoreError if someone's own table or view has a name that the experiment's views need.
void check_views_are_free(Store& store, const std::string& experiment);

// Makes the experiment's two views anew, with the columns of the runs that each shows. Call it in a transaction.
void refresh_views(Store& store, const std::string& experiment);

}  // namespace runner
