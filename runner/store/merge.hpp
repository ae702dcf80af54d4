#pragma once

#include <map>

#include "runner/store/store.hpp"

namespace runner {

struct Merged {
  int64_t added = 0;
  int64_t replaced = 0;  // by a fuller copy of themselves
  int64_t known = 0;
};

// Copies other stores' runs into one store.
class Merger {
 public:
  // If `batch` isn't empty, all the sources' runs join it.
  Merger(Store& target, std::string batch) : target_(target), batch_(std::move(batch)) {}

  // Takes the runs that the target lacks or has less of, each in a transaction of its own.
  Merged add(Store& source);

  // Gives the experiments' views the columns of the new runs. That reads all of an experiment's runs, so it is done
  // once, after the last source.
  void finish();

 private:
  Store& target_;
  std::string batch_;
  std::map<std::string, std::string> experiments_;  // the latest spelling of each name, by its lower case
};

}  // namespace runner
