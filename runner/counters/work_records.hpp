// Decodes CUPTI's records of the GPU's work, for the worker's tracer and for the library that is injected into
// programs. The structs are those of CUDA 12.0, since later releases only add fields at the end.
#pragma once

#include <optional>

#include <cupti.h>

#include "runner/timeline/timeline.hpp"
#include "runner/timeline/trace_file.hpp"

namespace runner {

// The latest first.
inline constexpr std::array cupti_names{"libcupti.so.13", "libcupti.so.12"};

inline constexpr std::array work_activities{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                            CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY2};

struct DecodedWork {
  trace_file::Work work;
  const char* name = "kernel";  // a kernel's symbol, or words for anything else
};

template <class Record>
DecodedWork decode_common(const Record& record, DeviceWork::Kind kind, const char* name) {
  DecodedWork decoded{
      {record.start, record.end, 0, record.graphNodeId, record.correlationId, record.streamId, record.deviceId}};
  decoded.work.kind = static_cast<uint16_t>(kind);
  if constexpr (requires { record.bytes; }) decoded.work.bytes = record.bytes;
  if (name != nullptr) decoded.name = name;
  return decoded;
}

inline DecodedWork decode_kernel(const CUpti_Activity& activity) {
  const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(activity);
  const auto extents = [](auto... each) { return std::array{static_cast<uint32_t>(each)...}; };
  DecodedWork decoded = decode_common(kernel, DeviceWork::Kind::kernel, kernel.name);
  decoded.work.grid = extents(kernel.gridX, kernel.gridY, kernel.gridZ);
  decoded.work.block = extents(kernel.blockX, kernel.blockY, kernel.blockZ);
  return decoded;
}

inline DecodedWork decode_copy(const CUpti_ActivityMemcpy5& copy) {
  using Direction = DeviceWork::Direction;
  const bool is_up =
      copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA;
  const bool is_down =
      copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH;
  DecodedWork decoded =
      decode_common(copy, DeviceWork::Kind::copy,
                    copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH ? "host -> host" : "device -> device");
  if (!is_up && !is_down) return decoded;
  decoded.name = is_up ? "host -> device" : "device -> host";
  decoded.work.direction = static_cast<uint16_t>(is_up ? Direction::upload : Direction::download);
  decoded.work.is_pageable = (is_up ? copy.srcKind : copy.dstKind) == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ? 1 : 0;
  return decoded;
}

// Empty for a record of anything else, and for one that CUPTI couldn't complete.
inline std::optional<DecodedWork> decode_work(const CUpti_Activity& activity) {
  DecodedWork decoded;
  if (activity.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) decoded = decode_kernel(activity);
  if (activity.kind == CUPTI_ACTIVITY_KIND_MEMCPY)
    decoded = decode_copy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(activity));
  if (activity.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    decoded = decode_common(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(activity), DeviceWork::Kind::copy,
                            "device -> another device");
  }
  if (activity.kind == CUPTI_ACTIVITY_KIND_MEMSET)
    decoded = decode_common(reinterpret_cast<const CUpti_ActivityMemset4&>(activity), DeviceWork::Kind::set, "memory");
  if (decoded.work.start_ns == 0 || decoded.work.end_ns < decoded.work.start_ns) return std::nullopt;
  return decoded;
}

}  // namespace runner
