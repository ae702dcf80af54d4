// Formats a stored run's parameters for people to read: 200 MB, not 200000000.
#pragma once

#include <string>
#include <vector>

#include "runner/store/read.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The text of every parameter at every point of a run.
class ShownParameters {
 public:
  explicit ShownParameters(const StoredRun& run);

  // One parameter.
  struct Entry {
    std::string name;
    bool numeric = true;
    Words texts;          // one for each point
    size_t distinct = 0;  // how many different values it has in the run
  };

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // One point's values of the parameters that vary in the run: "size=200 MB, case=alone".
  [[nodiscard]] std::string varying(size_t point) const { return listed(point, true); }

  // The parameters that have the same value at every point, in the same form.
  [[nodiscard]] std::string constant() const { return listed(0, false); }

 private:
  [[nodiscard]] std::string listed(size_t point, bool varying) const;

  std::vector<Entry> entries_;
};

}  // namespace runner
