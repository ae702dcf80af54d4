#include "runner/device/model/costs.hpp"

#include <algorithm>
#include <cmath>

#include "runner/plan/signature.hpp"

namespace runner {
namespace {

constexpr double most_concurrent_kernels = 128;

double transfer_us(double bytes, double gb_per_s) { return bytes / gb_per_s / 1e3; }

// What a built-in kernel's arguments ask of it.
struct Work {
  double threads = 0;
  double bytes_per_thread = 0;
  double rounds = 0;
  double seconds = 0;
};

Work work_of(const Launch& launch) {
  Work work;
  work.threads = volume(launch.grid) * volume(launch.block);
  const auto& parameters = std::ranges::find(builtin_signatures(), launch.kernel, &Signature::name)->parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const KernelParameter& parameter = parameters[i];
    if (parameter.extent == KernelParameter::Extent::n) {
      work.bytes_per_thread += static_cast<double>(traits_of(parameter.type).size);
    } else if (parameter.name == "seconds") {
      work.seconds = std::max(std::get<double>(launch.arguments[i]), 0.0);
    } else if (parameter.name == "rounds" || parameter.name == "hops") {
      work.rounds = std::max(std::get<int32_t>(launch.arguments[i]), 0);
    } else if (parameter.name == "n") {
      const double along_x = static_cast<double>(launch.grid[0]) * static_cast<double>(launch.block[0]);
      work.threads *= std::clamp(std::get<int32_t>(launch.arguments[i]) / along_x, 0.0, 1.0);
    }
  }
  return work;
}

class Pricer {
 public:
  Pricer(const Plan& plan, const Model& model) : plan_(plan), model_(model) {}

  // The slowest of: its waves of blocks in turn, all its rounds, its bytes, and starting its blocks.
  Cost operator()(const Launch& launch) const {
    const DeviceInfo& gpu = model_.device;
    const auto threads = static_cast<int64_t>(volume(launch.block));
    const int64_t lanes = ((threads - 1) / gpu.warp_size + 1) * gpu.warp_size;
    const int64_t per_sm = std::min({gpu.max_blocks_per_sm, gpu.max_threads_per_sm / lanes,
                                     gpu.shared_bytes_per_sm / std::max<int64_t>(launch.shared_bytes, 1)});
    const double blocks = volume(launch.grid);
    const double waves = blocks / static_cast<double>(gpu.sms) / static_cast<double>(std::max<int64_t>(per_sm, 1));

    const Work work = work_of(launch);
    double busy_us = std::max({blocks / model_.blocks_per_us, std::ceil(waves) * work.seconds * 1e6,
                               transfer_us(work.threads * work.bytes_per_thread, model_.memory_gb_per_s)});
    if (const auto round = model_.rounds.find(launch.kernel); round != model_.rounds.end()) {
      const double all_rounds = work.rounds * work.threads * static_cast<double>(lanes) / static_cast<double>(threads);
      busy_us = std::max({busy_us, std::ceil(waves) * work.rounds * round->second.latency_ns / 1e3,
                          all_rounds / round->second.rounds_per_ns / 1e3});
    }
    return queued(launch.estimate_us.value_or(model_.kernel_us + busy_us), Engine::compute,
                  std::clamp(waves, 1 / most_concurrent_kernels, 1.0));
  }

  Cost operator()(const Copy& copy) const {
    const Memory from = plan_.buffers[copy.from.buffer].memory;
    const Memory to = plan_.buffers[copy.to.buffer].memory;
    double gb_per_s = model_.host_copy_gb_per_s;
    Engine engine = Engine::none;
    if (from == Memory::device && to == Memory::device) {
      gb_per_s = model_.memory_gb_per_s / 2;
      engine = Engine::compute;
    } else if (to == Memory::device) {
      gb_per_s = from == Memory::pageable ? model_.pageable_upload_gb_per_s : model_.pinned_upload_gb_per_s;
      engine = Engine::upload;
    } else if (from == Memory::device) {
      gb_per_s = to == Memory::pageable ? model_.pageable_download_gb_per_s : model_.pinned_download_gb_per_s;
      engine = Engine::download;
    }
    Cost cost = queued(model_.copy_us + transfer_us(static_cast<double>(copy.bytes), gb_per_s), engine, 1);
    cost.holds_host = holds_the_host(plan_, copy);
    cost.return_us = model_.sync_us;
    return cost;
  }

  Cost operator()(const Set& set) const {
    const bool on_device = plan_.buffers[set.target.buffer].memory == Memory::device;
    const double gb_per_s = on_device ? model_.memory_gb_per_s : model_.pinned_download_gb_per_s;
    return queued(model_.kernel_us + transfer_us(static_cast<double>(set.bytes), gb_per_s),
                  on_device ? Engine::compute : Engine::download, 1);
  }

  Cost operator()(const Record& /*record*/) const { return {model_.event_call_us, model_.start_us}; }
  Cost operator()(const Wait& /*wait*/) const { return {model_.event_call_us}; }

  Cost operator()(const Sync& sync) const {
    Cost cost;
    cost.holds_host = true;
    cost.return_us = sleeps(plan_, sync) ? model_.blocking_sync_us : model_.sync_us;
    return cost;
  }

  Cost operator()(const Mark& /*mark*/) const { return {}; }
  Cost operator()(const Elapsed& /*elapsed*/) const { return {}; }

 private:
  [[nodiscard]] Cost queued(double duration_us, Engine engine, double share) const {
    return {model_.call_us, model_.start_us, duration_us, engine, share};
  }

  const Plan& plan_;
  const Model& model_;
};

}  // namespace

Cost cost_of(const Plan& plan, const Operation::Action& action, const Model& model) {
  return std::visit(Pricer(plan, model), action);
}

}  // namespace runner
