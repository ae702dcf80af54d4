// A kernel keeps values in local memory: an array that can't be in registers, or registers that the compiler spilled.
#include <fmt/format.h>

#include "runner/diagnose/inside.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::local_memory {
namespace {

// A few spilled values usually stay in the L1 cache, and cost next to nothing.
constexpr int64_t least_spill_bytes = 64;

constexpr const char* against_spills =
    "Compare it with a variant that doesn't spill: one with looser __launch_bounds__ or --maxrregcount, or with less "
    "work for each thread.";
constexpr const char* against_arrays =
    "Registers can't be indexed at run time. Make each index a constant, by unrolling loops of a fixed length, or keep "
    "the array in shared memory.";

bool spills(const CodeFacts& facts) { return facts.local_bytes > 0 && facts.spill_bytes >= least_spill_bytes; }

Advice advice_from_code(const CodeFacts& facts) {
  if (!spills(facts))
    return {fmt::format("uses local memory, of which each thread has {} bytes", facts.local_bytes), against_arrays};
  return {fmt::format("spills: the kernel needs more than the {} registers that each thread has, so its code has {} "
                      "bytes of stores and loads in local memory",
                      facts.registers, facts.spill_bytes.value_or(0)),
          against_spills};
}

void examine(const Evidence& evidence, Findings& findings) {
  for (const LaunchSite& site : evidence.launch_sites()) {
    const CodeFacts& facts = site.facts;
    const bool has_array = facts.local_memory && facts.local_bytes > facts.spill_bytes.value_or(0);
    if (!(spills(facts) || has_array) || !is_worth_reading(evidence, site)) continue;
    Advice advice = advice_from_code(facts);
    advice.fault += ". That is as slow as global memory.";
    findings.push_back(
        finding_in(*site.operation, site.launch().kernel.name, facts.local_memory.value_or(SourceLine()), advice));
    findings.back().minor = site.launches > 0 && evidence.is_minor(site.traced_us);
  }
}

// Of the kernels that a function launches, only the counts are known.
Advice advise(const KernelInside& kernel, const Activity& /*line*/) {
  Advice advice = kernel.is_of_function()
                      ? Advice{"uses local memory", fmt::format("{} If it has no array, it spills.", against_arrays)}
                      : advice_from_code(kernel.facts);
  advice.in_triton = "Its blocks don't fit in the registers. Make them smaller, or raise num_warps.";
  const Activity& whole = kernel.profile.whole;
  advice.fault += fmt::format(". The kernel moves {} there, and {} in global memory.",
                              format_bytes(32 * whole.local_sectors), format_bytes(32 * whole.sectors));
  return advice;
}

void examine_counts(const Inside& inside, Findings& findings) {
  inside.report(Mistake::local_memory, findings, advise);
}

}  // namespace

const Rule rule{.examine = examine, .examine_counts = examine_counts};

}  // namespace runner::rules::local_memory
