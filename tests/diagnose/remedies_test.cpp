#include <fmt/format.h>

#include "runner/diagnose/waits.hpp"
#include "tests/diagnose/predicted.hpp"

namespace runner::test {
namespace {

constexpr const char* pipeline = R"(
  for: i
  in: 4
  do:
    - {copy: locked + i*n/4, to: x + i*n/4, count: n/4, HOW}
    - {launch: scale, threads: n/4, block: 256, args: [x + i*n/4, y + i*n/4, n/4, 2], estimate: 300us}
    - {copy: y + i*n/4, to: locked + i*n/4, count: n/4, HOW})";

// The remedy of the costliest finding with this code. It must end that finding, make no race, and save at least
// about as much time as the finding says.
Plan remedied(const std::string& code, const std::string& steps) {
  const Plan plan = plan_with(steps);
  const Findings findings = findings_of(plan, code);
  REQUIRE(!findings.empty());
  const Plan changed = remedy_of(plan, findings[0]).value_or(plan);
  for (const Finding& left : findings_of(changed, code)) CHECK((left.step != findings[0].step || left.minor));
  CHECK(findings_of(changed, "race").empty());
  CHECK(time_of(changed) < 0.9 * time_of(plan));
  const double claimed = findings[0].cost_us.value_or(0) / (time_of(plan) - time_of(changed));
  CHECK_MESSAGE((claimed > 0.5 && claimed < 1.1), code, ": ", claimed);
  return changed;
}

TEST_CASE("a step leaves the default stream for that of its data") {
  CHECK_HAS(steps_of(remedied("default_stream_barrier", replace_all(pipeline, "HOW", "stream: 'pool[i]'"))),
            "1048576, 2) in pool[3]");
}

TEST_CASE("blocking copies become a pipeline that events keep in order") {
  CHECK_HAS(steps_of(remedied("sync_in_loop", replace_all(pipeline, "HOW", "blocking: true"))),
            "wait for after step 1 in downloads");
}

TEST_CASE("a sync that ordered two streams gives way to events and the last one stays") {
  const std::string steps = steps_of(remedied("sync_in_loop", R"(
  for: i
  in: 3
  do: [{set: x + i, count: 1, stream: a}, {launch: spin, grid: 1, block: 1, args: [1ms], stream: 'pool[i]'}, sync: device,
       {copy: x + i, to: y + i, count: 1, stream: b}])"));
  CHECK_HAS(steps, "wait for after step 0 in b");
  CHECK(steps.find("sync") == steps.rfind("sync"));
}

TEST_CASE("a buffer that is pinned no longer holds the host so its reader waits") {
  CHECK_HAS(steps_of(remedied("pageable_copy", "[{copy: paged, to: x, stream: a}, {copy: x, to: y, stream: b}]")),
            "wait for after step 0 in b");
}

TEST_CASE("an upload that no longer blocks is waited for before its source is overwritten") {
  const Plan plan = plan_with(
      "{repeat: 2, do: [{copy: paged, to: x, blocking: true}, {copy: y, to: paged, stream: free}, sync: free]}");
  for (const Finding& finding : diagnosis_of(plan).findings)
    CHECK(findings_of(remedy_of(plan, finding).value_or(plan), "race").empty());
  const Plan barrier =
      plan_with("[{set: z, stream: a}, {copy: paged, to: x, blocking: true}, {copy: y, to: paged, stream: free}]");
  CHECK_HAS(steps_of(remedy_of(barrier, findings_of(barrier, "default_stream_barrier").at(0)).value_or(barrier)),
            "wait for after step 1 in free");
}

TEST_CASE("advice names the events that its control adds") {
  const Plan plan = plan_with("[{copy: locked, to: x, stream: a}, set: y, {copy: x, to: z, stream: b}]");
  CHECK(findings_of(plan, "default_stream_barrier").at(0).remedy ==
        "Try giving that step a new stream. To keep the data in order, use events to make the copy from 'x' to 'z' "
        "(line 12) "
        "wait for the copy from 'locked' to 'x' (line 12).");
  CHECK(findings_of(plan_with("{repeat: 9, do: [set: x, sync: device]}"), "sync_in_loop").at(0).remedy ==
        "Try moving the sync after the loop.");
  CHECK_HAS(
      findings_of(plan_with("{repeat: 9, do: [{set: x, stream: a}, sync: device, {set: x, stream: b}, sync: device]}"),
                  "sync_in_loop")
          .at(0)
          .remedy,
      "use events");
}

TEST_CASE("a graph leaves the default stream as a launch does") {
  CHECK_HAS(steps_of(remedied(
                "default_stream_barrier",
                "[{copy: locked, to: z, stream: a}, {graph: {launch: spin, grid: 1, block: 1, args: [300us]}}]")),
            "in place of default");
}

TEST_CASE("a block that loses a dimension keeps whole warps") {
  CHECK_HAS(steps_of(remedied("excess_threads", "{launch: scale, threads: n, block: [16, 2], args: [x, y, n, 2]}")),
            "<<<131072, 32>>>");
}

TEST_CASE("the ideal time of a small pageable copy has a pinned copy's latency") {
  CHECK(diagnosis_of(plan_with("{copy: x, to: paged, count: 1}")).ideal_us.value_or(0) ==
        doctest::Approx(load_model("h100").copy_us).epsilon(0.01));
  CHECK_FALSE(
      diagnosis_of(plan_with("{for: i, in: 99, do: {copy: x + 9 * i, to: paged + i, count: 1}}")).ideal_us.has_value());
}

TEST_CASE("launches go into a graph and queues are added and shapes are mended") {
  CHECK(remedied("launch_bound", "{repeat: 100, do: {launch: empty, grid: 1, block: 32}}").steps.size() == 1);
  CHECK(connections_of(remedied("queue_sharing",
                                "{for: i, in: 32, do: {repeat: 2, do: {launch: spin, grid: 1, block: 1, args: [1ms], "
                                "stream: 'pool[i]'}}}")) == 32);
  CHECK_HAS(steps_of(remedied("partial_warp", "{launch: scale, threads: n, block: 3, args: [x, y, n, 2]}")),
            "<<<131072, 32>>>");
  CHECK_HAS(steps_of(remedied("excess_threads", "{launch: scale, grid: [126, 256], block: 256, args: [x, y, 9, 2]}")),
            "<<<126, 256>>>");
  const Plan by_grid = plan_with("{launch: scale, grid: n, block: 1, args: [x, y, n, 2]}");
  CHECK_FALSE(remedy_of(by_grid, findings_of(by_grid, "partial_warp").at(0)).has_value());
  CHECK_HAS(steps_of(remedied("low_occupancy", "{launch: scale, threads: n, block: 32, args: [x, y, n, 2]}")),
            "<<<16384, 256>>>");
}

TEST_CASE("a control pins only the buffer that its finding names") {
  const Plan plan = plan_of(
      R"(buffers: {flag: {bytes: 4, memory: pageable}, table: {bytes: 200MB, memory: pageable}, a: {bytes: 4}, b: {bytes: 200MB}}
steps: [{copy: flag, to: a}, {copy: table, to: b}])");
  const Findings findings = findings_of(plan, "pageable_copy");
  REQUIRE(findings.size() == 2);
  CHECK(findings[0].remedy == "Try 'memory: pinned' for 'table'.");
  CHECK_FALSE(findings[0].minor);
  CHECK(findings[1].minor);
  CHECK(time_of(remedy_of(plan, findings[1]).value_or(Plan())) == doctest::Approx(time_of(plan)).epsilon(0.01));
  const double pinned_us = time_of(remedy_of(plan, findings[0]).value_or(plan));
  CHECK(diagnosis_of(plan).ideal_us.value_or(0) == doctest::Approx(pinned_us).epsilon(0.01));
}

TEST_CASE("two launches on one line have a finding and a control each") {
  const Plan plan = plan_with(
      "[{launch: scale, threads: n, block: 4, args: [x, x, n, 1]}, {launch: scale, threads: n, block: 2, args: [y, y, "
      "n, 1]}]");
  const Findings findings = findings_of(plan, "partial_warp");
  REQUIRE(findings.size() == 2);
  const std::string steps = steps_of(remedy_of(plan, findings[0]).value_or(plan));
  CHECK_HAS(steps, ", 4>>>(x");
  CHECK_HAS(steps, ", 32>>>(y");
}

TEST_CASE("the block that is advised is the block that is tried") {
  for (const auto& [shape, block] : {std::pair{"threads: [1, 65536], block: [1, 33]", "1x64"},
                                     {"threads: [8, 65536], block: [8, 1]", "8x4"},
                                     {"threads: [999, 999], block: [3, 11]", "3x32"},
                                     {"threads: [1, 1, 9999], block: 1", "1x1x32"}}) {
    const Plan plan = plan_with(fmt::format(
        "{{launch: k, {}, args: [x], estimate: 1ms}}\nkernels: {{k: {{source: '__global__ void k(float* x) {{}}'}}}}",
        shape));
    const Finding finding = findings_of(plan, "partial_warp").at(0);
    CHECK(finding.remedy ==
          fmt::format("Try a block of {}. Adapt the kernel first, if it assumes its present block size.", block));
    CHECK_HAS(steps_of(remedy_of(plan, finding).value_or(plan)), fmt::format(", {}>>>", block));
  }
}

TEST_CASE("the steps that make one barrier or one loop's waits are changed together, and no others") {
  const std::string kernel = "{launch: spin, grid: 1, block: 1, args: [1ms], stream: 'pool[i]'}";
  const std::string barriers =
      "[record: e, {for: i, in: 4, do: [" + kernel + ", record: 'used[0]', record: 'used[1]']}]";
  CHECK(findings_of(plan_with(barriers), "default_stream_barrier").size() == 2);
  CHECK_HAS(steps_of(remedied("default_stream_barrier", barriers)), "record e in default");
  const std::string loop = "{for: i, in: 4, do: [" + kernel + ", sync: device, sync: device]}";
  CHECK(findings_of(plan_with(loop), "sync_in_loop").size() == 2);
  CHECK(remedied("sync_in_loop", "[" + loop + ", " + loop + "]").steps.size() == 6 + 12);
}

TEST_CASE("a second buffer frees the uploads that waited for one") {
  const Plan one_slot = plan_with(staged_pipeline(1));
  CHECK_HAS(messages_of(diagnosis_of(one_slot), "buffer_reuse"),
            "(line 17) waits for 'scale' (line 19) only because it overwrites 'x'");
  CHECK(findings_of(one_slot, "transfer_bound").empty());
  const std::string steps = steps_of(remedied("buffer_reuse", staged_pipeline(1)));
  CHECK_HAS(steps, "(x (second), y, ");
  CHECK_HAS(steps, "(x, y + 3932160, ");

  const Plan two_slots = plan_with(staged_pipeline(2));
  CHECK(findings_of(two_slots, "buffer_reuse").empty());
  CHECK(findings_of(two_slots, "transfer_bound").size() == 1);
  CHECK(diagnosis_of(one_slot).ideal_us.value_or(0) == doctest::Approx(time_of(two_slots)).epsilon(0.05));
}

TEST_CASE("only the buffer that holds a pipeline back is doubled") {
  const Plan plan = plan_with(replaced(staged_pipeline(2), "y + i*n/16", "y") + R"(
    - {wait: 'used[i % 2]', stream: free}
    - {copy: y, to: host_ints + i*n/16, count: n/16, stream: free}
    - [{record: e, stream: free}, {wait: e, stream: b}])");
  CHECK(findings_of(plan, "buffer_reuse").at(0).remedy == "Try a second buffer like 'y', and use the two in turns.");
}

TEST_CASE("a buffer that carries a result from turn to turn isn't doubled") {
  CHECK(findings_of(plan_with(replaced(staged_pipeline(1), "count: n/16", "count: n/17//1")), "buffer_reuse").empty());
}

TEST_CASE("rows become one strided copy, and adjacent pieces one plain copy") {
  const std::string rows = "{for: i, in: 1024, do: {copy: locked + i * 512, to: x + i * 256, count: 256, stream: a}}";
  CHECK(steps_of(remedied("small_copies", rows)) == "copy 1024 rows of 1 KiB from locked to x in a\n");
  CHECK(findings_of(plan_with(rows), "launch_bound").empty());
  CHECK(steps_of(remedied("small_copies", replaced(rows, "512", "256"))) == "copy 1 MiB from locked to x in a\n");
  CHECK(from_plan("small_copies", replaced(rows, "i * 512", "i * i")).empty());
  CHECK(from_plan("small_copies", "{for: i, in: 99, do: [{copy: locked + i, to: x + i, count: 1}, set: x]}").empty());
}

TEST_CASE("a sleeping wait is blamed for its wake-up, and the calls aren't") {
  const std::string loop =
      "{repeat: 10, do: [{launch: spin, grid: 1, block: 32, args: [20us]}, record: asleep, sync: asleep]}";
  CHECK_HAS(from_trace("sleeping_wait", loop),
            "'asleep' is a blocking event, so the host sleeps in the sync (line 12), and wakes up 280");
  CHECK(from_trace("launch_bound", loop).empty());
  remedied("sleeping_wait", loop);
  const std::string spinning = replace_all(loop, "asleep", "e");
  CHECK(from_trace("sleeping_wait", spinning).empty());
  CHECK(remedied("sleeping_wait", spinning + "\nprocess: {schedule: blocking}").schedule == Schedule::spin);
}

TEST_CASE("small launches that share no data go side by side") {
  CHECK_HAS(steps_of(remedied("small_grid", "{repeat: 4, do: {launch: spin, grid: 1, block: 32, args: [1ms]}}")),
            "in branch 3");
}

TEST_CASE("the ideal time looks inside graphs") {
  const std::string spin = "{launch: spin, grid: 1, block: 32, args: [1ms]}";
  const std::string chained =
      "{repeat: 2, do: {launch: scale, grid: 1, block: 32, args: [x, x, 32, 2], estimate: 1ms}}";
  const auto ideal_ms = [](const std::string& steps) {
    return diagnosis_of(plan_with(steps)).ideal_us.value_or(0) / 1000;
  };
  CHECK(ideal_ms("{graph: {repeat: 4, do: " + spin + "}}") == doctest::Approx(1).epsilon(0.01));
  CHECK(ideal_ms("{repeat: 2, do: {graph: [" + chained + ", " + spin + "]}}") == doctest::Approx(4));
}

TEST_CASE("there is no ideal time where a remedy would shorten a kernel") {
  CHECK_FALSE(
      diagnosis_of(plan_with("{launch: scale, threads: n, block: 1, args: [x, y, n, 2]}")).ideal_us.has_value());
}

TEST_CASE("the ideal time keeps data in order and engines apart") {
  const auto ideal_ms = [](const std::string& steps) {
    return diagnosis_of(plan_with(steps)).ideal_us.value_or(-1000) / 1000;
  };
  const auto kernel = [](const std::string& from, const std::string& to, const std::string& grid) {
    return "{launch: scale, grid: " + grid + ", block: 256, args: [" + from + ", " + to + ", 256, 2], estimate: 5ms}";
  };
  CHECK(ideal_ms("[" + kernel("x", "y", "1") + ", sync: device, " + kernel("x", "z", "1") + "]") == doctest::Approx(5));
  CHECK(ideal_ms("[" + kernel("x", "y", "1") + ", " + kernel("y", "z", "1") + "]") == doctest::Approx(10));
  CHECK(ideal_ms("[" + kernel("x", "y", "2112") + ", " + kernel("x", "z", "2112") + "]") == doctest::Approx(10));
  CHECK(ideal_ms("[{copy: locked, to: z}, " + kernel("x", "y", "9999") + "]") == doctest::Approx(5));
  CHECK(ideal_ms("[set: x, {call: add_cpu, args: [host_ints, host_ints, host_ints, n, 1]}]") == -1);
}

TEST_CASE("kernels depend on each other through variables that they can write and not through tables") {
  const auto ideal_ms = [](const std::string& body) {
    return diagnosis_of(plan_with("{for: i, in: 2, do: {launch: k, grid: 1, block: 1, args: [x + i], estimate: "
                                  "5ms}}\nkernels: {k: {source: '"
                                  "__constant__ float w; __device__ int total; __global__ void k(float* x) { " +
                                  body + " }'}}"))
               .ideal_us.value_or(0) /
           1000;
  };
  CHECK(ideal_ms("*x = sinf(*x) * w;") == doctest::Approx(5));
  CHECK(ideal_ms("++total;") == doctest::Approx(10));
}

TEST_CASE("a late step is put down to what it waited for") {
  const auto last_waited_for = [](const std::string& steps) {
    const Plan plan = plan_with(steps);
    const Traced traced = trace_plan(modelled_gpu(), plan);
    return describe(plan, delays_of(Evidence(plan, modelled_gpu().info(), nullptr, &traced)).back());
  };
  const std::string upload = "[{copy: locked, to: x, stream: a}, ";
  CHECK(last_waited_for(upload + "{set: y, stream: a}]") == "the copy from 'locked' to 'x' (line 12)");
  CHECK_HAS(last_waited_for(upload + "set: y]"), "the default stream's barrier behind the copy");
  CHECK_HAS(last_waited_for(upload + "{copy: locked, to: y, stream: b}]"), "the copy engine");
  CHECK_HAS(last_waited_for(upload + "sync: a, {set: y, stream: b}]"), "the host, which was blocked in the sync");
  CHECK_HAS(last_waited_for("[{launch: spin, grid: 264, block: 1024, args: [1ms], stream: a}, {launch: empty, grid: 1, "
                            "block: 1, stream: b}]"),
            "room on the SMs");
  CHECK_HAS(last_waited_for("[set: x, {callback: add_cpu, args: [host_ints, host_ints, host_ints, 99, 1]}, set: y]"),
            "'add_cpu'");
}

TEST_CASE("a wait counts only the time that its cause added") {
  const Plan plan = plan_with(replaced(staged_pipeline(1), "15us", "1ms"));
  const Traced traced = trace_plan(modelled_gpu(), plan);
  const std::vector<Delay> delays = delays_of(Evidence(plan, modelled_gpu().info(), nullptr, &traced));
  CHECK(std::ranges::max(delays, {}, &Delay::wait_us).wait_us == doctest::Approx(1000));

  const Plan many = plan_with("{for: i, in: 32, do: {launch: empty, grid: 1, block: 1, stream: 'pool[i]'}}");
  const Traced issued = trace_plan(modelled_gpu(), many);
  CHECK(delays_of(Evidence(many, modelled_gpu().info(), nullptr, &issued)).back().wait_us < 10);
}

}  // namespace
}  // namespace runner::test
