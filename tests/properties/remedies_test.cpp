// Random plans are diagnosed under the model, and every remedy is applied. What the steps read and write is worked out
// here from the plan alone, and shares nothing with runner/schedule.
#include <fmt/format.h>

#include "runner/device/model/model_device.hpp"
#include "runner/diagnose/diagnose.hpp"
#include "runner/measure/labels.hpp"
#include "runner/plan/gating.hpp"
#include "tests/properties/property.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

// Buffers have eight parts, and a step uses one of them: the same in each turn of its loop, or the turn's own.
std::string any_part(const Words& buffers) {
  return pick_from(buffers) + pick_from(Words{"", " + i % 8 * m", " + i % 8 * m", " + i % 2 * m"});
}

std::string any_step(const std::string& stream) {
  const Words device{"x", "y", "z"};
  const Words host{"locked", "paged"};
  const auto copy = [](const std::string& from, const std::string& to, const std::string& how) {
    return fmt::format("{{copy: {}, to: {}, count: m, {}}}", from, to, how);
  };
  switch (pick(0, 11)) {
    case 0: return copy(any_part(host), any_part(device), "stream: " + stream);
    case 1: return copy(any_part(device), any_part(host), "stream: " + stream);
    case 2: return copy(any_part(host), any_part(device), "blocking: true");
    case 3: return copy(any_part(device), any_part(host), "blocking: true");
    case 4: return fmt::format("{{set: {}, count: m, stream: {}}}", any_part(device), stream);
    case 5: return fmt::format("{{sync: {}}}", pick(0, 1) == 0 ? "device" : stream);
    case 6: return fmt::format("[{{record: asleep, stream: {}}}, sync: asleep]", stream);
    case 7:
      return fmt::format("[{{record: e, stream: {}}}, {{wait: e, stream: {}}}]", pick_from(Words{"a", "b", "default"}),
                         stream);
    case 8:
      return fmt::format("{{launch: spin, grid: {}, block: 1024, args: [{}us], stream: {}}}", 1 << pick(0, 9),
                         1 << pick(0, 9), stream);
    default:
      return fmt::format("{{launch: iterate, threads: m, block: {}, args: [{}, {}, m, {}], stream: {}}}",
                         pick_from(Words{"256", "256", "1024", "32", "8"}), any_part(device), any_part(device),
                         1 << pick(0, 12), stream);
  }
}

// Chance alone would seldom give a pipeline that waits for its own buffer.
std::string any_pipeline() {
  return fmt::format(
      "{{wait: e, stream: a}}, {{copy: locked + i % 8 * m, to: {0}, count: m, stream: a}}, {{record: f, stream: a}}, "
      "{{wait: f, stream: b}}, {{launch: iterate, threads: m, block: 256, args: [{0}, {1}, m, {2}], stream: b}}, "
      "{{record: e, stream: b}}",
      any_part({"x"}), any_part({"y"}), 1 << pick(6, 12));
}

std::string any_file() {
  std::string text = fmt::format(R"(let: {{m: {}}}
buffers:
  x: &device {{type: f32, count: 8 * m}}
  y: *device
  z: *device
  locked: {{<<: *device, memory: pinned}}
  paged: {{<<: *device, memory: pageable}}
streams: {{a: , b: , free: {{non_blocking: true}}, pool: {{count: 12}}}}
events: {{e: , f: , asleep: {{blocking: true}}}}
setup: [record: e]
steps:
)",
                                 1 << pick(8, 20));
  for (int loops = pick(1, 3); loops > 0; --loops) {
    Words steps;
    if (pick(0, 4) == 4) steps.push_back(any_pipeline());
    for (int count = pick(steps.empty() ? 1 : 0, 3); count > 0; --count)
      steps.push_back(any_step(pick_from(Words{"a", "b", "default", "default", "free", "'pool[i]'"})));
    text += fmt::format("  - {{for: i, in: {}, do: [{}]}}\n", pick_from(Words{"1", "3", "8", "12"}), joined(steps));
  }
  return text;
}

// A part of a buffer that a step reads or writes. A buffer's twin counts as a buffer of its own.
struct Use {
  std::string buffer;
  int64_t offset = 0;
  bool writes = false;
};

