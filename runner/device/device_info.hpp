// The properties and limits of a GPU, whether real or modelled.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runner/plan/plan.hpp"

namespace runner {

struct DeviceInfo {
  std::string name;
  std::string uuid;
  std::string driver;
  std::string toolkit;
  bool predicted = false;

  int64_t compute_capability = 0;  // 90 for 9.0
  int64_t sms = 0;
  int64_t warp_size = 0;
  int64_t max_threads_per_block = 0;
  int64_t max_threads_per_sm = 0;
  int64_t max_blocks_per_sm = 0;
  int64_t max_shared_bytes_per_block = 0;  // with the opt-in
  int64_t shared_bytes_per_sm = 0;
  int64_t l2_bytes = 0;
  int64_t memory_bytes = 0;
  int64_t copy_engines = 0;
  int64_t registers_per_sm = 0;
  int64_t peak_gb_per_s = 0;     // of its memory
  int64_t peak_gflop_per_s = 0;  // in f32, without tensor cores
};

// By their names in a model file and, after `gpu.`, in expressions.
constexpr std::array<std::pair<std::string_view, int64_t DeviceInfo::*>, 14> device_properties{{
    {"compute_capability", &DeviceInfo::compute_capability},
    {"sms", &DeviceInfo::sms},
    {"warp_size", &DeviceInfo::warp_size},
    {"max_threads_per_block", &DeviceInfo::max_threads_per_block},
    {"max_threads_per_sm", &DeviceInfo::max_threads_per_sm},
    {"max_blocks_per_sm", &DeviceInfo::max_blocks_per_sm},
    {"max_shared_bytes_per_block", &DeviceInfo::max_shared_bytes_per_block},
    {"shared_bytes_per_sm", &DeviceInfo::shared_bytes_per_sm},
    {"l2_bytes", &DeviceInfo::l2_bytes},
    {"memory_bytes", &DeviceInfo::memory_bytes},
    {"copy_engines", &DeviceInfo::copy_engines},
    {"registers_per_sm", &DeviceInfo::registers_per_sm},
    {"peak_gb_per_s", &DeviceInfo::peak_gb_per_s},
    {"peak_gflop_per_s", &DeviceInfo::peak_gflop_per_s},
}};

// By index, or by the start of a UUID. Throws DeviceUnavailable.
size_t find_gpu(const std::vector<DeviceInfo>& gpus, const std::string& selector);

std::map<std::string, int64_t> gpu_facts(const DeviceInfo& device);

// The limit of the device that the plan is past, if any.
std::optional<std::string> limit_exceeded(const Plan& plan, const DeviceInfo& device);

}  // namespace runner
