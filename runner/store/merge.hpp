#pragma once

#include "runner/store/store.hpp"

namespace runner {

struct Merged {
  int64_t added = 0;
  int64_t replaced = 0;  // unfinished runs, by a later state of themselves
  int64_t known = 0;
};

// Copies the runs that `target` lacks, each in a transaction of its own. If `batch` isn't empty, all the source's runs
// join it.
Merged merge_store(Store& target, Store& source, const std::string& batch);

}  // namespace runner
