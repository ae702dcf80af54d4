// A warp's threads access global memory far apart, so most of each sector that is moved goes unused.
#include <fmt/format.h>

#include "runner/diagnose/inside.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::uncoalesced_access {
namespace {

Advice advise(const KernelInside& /*kernel*/, const Activity& line) {
  const double needed = line.scattered_sectors - line.excess_sectors;
  return {
      fmt::format("makes scattered accesses to global memory: they touch {} sectors of 32 bytes where {} would hold "
                  "the data, so {} of the bytes are used.",
                  format_count(line.scattered_sectors), format_count(needed), percent(needed / line.scattered_sectors)),
      "Let neighbouring threads access neighbouring addresses: give threadIdx.x the innermost index, keep each field "
      "of a struct in an array of its own, or go through a tile in shared memory.",
      "Let the last dimension of each block run through neighbouring elements, with a stride that is known to be 1."};
}

void examine_counts(const Inside& inside, Findings& findings) {
  inside.report(Mistake::uncoalesced_access, findings, advise);
}

}  // namespace

const Rule rule{.examine_counts = examine_counts};

}  // namespace runner::rules::uncoalesced_access
