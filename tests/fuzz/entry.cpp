#include "runner/support/process.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const auto target = runner::fuzz::targets.at(runner::environment_variable("FUZZ_TARGET"));
  target({bytes, size});
  return 0;
}
