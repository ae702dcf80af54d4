#include "runner/measure/host_reference.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "runner/measure/statistics.hpp"
#include "runner/support/stopwatch.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

using PlainKind = PlainOperation::Kind;

PlainKind transfer_kind(Memory host_side, bool uploads) {
  if (host_side == Memory::pageable) return uploads ? PlainKind::pageable_upload : PlainKind::pageable_download;
  return uploads ? PlainKind::pinned_upload : PlainKind::pinned_download;
}

// What an operation moves over the bus. A kernel that is given a page-locked buffer is taken to read all of it.
std::vector<PlainOperation> transfers_of(const Plan& plan, const Operation::Action& action) {
  if (const auto* prefetch = std::get_if<Prefetch>(&action))
    return {{transfer_kind(Memory::managed, prefetch->to_device), prefetch->bytes}};
  if (const auto* copy = std::get_if<Copy>(&action)) {
    if (!crosses_bus(plan, *copy)) return {};
    const Memory from = plan.buffers[copy->from.buffer].memory;
    const Memory to = plan.buffers[copy->to.buffer].memory;
    return {{transfer_kind(to == Memory::device ? from : to, to == Memory::device), copy->bytes}};
  }
  std::vector<PlainOperation> transfers;
  if (!std::holds_alternative<Launch>(action)) return transfers;
  for (const Address& address : addresses_in(action)) {
    const Buffer& buffer = plan.buffers[address.buffer];
    if (is_page_locked(buffer.memory)) transfers.push_back({PlainKind::pinned_upload, buffer.bytes});
  }
  return transfers;
}

std::string name_of(const PlainOperation& operation) {
  constexpr std::array names{"empty launch", "pinned upload", "pinned download", "pageable upload",
                             "pageable download"};
  const std::string name = names.at(static_cast<size_t>(operation.kind));
  return operation.bytes == 0 ? name : fmt::format("{} of {}", name, format_exact_bytes(operation.bytes));
}

// The user's process settings can change the reference's time too. They are part of its name, so that such a change
// isn't taken for the host's.
std::string settings_suffix(const Plan& plan) {
  Words settings;
  if (plan.schedule != Schedule::automatic)
    settings.push_back("schedule " + schedule_words()[static_cast<size_t>(plan.schedule)]);
  for (const auto& [name, value] : plan.process.environment) settings.push_back(fmt::format("{}={}", name, value));
  return settings.empty() ? "" : fmt::format(" ({})", joined(settings));
}

std::optional<double> median_time_us(Device& device, const PlainOperation& operation) {
  constexpr size_t fewest = 3;
  constexpr size_t most = 7;
  constexpr double longest_s = 0.002;
  // The first time is left out, since it includes waking the bus and loading the host's caches.
  if (!device.time_us(operation)) return std::nullopt;
  std::vector<double> times_us;
  for (const Stopwatch stopwatch; times_us.size() < (stopwatch.seconds() < longest_s ? most : fewest);)
    times_us.push_back(device.time_us(operation).value_or(0));
  return median(times_us);
}

}  // namespace

ReferenceTimer::ReferenceTimer(const Plan& plan) {
  std::map<PlainKind, Part> parts;
  for_each_timed(plan, [&](const Operation& operation) {
    for (const auto& [kind, bytes] : transfers_of(plan, operation.action)) {
      if (bytes == 0) continue;
      // A copy follows the drift of another only if their sizes are alike. The size is rounded, so that a small edit
      // keeps the reference.
      const auto size = std::bit_floor(static_cast<uint64_t>(std::min(bytes, PlainOperation::most_bytes)));
      Part& part = parts[kind];
      part.operation = {kind, std::max(part.operation.bytes, static_cast<int64_t>(size))};
      part.points_bytes += static_cast<double>(bytes);
    }
  });
  if (parts.empty() && !plan.method.gated()) parts[PlainKind::empty_launch] = {};
  Words names;
  for (const auto& [kind, part] : parts) {
    parts_.push_back(part);
    names.push_back(name_of(part.operation));
  }
  name_ = joined(names, " and ") + settings_suffix(plan);
}

void ReferenceTimer::time_on(Device& device) {
  for (Part& part : parts_) {
    if (const auto time_us = median_time_us(device, part.operation)) part.medians_us.push_back(*time_us);
  }
}

std::optional<HostReference> ReferenceTimer::result() const {
  if (parts_.empty()) return std::nullopt;
  HostReference reference{name_, 0, 0};
  for (const auto& [operation, points_bytes, medians_us] : parts_) {
    if (medians_us.empty()) return std::nullopt;
    const double mean_us = std::reduce(medians_us.begin(), medians_us.end()) / static_cast<double>(medians_us.size());
    reference.median_us += mean_us;
    if (operation.bytes > 0) reference.copying_us += mean_us * points_bytes / static_cast<double>(operation.bytes);
  }
  return reference;
}

}  // namespace runner
