// NVML's header isn't in every toolkit, so its types and constants are spelt out.
#include "runner/device/cuda/monitor.hpp"

#include <array>

#include "runner/support/phases.hpp"

namespace runner::cuda {
namespace {

constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr int die_sensor = 0;
constexpr int insufficient_size = 7;

// Those that slow a busy GPU. Being idle, or set to a clock on purpose, isn't among them.
constexpr std::array<std::pair<uint64_t, const char*>, 5> slowdowns{{{0x04, "power_cap"},
                                                                     {0x08, "hardware_slowdown"},
                                                                     {0x20, "software_thermal"},
                                                                     {0x40, "hardware_thermal"},
                                                                     {0x80, "power_brake"}}};

template <class Number>
std::optional<double> scaled(std::optional<Number> number, double unit) {
  return number ? std::optional(static_cast<double>(*number) * unit) : std::nullopt;
}

}  // namespace

Monitor::Monitor(const std::string& uuid) {
  try {
    const Library& nvml = nvml_.emplace("libnvidia-ml.so.1");
    if (nvml.function<int()>("nvmlInit_v2")() != 0 ||
        nvml.function<int(const char*, void**)>("nvmlDeviceGetHandleByUUID")(uuid.c_str(), &gpu_) != 0) {
      nvml_.reset();
    }
  } catch (const std::runtime_error&) {
    nvml_.reset();
  }
}

template <class Number, class... Before>
std::optional<Number> Monitor::query(const char* function, Before... before) const {
  Number number = 0;
  if (!nvml_ || nvml_->function<int(void*, Before..., Number*)>(function)(gpu_, before..., &number) != 0)
    return std::nullopt;
  return number;
}

// By count, since in a container the ids aren't those that this process knows.
std::optional<int64_t> Monitor::other_processes() const {
  unsigned count = 0;
  if (!nvml_) return std::nullopt;
  const int result =
      nvml_->function<int(void*, unsigned*, void*)>("nvmlDeviceGetComputeRunningProcesses_v3")(gpu_, &count, nullptr);
  if (result != insufficient_size) return std::nullopt;
  // Asked for the room that it needs, NVML may add some to spare. This is nvmlProcessInfo_t.
  std::vector<std::array<uint64_t, 3>> processes(count += 16);
  if (nvml_->function<int(void*, unsigned*, void*)>("nvmlDeviceGetComputeRunningProcesses_v3")(gpu_, &count,
                                                                                               processes.data()) != 0)
    return std::nullopt;
  return std::max<int64_t>(int64_t{count} - 1, 0);
}

std::optional<Telemetry> Monitor::read() {
  const InPhase phase(Phase::telemetry);
  constexpr double fresh_s = 0.1;
  if (!nvml_ || (latest_ && stopwatch_.seconds() - latest_->read_at_s < fresh_s)) return latest_;
  Telemetry now;
  now.sm_clock_mhz = query<unsigned>("nvmlDeviceGetClockInfo", sm_clock);
  const uint64_t reasons = query<uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons").value_or(0);
  for (const auto& [bit, name] : slowdowns) {
    if ((reasons & bit) != 0) now.throttle_reasons.emplace_back(name);
  }
  now.max_sm_clock_mhz = query<unsigned>("nvmlDeviceGetMaxClockInfo", sm_clock);
  now.memory_clock_mhz = query<unsigned>("nvmlDeviceGetClockInfo", memory_clock);
  now.temperature_c = scaled(query<unsigned>("nvmlDeviceGetTemperature", die_sensor), 1);
  now.power_w = scaled(query<unsigned>("nvmlDeviceGetPowerUsage"), 1e-3);
  now.energy_j = scaled(query<uint64_t>("nvmlDeviceGetTotalEnergyConsumption"), 1e-3);
  now.other_processes = other_processes();
  now.read_at_s = stopwatch_.seconds();
  return latest_ = now;
}

}  // namespace runner::cuda
