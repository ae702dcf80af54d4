// Upgrades a store to this runner's schema version, by applying the SQL files in schema/.
#pragma once

#include "runner/store/store.hpp"

namespace runner {

// A store's schema version: the number of migrations applied, or 0 for an empty database. Throws StoreError if the
// database belongs to another program or to a newer runner.
size_t version_of(const Store& store);

size_t current_version();

// Applies the missing migrations and recreates the experiments' views, all in one transaction.
void migrate(Store& store);

}  // namespace runner
