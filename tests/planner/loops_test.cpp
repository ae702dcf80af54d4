// What a loop gives each turn: the names of its `let`, and events of its own for an `elapsed`.
#include <set>

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

std::string looping(const std::string& steps) {
  return "let: {slots: 2}\nbuffers: {x: {bytes: 100}}\nstreams: {pool: {count: 2}}\nevents: [a, b]\nsteps: " + steps +
         '\n';
}

// The steps that use events, with each event's index in place of its name.
std::string event_numbers(const Plan& plan) {
  Words uses;
  for (const Operation& step : plan.steps) {
    if (const auto* record = std::get_if<Record>(&step.action)) uses.push_back("r" + std::to_string(record->event));
    if (const auto* wait = std::get_if<Wait>(&step.action)) uses.push_back("w" + std::to_string(wait->event));
    if (const auto* sync = std::get_if<Sync>(&step.action)) uses.push_back("s" + std::to_string(sync->index));
    if (const auto* elapsed = std::get_if<Elapsed>(&step.action))
      uses.push_back(std::to_string(elapsed->from_event) + "-" + std::to_string(elapsed->to_event));
  }
  return joined(uses, " ");
}

TEST_CASE("a loop's let is worked out in each turn and can use any name around it") {
  const Plan with_names = plan_of(looping(R"(
  - for: i
    in: 3
    let: {s: "pool[slot]", slot: i % slots, part: x + 10 * i, unused: 1 / 0}
    do:
      - {for: j, in: 2, let: {start: part + j, size: slot + j + 1}, do: {set: start, bytes: size, stream: s}}
      - {graph: {set: part, bytes: 1}}
  - {for: k, in: 1, let: {slot: 7}, do: {set: x, bytes: slot}})"));
  const Plan written_out = plan_of(looping(R"(
  - for: i
    in: 3
    do:
      - {for: j, in: 2, do: {set: x + 10 * i + j, bytes: i % 2 + j + 1, stream: "pool[i % 2]"}}
      - {graph: {set: x + 10 * i, bytes: 1}}
  - {set: x, bytes: 7})"));
  CHECK(with_names.steps.size() == 10);
  CHECK(steps_of(with_names) == steps_of(written_out));
  CHECK(hash_of(with_names) == hash_of(written_out));
}

TEST_CASE("mistakes in a loop's let are named") {
  const auto errors = [](const std::string& let, const std::string& body = "{set: x}") {
    return errors_of(looping("{for: i, in: 3, let: " + let + ", do: " + body + "}"));
  };
  CHECK_HAS(errors("{p: q, q: p}"), "a cycle: p needs q needs p");
  CHECK_HAS(errors("{slots: 1}"), "'slots' is declared twice");
  CHECK_HAS(errors("{i: 1}"), "'i' is the variable of an enclosing loop already");
  CHECK_HAS(errors("{p: 1}", "{for: j, in: 1, let: {p: 2}, do: []}"), "'p' is a 'let' of an enclosing loop already");
  CHECK_HAS(errors("{p: 1}", "{for: p, in: 1, do: []}"), "'p' is a 'let' of an enclosing loop already");
  CHECK_HAS(errors("[1]"), "'let'");
  CHECK_HAS(errors("{size: 1}", "{set: x, bytes: sise}"), "did you mean 'size'?");
  CHECK_HAS(errors("{size: 6 // (1 - i)}", "{set: x, bytes: size}"), "(at i=1)");
  CHECK_HAS(errors_of(looping("[{for: i, in: 1, let: {p: 1}, do: []}, {set: x, bytes: p}]")), "unknown name 'p'");
  CHECK_HAS(errors_of(looping("{for: i, in: p, let: {p: 1}, do: []}")), "unknown name 'p'");
}

TEST_CASE("an elapsed in a loop keeps the records of its turn and waits follow them") {
  const Plan plan = plan_of(looping(R"(
  - {repeat: 2, do: [{record: a}, {wait: b}, {record: b}, {elapsed: turn, from: a, to: b}, {sync: a}]}
  - {record: b}
  - {elapsed: tail, from: a, to: b})"));
  CHECK(event_numbers(plan) == "r0 w1 r1 0-1 s0 r2 w1 r3 2-3 s2 r4 2-4");
  CHECK(plan.timers == Words{"turn", "turn", "tail"});
  CHECK(std::ranges::all_of(plan.events, &Event::timing));
  // An event from before the loop serves every turn.
  CHECK(event_numbers(plan_of(looping(
            "[{record: a}, {repeat: 2, do: [{record: b}, {elapsed: t, from: a, to: b}]}]"))) == "r0 r1 0-1 r2 0-2");
  // Without a loop, nothing changes.
  CHECK(event_numbers(plan_of(looping("[{record: a}, {record: b}, {elapsed: t, from: a, to: b}, {record: b}]"))) ==
        "r0 r1 0-1 r1");
}

TEST_CASE("an elapsed in a loop is refused where its turn would be unclear") {
  const std::string take = "{elapsed: t, from: a, to: b}";
  const std::string records = "{record: a}, {record: b}, ";
  const std::string loop = "{repeat: 2, do: [" + records + take + "]}";
  CHECK_HAS(errors_of(looping("{repeat: 2, do: [{record: a}, " + take + ", {record: b}]}")),
            "'b' is recorded several times, but not before this step's first turn");
  CHECK_HAS(errors_of(looping("{repeat: 2, do: [" + records + take + ", " + take + "]}")), "taken twice");
  CHECK_HAS(errors_of(looping("[" + loop + ", " + loop + "]")), "taken twice");
  CHECK_HAS(errors_of(looping("[" + loop + ", " + take + "]")), "taken twice");
  CHECK_HAS(errors_of(looping("[" + records + "{repeat: 2, do: " + take + "}]")), "would give the same sample");
  CHECK_HAS(errors_of(looping(loop + "\nmeasure: {samples: 600_000}")), "past the limit of 1000000 samples");
  CHECK(plan_of(looping("{repeat: 3, do: " + loop + "}")).timers.size() == 6);
}

}  // namespace
}  // namespace runner::test
