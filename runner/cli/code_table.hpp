// The table in which `runner check` gives the registers, memory and spills of the user's kernels.
#pragma once

#include <set>
#include <tuple>

#include "runner/device/occupancy.hpp"
#include "runner/render/table.hpp"

namespace runner {

// It has a row for each distinct machine code, shared memory and occupancy, with the first point that has them.
class CodeTable {
 public:
  void add(const std::vector<CodeUse>& uses, const std::string& point);
  void print_as(Format format) const;

 private:
  std::set<std::tuple<std::string, std::string, std::optional<int64_t>, std::optional<double>>> known_;
  std::vector<std::pair<int64_t, Words>> rows_;  // each with its bytes of local memory
};

}  // namespace runner
