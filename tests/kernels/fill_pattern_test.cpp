#include "kernels/fill_pattern.hpp"

#include <set>

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

kernels::FillPattern pattern_of(const std::string& name, const std::string& type, const std::string& fill) {
  return plan_of("buffers: {" + name + ": {type: " + type + ", count: 9, fill: " + fill + "}}\nsteps: {set: " + name +
                 "}\n")
      .buffers[0]
      .fill;
}

TEST_CASE("random bits are those published for SplitMix64") {
  CHECK(kernels::random_bits(0, 0) == 0xE220A8397B1DCDAFULL);
  CHECK(kernels::random_bits(0, 1) == 0x6E789E6AA1B965F4ULL);
}

TEST_CASE("a permutation is one cycle through every index") {
  const kernels::FillPattern pattern = pattern_of("b", "u32", "permutation");
  for (const uint64_t count : {1, 2, 3, 16, 17, 1000, 4097}) {
    std::set<uint64_t> visited;
    uint64_t index = 0;
    while (visited.insert(index).second) index = kernels::whole_element(pattern, index, count);
    CHECK(index == 0);
    CHECK(visited.size() == count);
    CHECK(*visited.rbegin() == count - 1);
  }
}

TEST_CASE("random values cover their range and exclude its high end") {
  const kernels::FillPattern wholes = pattern_of("b", "i32", "{random: [-2, 3]}");
  const kernels::FillPattern reals = pattern_of("b", "f64", "{random: [10, 14]}");
  std::set<int64_t> seen;
  std::set<int64_t> floors;
  for (uint64_t i = 0; i < 1000; ++i) {
    seen.insert(static_cast<int64_t>(kernels::whole_element(wholes, i, 1000)));
    floors.insert(static_cast<int64_t>(kernels::real_element(reals, i)));
  }
  CHECK((seen == std::set<int64_t>{-2, -1, 0, 1, 2}));
  CHECK((floors == std::set<int64_t>{10, 11, 12, 13}));
}

TEST_CASE("the seed follows from the buffer's name") {
  CHECK(pattern_of("a", "u32", "permutation").seed == 0xD24EC4F1A98C6E5BULL);  // XXH64 of "a"
  CHECK(pattern_of("b", "u32", "permutation").seed != 0xD24EC4F1A98C6E5BULL);
}

}  // namespace
}  // namespace runner::test
