// How cereal writes a Plan: to a worker, and into its hash.
#pragma once

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "runner/plan/plan.hpp"

// The structured binding fails to compile when a field is left out, which would make unequal plans hash alike.
#define RUNNER_WIRE_FIELDS(Type, ...)            \
  template <class Archive>                       \
  void serialize(Archive& archive, Type& self) { \
    auto& [__VA_ARGS__] = self;                  \
    archive(__VA_ARGS__);                        \
  }

namespace kernels {
RUNNER_WIRE_FIELDS(FillPattern, kind, format, element_bytes, whole_low, whole_range, real_low, real_high, seed)
}

namespace runner {

RUNNER_WIRE_FIELDS(Buffer, name, type, bytes, memory, portable, reset, fill)
RUNNER_WIRE_FIELDS(Stream, name, kind, non_blocking, priority)
RUNNER_WIRE_FIELDS(Event, name, blocking, timing)
RUNNER_WIRE_FIELDS(Address, buffer, offset_bytes)
RUNNER_WIRE_FIELDS(Launch, kernel, grid, block, shared_bytes, arguments, stream, bytes, flops, estimate_us)
RUNNER_WIRE_FIELDS(Copy, from, to, bytes, stream, blocking)
RUNNER_WIRE_FIELDS(Set, target, bytes, byte, stream)
RUNNER_WIRE_FIELDS(Record, event, stream)
RUNNER_WIRE_FIELDS(Wait, event, stream)
RUNNER_WIRE_FIELDS(Sync, target, index, poll)
RUNNER_WIRE_FIELDS(Mark, timer)
RUNNER_WIRE_FIELDS(Elapsed, timer, from_event, to_event)
RUNNER_WIRE_FIELDS(Method, clock, cache, precision, min_samples, max_time_s, samples, warmup, timeout_s, trace)
RUNNER_WIRE_FIELDS(Plan, buffers, streams, events, timers, setup, before_each, steps, method)

// The line stays behind: it is no part of a plan's identity, and a worker answers with operations' indices.
template <class Archive>
void serialize(Archive& archive, Operation& self) {
  [[maybe_unused]] auto& [action, line] = self;
  archive(action);
}

}  // namespace runner
