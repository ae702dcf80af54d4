// Random programs are predicted, and each pair of their steps is held to the rules of CUDA's manual. The rules are
// written here pair by pair, and share nothing with runner/schedule.
#include <fmt/format.h>

#include "runner/device/model/model_device.hpp"
#include "tests/properties/property.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

struct Call {
  enum class Kind : uint8_t { work, holding_work, record, wait, sync_stream, sync_event, sync_device };
  Kind kind = Kind::work;
  std::string stream, event, text;

  [[nodiscard]] bool is_queued() const { return kind <= Kind::wait; }
  [[nodiscard]] bool is_work() const { return kind <= Kind::holding_work; }
  [[nodiscard]] bool holds_host() const { return kind == Kind::holding_work || !is_queued(); }
};
using Calls = std::vector<Call>;

constexpr int a_record = 6;
constexpr int a_wait = 7;

Call any_call(int which, const std::string& stream, const std::string& event) {
  using enum Call::Kind;
  const int size = 1 << pick(0, 12);
  const auto queued = [&](Call::Kind kind, const std::string& text) {
    return Call{kind, stream, event, fmt::format("{{{}, stream: {}}}", text, stream)};
  };
  const auto copy = [&](const char* ends) { return fmt::format("{}, bytes: {}KB", ends, size); };
  switch (which) {
    case 0: return queued(work, copy("copy: locked, to: x"));
    case 1: return queued(work, copy("copy: x, to: locked"));
    case 2: return queued(work, copy("set: x"));
    case 3: return queued(holding_work, copy("copy: x, to: paged"));
    case 4: return {holding_work, "default", "", "{" + copy("copy: x, to: locked") + ", blocking: true}"};
    case 5: return queued(work, fmt::format("graph: [{{{}}}, {{set: x}}]", copy("copy: locked, to: x")));
    case a_record: return queued(record, "record: " + event);
    case a_wait: return queued(wait, "wait: " + event);
    case 8: return {sync_stream, stream, "", "{sync: " + stream + "}"};
    case 9: return {sync_event, "", event, "{sync: " + event + "}"};
    case 10: return {sync_device, "", "", "{sync: device}"};
    default:
      return queued(work, fmt::format("launch: spin, grid: {}, block: 1024, args: [{}us]", 1 << pick(0, 9), size));
  }
}

// By chance alone, a wait would seldom be all that holds work back.
Calls any_calls() {
  Calls calls;
  for (int turns = pick(2, 12); turns > 0; --turns) {
    const std::string stream = pick_from(Words{"a", "b", "default", "per_thread", "free_a", "free_b"});
    const std::string event = pick_from(Words{"e", "f"});
    if (!calls.empty() && calls.back().is_work() && pick(0, 2) == 2) {
      calls.push_back(any_call(a_record, calls.back().stream, event));
      calls.push_back(any_call(a_wait, stream, event));
    }
    calls.push_back(any_call(pick(0, 14), stream, event));
  }
  return calls;
}

bool streams_are_tied(const std::string& a, const std::string& b) {
  return a == b || ((a == "default" || b == "default") && !a.starts_with("free") && !b.starts_with("free"));
}

bool waits_directly(const Calls& calls, size_t later, size_t earlier) {
  using enum Call::Kind;
  const Call& first = calls[earlier];
  const Call& second = calls[later];
  if (first.holds_host() || second.kind == sync_device) return true;
  if (second.is_queued() && streams_are_tied(first.stream, second.stream)) return true;
  if (second.kind == sync_stream) return first.stream == second.stream;
  if (second.kind != wait && second.kind != sync_event) return false;
  size_t latest_record = later;
  for (size_t i = 0; i < later; ++i) {
    if (calls[i].kind == record && calls[i].event == second.event) latest_record = i;
  }
  return latest_record == earlier;
}

std::string file_of(const Calls& calls) {
  std::string text = fmt::format(R"(buffers:
  x: {{bytes: 8MB}}
  locked: {{bytes: 8MB, memory: pinned}}
  paged: {{bytes: 8MB, memory: pageable}}
streams: {{a: , b: , free_a: {{non_blocking: true}}, free_b: {{non_blocking: true, priority: high}}}}
events: {{e: , f: {{blocking: true}}}}
process: {{env: {{CUDA_DEVICE_MAX_CONNECTIONS: {}}}}}
setup: [record: e, record: f]
steps:
)",
                                 pick(1, 8));
  for (const Call& call : calls) text += "  - " + call.text + "\n";
  return text;
}

TEST_CASE("the model starts no work before all that CUDA puts ahead of it has ended") {
  check_property(300, [] {
    constexpr double rounding_us = 1e-6;
    const Calls calls = any_calls();
    const std::string text = file_of(calls);
    RC_LOG(text);
    Model model = load_model("h100");
    model.device.copy_engines = pick(1, 3);
    const Plan plan = plan_of(text);
    const auto device = open_model_device(model);
    const auto prediction = device->prepare(plan);
    const Timeline timeline = prediction->trace(false);

    std::vector<double> done_us(calls.size());
    for (size_t step = 0; step < calls.size(); ++step) {
      for (size_t earlier = 0; earlier < step; ++earlier) {
        if (waits_directly(calls, step, earlier)) done_us[step] = std::max(done_us[step], done_us[earlier]);
      }
      bool traced = false;
      // The parts of a graph follow each other here.
      for (const DeviceWork& operation : timeline.work) {
        if (operation.step != step) continue;
        RC_ASSERT(operation.time.start_us + rounding_us >= done_us[step]);
        RC_ASSERT(operation.time.length_us() > 0);
        done_us[step] = operation.time.end_us;
        traced = true;
      }
      RC_ASSERT(traced == calls[step].is_work());
      RC_ASSERT(prediction->sample().wall_us >= done_us[step]);
      if (calls[step].holds_host()) RC_ASSERT(prediction->sample().issue_us + rounding_us >= done_us[step]);
    }
  });
}

}  // namespace
}  // namespace runner::test
