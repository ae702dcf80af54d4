// Copies runs from other stores into one store, for `runner merge`.
#pragma once

#include <map>

#include "runner/store/store.hpp"

namespace runner {

// How many runs of one source were added, replaced or already there.
struct Merged {
  int64_t added = 0;
  int64_t replaced = 0;  // the source had a more complete copy of the run
  int64_t known = 0;
};

// Merges any number of sources: call add() for each, and then finish().
class Merger {
 public:
  // If `batch` isn't empty, the runs of all sources are put into that batch.
  Merger(Store& target, std::string batch) : target_(target), batch_(std::move(batch)) {}

  // Copies the runs that the target lacks or has only in part. Each run is one transaction.
  Merged add(Store& source);

  // Updates the experiments' views with the new runs' columns. That reads all of an experiment's runs, so it is done
  // only once, after the last source.
  void finish();

 private:
  Store& target_;
  std::string batch_;
  std::map<std::string, std::string> experiments_;  // from each name in lower case to its latest spelling
};

}  // namespace runner
