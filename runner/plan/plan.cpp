#include "runner/plan/plan.hpp"

#include <sstream>

#include <cereal/archives/binary.hpp>
#include <xxhash.h>

#include "runner/plan/plan_wire.hpp"

namespace runner {
namespace {

double bytes_where(const Plan& plan, bool on_device) {
  double bytes = 0;
  for (const Buffer& buffer : plan.buffers) {
    if ((buffer.memory == Memory::device) == on_device) bytes += static_cast<double>(buffer.bytes);
  }
  return bytes;
}

}  // namespace

std::optional<size_t> stream_of(const Operation::Action& action) {
  return std::visit(
      [](const auto& operation) -> std::optional<size_t> {
        if constexpr (requires { operation.stream; }) return operation.stream;
        return std::nullopt;
      },
      action);
}

bool is_device_work(const Operation::Action& action) {
  return std::holds_alternative<Launch>(action) || std::holds_alternative<Copy>(action) ||
         std::holds_alternative<Set>(action);
}

bool holds_the_host(const Plan& plan, const Copy& copy) {
  const Memory from = plan.buffers[copy.from.buffer].memory;
  const Memory to = plan.buffers[copy.to.buffer].memory;
  if (from == Memory::device && to == Memory::device) return false;
  const bool pinned_transfer =
      (from == Memory::device && to == Memory::pinned) || (from == Memory::pinned && to == Memory::device);
  return copy.blocking || !pinned_transfer;
}

bool sleeps(const Plan& plan, const Sync& sync) {
  return sync.target == Sync::Target::event && !sync.poll && plan.events[sync.index].blocking;
}

double device_bytes(const Plan& plan) { return bytes_where(plan, true); }
double host_bytes(const Plan& plan) { return bytes_where(plan, false); }

PlanHash hash_of(const Plan& plan) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(plan);
  const XXH128_hash_t hash = XXH3_128bits(stream.view().data(), stream.view().size());
  return {hash.low64, hash.high64};
}

}  // namespace runner
