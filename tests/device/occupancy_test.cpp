// Tests how many blocks fit on an SM, for three generations of GPU and for devices that NVIDIA never made.
#include "runner/device/occupancy.hpp"

#include <fmt/format.h>

#include "runner/device/model/model.hpp"
#include "tests/support/check.hpp"

namespace runner::test {
namespace {

DeviceInfo gpu_with(int64_t compute_capability, int64_t threads, int64_t blocks, int64_t shared_kib,
                    int64_t reserved_kib) {
  DeviceInfo gpu = load_model("h100").device;
  gpu.compute_capability = compute_capability;
  gpu.max_threads_per_sm = threads;
  gpu.max_blocks_per_sm = blocks;
  gpu.shared_bytes_per_sm = shared_kib * 1024;
  gpu.max_shared_bytes_per_block = (shared_kib - reserved_kib) * 1024;
  return gpu;
}

// The blocks on an SM and what limits them, as in "8 by threads".
std::string blocks_on(const DeviceInfo& gpu, int64_t threads, int64_t registers, int64_t shared_bytes) {
  Launch launch;
  launch.block[0] = threads;
  launch.shared_bytes = shared_bytes / 2;
  CodeFacts code;
  code.registers = registers;
  code.shared_bytes = shared_bytes - launch.shared_bytes;
  const auto [blocks, limit] = residency(launch, code, gpu);
  constexpr std::array limits{"threads", "blocks", "registers", "shared memory"};
  return fmt::format("{} by {}", blocks, limits.at(static_cast<size_t>(limit)));
}

TEST_CASE("blocks on an SM of sm_75") {
  const DeviceInfo gpu = gpu_with(75, 1024, 16, 64, 0);
  CHECK(blocks_on(gpu, 256, 32, 0) == "4 by threads");
  CHECK(blocks_on(gpu, 32, 32, 0) == "16 by blocks");
  CHECK(blocks_on(gpu, 128, 128, 0) == "4 by registers");
  CHECK(blocks_on(gpu, 32, 32, 65'536) == "1 by shared memory");
  // Shared memory comes in units of 256 bytes here. With the 128 of later GPUs, 13 blocks would fit.
  CHECK(blocks_on(gpu, 32, 32, 4'992) == "12 by shared memory");
}

TEST_CASE("blocks on an SM of sm_86") {
  const DeviceInfo gpu = gpu_with(86, 1536, 16, 100, 1);
  CHECK(blocks_on(gpu, 1024, 32, 0) == "1 by threads");
  CHECK(blocks_on(gpu, 64, 32, 0) == "16 by blocks");
  CHECK(blocks_on(gpu, 256, 41, 0) == "5 by registers");
  CHECK(blocks_on(gpu, 128, 32, 24'576) == "4 by shared memory");
  CHECK(blocks_on(gpu, 128, 32, 24'577) == "3 by shared memory");
}

TEST_CASE("blocks on an SM of sm_90") {
  const DeviceInfo gpu = load_model("h100").device;
  CHECK(blocks_on(gpu, 65, 0, 0) == "21 by threads");
  CHECK(blocks_on(gpu, 32, 0, 0) == "32 by blocks");
  CHECK(blocks_on(gpu, 256, 33, 0) == "6 by registers");
  CHECK(blocks_on(gpu, 1024, 65, 0) == "0 by registers");
  CHECK(blocks_on(gpu, 128, 32, 49'152) == "4 by shared memory");
  CHECK(blocks_on(gpu, 128, 32, 232'448) == "1 by shared memory");
}

TEST_CASE("of equal limits the first of threads and blocks and registers and shared memory is named") {
  const DeviceInfo gpu = load_model("h100").device;
  CHECK(blocks_on(gpu, 64, 32, 6'144) == "32 by threads");
  CHECK(blocks_on(gpu, 32, 64, 6'144) == "32 by blocks");
  CHECK(blocks_on(gpu, 256, 64, 49'152) == "4 by registers");
}

TEST_CASE("a GPU that NVIDIA's calculator doesn't know is held to its own limits") {
  for (const int64_t compute_capability : {1, 90, 129, 990}) {
    CAPTURE(compute_capability);
    const DeviceInfo large = gpu_with(compute_capability, 4096, 48, 512, 1);
    CHECK(blocks_on(large, 256, 0, 0) == "16 by threads");
    CHECK(blocks_on(large, 32, 0, 0) == "48 by blocks");
    CHECK(blocks_on(large, 256, 64, 0) == "4 by registers");
    CHECK(blocks_on(large, 32, 32, 101'376) == "5 by shared memory");
    CHECK(blocks_on(gpu_with(compute_capability, 2048, 32, 40, 0), 32, 32, 10'240) == "4 by shared memory");
  }
}

TEST_CASE("the extremes of a model file don't overflow the count of blocks") {
  for (const auto& property : device_properties) {
    for (const int64_t value : {1, 1'000'000'000}) {
      DeviceInfo gpu = load_model("h100").device;
      gpu.*property.second = value;
      const int64_t blocks = std::stoll(blocks_on(gpu, 1, 255, 1));
      CHECK(blocks >= 0);
      CHECK(blocks <= gpu.max_blocks_per_sm);
    }
  }
}

}  // namespace
}  // namespace runner::test
