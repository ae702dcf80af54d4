// Brings a store up to this runner's version, with the SQL files in schema/.
#pragma once

#include "runner/store/store.hpp"

namespace runner {

// The number of migrations that a store has had: 0 for a database with nothing in it. Throws StoreError for another
// program's database, and for a newer runner's.
size_t version_of(const Store& store);

size_t current_version();

// Applies the missing migrations and makes the experiments' views anew, all in one transaction.
void migrate(Store& store);

}  // namespace runner
