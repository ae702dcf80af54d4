#include "runner/diagnose/remedies.hpp"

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

double time_of(const Plan& plan) { return measure(modelled_gpu(), plan).median_us.value_or(0); }

// The remedy of the finding with this code. It must end the finding, save time, and make no race.
Plan remedied(const std::string& code, const std::string& steps) {
  const Plan plan = plan_with(steps);
  const Findings findings = diagnosis_of(plan).findings;
  const auto finding = std::ranges::find(findings, code, &Finding::code);
  REQUIRE(finding != findings.end());
  const Plan changed = with_remedy(plan, code, finding->line, modelled_gpu().info()).value_or(plan);
  const Diagnosis after = diagnosis_of(changed);
  CHECK(has_remedy(code));
  CHECK(messages_of(after, code) + messages_of(after, "race") == "");
  CHECK(time_of(changed) < 0.9 * time_of(plan));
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

TEST_CASE("launches go into a graph and queues are added and shapes are mended") {
  CHECK(remedied("launch_bound", "{repeat: 100, do: {launch: empty, grid: 1, block: 32}}").steps.size() == 1);
  CHECK(connections_of(remedied("queue_sharing",
                                "{for: i, in: 32, do: {repeat: 2, do: {launch: spin, grid: 1, block: 1, args: [1ms], "
                                "stream: 'pool[i]'}}}")) == 32);
  CHECK_HAS(steps_of(remedied("partial_warp", "{launch: scale, threads: n, block: 3, args: [x, y, n, 2]}")),
            "<<<131072, 32>>>");
  CHECK_HAS(steps_of(remedied("excess_threads", "{launch: scale, grid: [126, 256], block: 256, args: [x, y, 9, 2]}")),
            "<<<126, 256>>>");
  CHECK_FALSE(with_remedy(plan_with("{launch: scale, grid: n, block: 1, args: [x, y, n, 2]}"), "partial_warp", 12,
                          modelled_gpu().info())
                  .has_value());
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
  CHECK(ideal_ms("[" + kernel("x", "y", "9999") + ", " + kernel("x", "z", "9999") + "]") == doctest::Approx(10));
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
    return describe(plan, diagnosis_of(plan).delays.back());
  };
  const std::string upload = "[{copy: locked, to: x, stream: a}, ";
  CHECK(last_waited_for(upload + "{set: y, stream: a}]") == "the copy from 'locked' to 'x' (line 12)");
  CHECK_HAS(last_waited_for(upload + "set: y]"), "the default stream's barrier behind the copy");
  CHECK_HAS(last_waited_for(upload + "{copy: locked, to: y, stream: b}]"), "the copy engine");
  CHECK_HAS(last_waited_for(upload + "sync: a, {set: y, stream: b}]"), "the host, which was held by the sync");
  CHECK_HAS(last_waited_for("[{launch: spin, grid: 264, block: 1024, args: [1ms], stream: a}, {launch: empty, grid: 1, "
                            "block: 1, stream: b}]"),
            "room on the SMs");
}

}  // namespace
}  // namespace runner::test
