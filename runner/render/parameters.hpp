#pragma once

#include <string>
#include <vector>

#include "runner/store/read.hpp"
#include "runner/support/text.hpp"

namespace runner {

// A stored run's parameters as people read them: 200 MB, not 200000000.
class ShownParameters {
 public:
  explicit ShownParameters(const StoredRun& run);

  struct Entry {
    std::string name;
    bool numeric = true;
    Words texts;  // one for each point
    size_t distinct = 0;
  };

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // "size=200 MB, case=alone": of one point, those that vary in the run.
  [[nodiscard]] std::string varying(size_t point) const { return listed(point, true); }

  // Those that are the same throughout.
  [[nodiscard]] std::string constant() const { return listed(0, false); }

 private:
  [[nodiscard]] std::string listed(size_t point, bool varying) const;

  std::vector<Entry> entries_;
};

}  // namespace runner