std::vector<Use> uses_of(const Plan& plan, const Operation::Action& action, int64_t part_bytes) {
  std::vector<Use> uses;
  const std::vector<Address> addresses = addresses_in(action);
  const auto* copy = std::get_if<Copy>(&action);
  for (int64_t done = 0; done < (copy != nullptr ? copy->bytes : 1); done += part_bytes) {
    for (const Address& address : addresses)
      uses.push_back({plan.buffers[address.buffer].name, address.offset_bytes + done, &address == &addresses.back()});
  }
  return uses;
}

// Plays a predicted pass in the order of time, and gives each part a value that tells its whole history. A step reads
// when it starts and writes when it ends, and the part holds nonsense in between.
std::map<std::string, size_t> values_after(const Plan& plan, const Timeline& timeline, int64_t part_bytes) {
  constexpr double rounding_us = 1e-6;
  std::vector<std::tuple<double, bool, size_t>> moments;
  for (size_t i = 0; i < timeline.work.size(); ++i) {
    moments.emplace_back(timeline.work[i].time.start_us + rounding_us, false, i);
    moments.emplace_back(timeline.work[i].time.end_us - rounding_us, true, i);
  }
  std::ranges::sort(moments);
  std::map<std::string, size_t> values;
  std::vector<std::vector<size_t>> results(timeline.work.size());
  for (const auto& [time_us, ends, i] : moments) {
    const Operation& operation = *operation_of(plan, timeline.work[i]);
    size_t read = 0;
    size_t writes = 0;
    for (const Use& use : uses_of(plan, operation.action, part_bytes)) {
      const std::string name = fmt::format("{} {}", use.buffer, use.offset);
      size_t& value = values.try_emplace(name, std::hash<std::string>()(name)).first->second;
      if (!use.writes) read = value;
      if (use.writes && !ends) results[i].push_back(read * 1'000'003 + operation.id);
      if (use.writes) value = ends ? results[i][writes++] : 0;
    }
  }
  std::erase_if(values, [](const auto& entry) { return entry.first.find("second") != std::string::npos; });
  return values;
}

bool has_race(const Findings& findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.rule->code == "race"; });
}

TEST_CASE("each remedy keeps the order that data needs, and the ideal time is no more than any remedied time") {
  Model model = load_model("h100");
  // Otherwise a kernel is a microsecond shorter in a graph, which is a change of its work and not of its order.
  model.graph_node_us = model.kernel_us;
  const auto device = open_model_device(model);
  std::map<std::string_view, int> tried;
  check_property(1500, [&] {
    const std::string text = any_file();
    RC_LOG(text);
    const Plan plan = plan_of(text);
    const int64_t part_bytes = plan.buffers.empty() ? 1 : plan.buffers[0].bytes / 8;
    const Measurement measurement = measure(*device, plan);
    const Traced traced = trace_plan(*device, plan);
    const Diagnosis diagnosis = diagnose(Evidence(plan, model.device, &measurement, &traced));
    for (const Finding& finding : diagnosis.findings) {
      const auto changed = finding.rule->remedy != nullptr
                               ? finding.rule->remedy(Evidence(plan, model.device), finding.step)
                               : std::nullopt;
      if (!changed) continue;
      RC_LOG(fmt::format("{}: {}\n{}\n", finding.rule->code, finding.message, steps_of(*changed)));
      // The model gives each graph the whole GPU, so it runs graphs side by side faster than a GPU can. And durations
      // alone are traced only where work overlaps by over 1%.
      if (changed->graphs.empty() || timed_streams(*changed).size() == 1)
        RC_ASSERT(diagnosis.ideal_us.value_or(0) <= 1.01 * measure(*device, *changed).median_us.value_or(0));
      if (has_race(diagnosis.findings)) continue;
      ++tried[finding.rule->code];
      RC_ASSERT(!has_race(diagnose(Evidence(*changed, model.device)).findings));
      RC_ASSERT(values_after(*changed, trace_plan(*device, *changed).typical, part_bytes) ==
                values_after(plan, traced.typical, part_bytes));
    }
  });
  for (const char* code : {"buffer_reuse", "default_stream_barrier", "launch_bound", "pageable_copy", "partial_warp",
                           "sleeping_wait", "small_copies", "small_grid", "sync_in_loop"})
    CHECK_MESSAGE(tried[code] > 0, std::string(code));
}

}  // namespace
}  // namespace runner::test
