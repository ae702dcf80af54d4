#include "runner/planner/capture.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/support/overloaded.hpp"

namespace runner {
namespace {

void check_capturable(const Operation& operation) {
  const Operation::Action& action = operation.action;
  std::string_view reason;
  if (std::holds_alternative<Sync>(action))
    reason = "'sync' can't be in a graph, which runs without the host; order its steps by 'record' and 'wait'";
  if (std::holds_alternative<Mark>(action) || std::holds_alternative<Elapsed>(action)) {
    reason = "a graph runs as one step, so 'mark' and 'elapsed' go around it and not in it";
  }
  if (std::holds_alternative<Prefetch>(action)) reason = "CUDA can't capture a prefetch into a graph";
  if (const auto* copy = std::get_if<Copy>(&action); copy != nullptr && copy->blocking) {
    reason = "a blocking copy can't be in a graph, which runs without the host";
  }
  if (!reason.empty()) throw InputError(operation.span, std::string(reason));
}

// For each stream, its last operation that is known to have finished.
using Progress = std::map<size_t, const Operation*>;

void merge(const Progress& from, Progress& into) {
  for (const auto& [stream, last] : from) into[stream] = std::max(into[stream], last, std::less());
}

}  // namespace

void check_capture(const Plan& plan, const Graph& graph) {
  std::map<size_t, Progress> in_stream{{graph.capture_stream, {}}};
  std::map<size_t, Progress> at_event;
  for (const Operation& operation : graph.operations) {
    check_capturable(operation);
    for (const size_t stream : streams_of(operation.action)) {
      if (plan.streams[stream].kind == Stream::Kind::legacy) {
        throw InputError(operation.span,
                         "the default stream can't be captured; leave 'stream' out to use the graph's own");
      }
      if (const auto* wait = std::get_if<Wait>(&operation.action)) {
        if (!at_event.contains(wait->event)) {
          throw InputError(
              operation.span,
              fmt::format("a graph can wait only for what it has recorded, and it hasn't recorded '{}' yet",
                          plan.events[wait->event].name));
        }
        merge(at_event[wait->event], in_stream[stream]);
      } else if (!in_stream.contains(stream)) {
        throw InputError(operation.span,
                         fmt::format("'{}' isn't part of the graph yet: first make it wait for an event that the graph "
                                     "records",
                                     plan.streams[stream].name));
      } else if (const auto* record = std::get_if<Record>(&operation.action)) {
        at_event[record->event] = in_stream[stream];
      } else {
        in_stream[stream][stream] = &operation;
      }
    }
  }
  Progress joined = in_stream[graph.capture_stream];
  for (auto& [stream, progress] : in_stream) {
    if (progress[stream] == joined[stream]) continue;
    throw InputError(progress[stream]->span,
                     fmt::format("'{}' never joins the graph again: after this step, record an event in it, "
                                 "and wait for that with no 'stream'",
                                 plan.streams[stream].name));
  }
}

void check_graph_events(const Plan& plan) {
  std::set<size_t> inside;
  for (const Graph& graph : plan.graphs) {
    for (const Operation& operation : graph.operations) {
      if (const auto* record = std::get_if<Record>(&operation.action)) inside.insert(record->event);
    }
  }
  if (inside.empty()) return;
  for (const Operations* operations : {&plan.setup, &plan.before_each, &plan.steps, &plan.before_verify}) {
    for (const Operation& operation : *operations) {
      const auto check = [&](size_t event) {
        if (!inside.contains(event)) return;
        throw InputError(operation.span, fmt::format("'{}' is recorded in a graph, and means nothing outside it",
                                                     plan.events[event].name));
      };
      std::visit(Overloaded{[&](const Wait& wait) { check(wait.event); },
                            [&](const Sync& sync) {
                              if (sync.target == Sync::Target::event) check(sync.index);
                            },
                            [&](const Elapsed& elapsed) {
                              check(elapsed.from_event);
                              check(elapsed.to_event);
                            },
                            [](const auto&) {}},
                 operation.action);
    }
  }
}

}  // namespace runner
