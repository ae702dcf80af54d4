#include "tests/diagnose/predicted.hpp"

namespace runner::test {
namespace {

std::string scaling(const std::string& shape) { return "{launch: scale, args: [x, y, n, 2], " + shape + "}"; }

// A kernel `k` of this source, with what follows its name in the step.
std::string own_launch(const std::string& source, const std::string& rest) {
  return "{launch: k, " + rest + "}\nkernels: {k: {source: '" + source + "'}}";
}

TEST_CASE("partial_warp needs many idle lanes") {
  CHECK_HAS(from_plan("partial_warp", scaling("threads: n, block: 48")),
            "'scale' (line 12) has blocks of 48 threads, and a warp has 32 lanes, so 25%");
  CHECK(from_plan("partial_warp", scaling("threads: n, block: 250")).empty());
  CHECK(from_plan("partial_warp", scaling("threads: n, block: [16, 2]")).empty());
  CHECK(from_plan("partial_warp", scaling("grid: 1, block: 1")).empty());
  CHECK_HAS(from_plan("partial_warp", "{graph: " + scaling("threads: n, block: 1") + "}"), "97%");
}

TEST_CASE("excess_threads needs a dimension that the kernel can't see") {
  CHECK_HAS(from_plan("excess_threads", scaling("grid: [4, 256], block: [32, 2]")),
            "never reads blockIdx.y or threadIdx.y, so it does the same work 512 times");
  CHECK(from_plan("excess_threads", scaling("grid: [4, 1], block: 32")).empty());
  for (const std::string start : {"", "#include <vector>\n\n  "}) {
    const auto found = [&](const std::string& body) {
      const std::string source = joined(
          {start, "__noinline__ __device__ int row() { return blockIdx.y; } static __global__ void k(float* x) { ",
           body, " }"},
          "");
      return from_plan("excess_threads", own_launch(source, "grid: [2, 3], block: 32, args: [x]"));
    };
    CHECK_HAS(found("x[blockIdx.x] = threadIdx.y;"), "never reads blockIdx.y,");
    CHECK(found("x[blockIdx.y] = 1;").empty());
    CHECK(found("x[row()] = 1;").empty());
    CHECK(found("x[1 + int(atomicAdd(x, 1))] = 1;").empty());
  }
}

TEST_CASE("uncovered_elements needs fewer threads than n") {
  CHECK_HAS(from_plan("uncovered_elements", scaling("grid: n // 96, block: 96")), "leaves out 64 elements");
  CHECK(from_plan("uncovered_elements", scaling("threads: n, block: 96")).empty());
}

TEST_CASE("default_stream_barrier needs work that could have overlapped") {
  const auto between = [](const std::string& step) {
    return from_plan("default_stream_barrier", "[{copy: locked, to: z, stream: a}, " + step +
                                                   ", {launch: spin, grid: 1, block: 1, args: [1ms], stream: b}]");
  };
  CHECK_HAS(between("record: e"), "the record of 'e' (line 12) is in the default stream");
  CHECK(between("{record: e, stream: a}").empty());
  CHECK(between("record: e, sync: a").empty());
  const auto after_upload = [](const std::string& first, const std::string& second) {
    return from_plan("default_stream_barrier", "[" + first + ", " + second + "]");
  };
  CHECK_HAS(after_upload("{copy: locked, to: z, stream: a}", scaling("threads: n, block: 256")),
            "So it waits for the copy from 'locked' to 'z'");
  CHECK(after_upload("{copy: locked, to: x, stream: a}", scaling("threads: n, block: 256")).empty());
  CHECK(after_upload("{copy: locked, to: z, stream: free}", scaling("threads: n, block: 256")).empty());
  CHECK(after_upload("{copy: locked, to: z, stream: a}", "{copy: locked, to: x}").empty());
  CHECK(after_upload("record: e, {set: x, stream: a}", "{set: y, stream: b}, record: e").empty());
}

TEST_CASE("pageable_copy needs an asynchronous copy across the bus") {
  CHECK_HAS(from_plan("pageable_copy", "[{copy: x, to: paged, stream: a}, {set: y, stream: b}]"),
            "'paged' is pageable");
  CHECK_HAS(from_trace("pageable_copy", "[{copy: x, to: paged, stream: a}, {set: y, stream: b}]"),
            "s, and the set of 'y' (line 12) is issued only after that");
  CHECK(from_plan("pageable_copy",
                  "[{copy: x, to: paged, blocking: true}, {copy: x, to: locked}, {copy: locked, to: paged}]")
            .empty());
}

TEST_CASE("sync_in_loop needs a host that uses nothing") {
  CHECK_HAS(from_plan("sync_in_loop", "{repeat: 9, do: [set: x, sync: device]}"), "the host waits 9 times in the sync");
  CHECK_HAS(from_plan("sync_in_loop", "{repeat: 9, do: {copy: x, to: locked, blocking: true}}"), "9 times in the copy");
  CHECK(from_plan("sync_in_loop", "[{repeat: 9, do: {set: x}}, sync: device, set: x, sync: device]").empty());
  CHECK(from_plan("sync_in_loop", "[{set: x, stream: a}, {for: i, in: 9, do: {sync: 'pool[i]'}}]").empty());
  CHECK(from_plan("sync_in_loop",
                  "{repeat: 9, do: [{copy: ints, to: host_ints}, sync: device, {call: add_cpu, args: [host_ints, "
                  "host_ints, host_ints, 1, 1]}]}")
            .empty());
}

TEST_CASE("race needs shared bytes and a write and no order") {
  const auto beside_upload = [](const std::string& steps) {
    return from_plan("race", "[{copy: locked, to: x, count: 100, stream: a}, " + steps + "]");
  };
  CHECK_HAS(beside_upload("{copy: x + 99, to: y, stream: b}"),
            "in 'a' writes 'x' from element 99 to 99, the copy from 'x' to 'y' (line 12) in 'b' reads it");
  CHECK(beside_upload("{copy: x + 100, to: y, stream: b}").empty());
  CHECK(beside_upload("{copy: locked, to: y, stream: b}").empty());
  for (const std::string order :
       {"sync: a", "record: e", "{record: e, stream: a}, {wait: e, stream: b}", "{copy: z, to: paged, stream: a}"}) {
    CHECK(beside_upload(order + ", {set: x, stream: b}").empty());
  }
  CHECK_HAS(beside_upload("record: e, {set: x, stream: free}"), "nothing orders them");
  CHECK_HAS(beside_upload("{graph: {set: x}, stream: b}"), "the graph");
  CHECK_HAS(from_plan("race",
                      "[{copy: ints, to: host_ints}, {call: add_cpu, args: [host_ints, host_ints, host_ints, 1, 1]}]"),
            "on the host");
  CHECK_HAS(from_plan("race", "[{copy: paged, to: x, stream: a}, {copy: x, to: y, stream: b}]"), "nothing orders them");
  CHECK(from_plan("race", "[{copy: paged, to: x, stream: a}, {copy: y, to: paged, stream: b}, set: x]").empty());
  const std::string rows = "rows: 9, width: 4, to_pitch: 8";
  CHECK(from_plan("race", "[{copy: y, to: x, " + rows + ", stream: a}, {copy: y, to: x + 4, " + rows + ", stream: b}]")
            .empty());
}

TEST_CASE("race goes by const for the user's kernels and is silent where their extent is unknown") {
  const auto beside = [](const std::string& step, const std::string& type) {
    return from_plan(
        "race",
        "[" + step +
            ", {launch: k, grid: 1, block: 1, args: [x], stream: b}]\nkernels: {k: {source: '__global__ void k(" +
            type + " x) {}'}}");
  };
  CHECK_HAS(beside("{copy: x, to: y, stream: a}", "float*"), "may write it");
  CHECK(beside("{copy: x, to: y, stream: a}", "const float*").empty());
  CHECK_HAS(beside("{set: x, stream: a}", "const float*"), "reads it");
  CHECK(from_plan("race",
                  "[{copy: x, to: y, stream: a}, {launch: k, grid: 1, block: 1, args: [[x]], stream: b}]\nkernels: {k: "
                  "{source: 'struct V { const float* p; }; __global__ void k(V) {}'}}")
            .empty());
  CHECK(beside("{set: x + 1, stream: a}", "float*").empty());
  CHECK(beside("{launch: k, grid: 1, block: 1, args: [x], stream: a}", "float*").empty());
}

std::string spinning(const std::string& shape, const std::string& time = "1ms") {
  return "{launch: spin, args: [" + time + "], " + shape + "}";
}

TEST_CASE("small_grid needs empty SMs that cost time") {
  CHECK_HAS(from_trace("small_grid", spinning("grid: 4, block: 64")),
            "at least 128 of the 132 SMs stay empty for 1.00 ms");
  CHECK_HAS(from_trace("small_grid", "{graph: " + spinning("grid: 4, block: 64") + "}"), "stay empty");
  CHECK(from_trace("small_grid", spinning("grid: 126, block: 64")).empty());
  CHECK(from_trace("small_grid", spinning("grid: 4, block: 64", "3us")).empty());
  CHECK(from_trace("small_grid",
                   "[" + spinning("grid: 4, block: 64") + ", " + spinning("grid: 132, block: 64", "9ms") + "]")
            .empty());
  CHECK(from_trace("small_grid", "{for: i, in: 32, do: " + spinning("grid: 4, block: 64, stream: 'pool[i]'") + "}")
            .empty());
}

TEST_CASE("tail_wave needs a mostly empty wave among few") {
  CHECK_HAS(from_trace("tail_wave", spinning("grid: 265, block: 1024")),
            "holds 264 at once, so the last of its 2 waves is 99% empty");
  CHECK(from_trace("tail_wave", spinning("grid: 500, block: 1024")).empty());
  CHECK(from_trace("tail_wave", spinning("grid: 2641, block: 1024")).empty());
}

TEST_CASE("low_occupancy names its limit and needs blocks that wait") {
  CHECK_HAS(from_trace("low_occupancy", spinning("grid: 1000, block: 128, shared: 100KB")),
            "of shared memory leave room for 2 blocks");
  CHECK_HAS(from_trace("low_occupancy", spinning("grid: 10000, block: 32")), "no more than 32 blocks");
  CHECK(from_trace("low_occupancy", spinning("grid: 200, block: 128, shared: 100KB")).empty());
  CHECK(from_trace("low_occupancy", spinning("grid: 1000, block: 128, shared: 100KB, bytes: 12GB")).empty());
  CHECK(from_trace("low_occupancy", spinning("grid: 10000, block: 64")).empty());
}

TEST_CASE("device_full needs a second kernel that could have started") {
  const auto second = [](const std::string& grid, const std::string& before, const std::string& stream) {
    return "[" + spinning("block: 1024, stream: a, grid: " + grid) + ", " + before +
           spinning("grid: 1, block: 32, stream: " + stream) + "]";
  };
  CHECK_HAS(from_plan("device_full", second("264", "", "b")), "the GPU holds 264, so it fills it");
  CHECK_HAS(from_trace("device_full", second("264", "", "b")), "s for room");
  CHECK(from_plan("device_full", replaced(second("264", "", "b"), "1024", "768")).empty());
  CHECK(from_plan("device_full", second("200", "", "b")).empty());
  CHECK(from_plan("device_full", second("264", "", "a")).empty());
  CHECK(from_plan("device_full", second("264", "", "urgent")).empty());
  CHECK(from_plan("device_full", second("264", "{copy: locked, to: x, stream: b}, ", "b")).empty());
}

TEST_CASE("queue_sharing needs streams that block each other's queue") {
  const std::string kernel = spinning("grid: 1, block: 32, stream: 'pool[i]'");
  const std::string by_stream = "{for: i, in: 32, do: {repeat: 2, do: " + kernel + "}}";
  CHECK_HAS(from_trace("queue_sharing", by_stream), "32 streams share 8 hardware queues, so 24 launches");
  CHECK(from_trace("queue_sharing", by_stream + "\nprocess: {env: {CUDA_DEVICE_MAX_CONNECTIONS: 32}}").empty());
  CHECK(from_trace("queue_sharing", "{repeat: 2, do: {for: i, in: 32, do: " + kernel + "}}").empty());
  CHECK(from_trace("queue_sharing", replaced(by_stream, "grid: 1,", "grid: 4224,")).empty());
}

TEST_CASE("launch_bound needs a GPU that waits for many calls") {
  const std::string launches = "{repeat: 100, do: " + spinning("grid: 1, block: 32", "0") + "}";
  CHECK_HAS(from_trace("launch_bound", launches), "100 in all");
  CHECK(from_trace("launch_bound", replaced(launches, "[0]", "[10us]")).empty());
  CHECK_HAS(from_trace("launch_bound", "[{copy: locked, to: x, count: 9, blocking: true}, " + launches + "]"),
            "100 in all");
  CHECK(from_trace("launch_bound", "{graph: " + launches + "}").empty());
  CHECK(from_trace("launch_bound", launches + "\nmeasure: {clock: gpu}").empty());
}

TEST_CASE("transfer_bound needs copies that no kernel hides") {
  const auto with_kernel = [](const std::string& time) {
    return from_trace("transfer_bound", "[{copy: locked, to: x}, " + spinning("grid: 1, block: 32", time) + "]");
  };
  CHECK_HAS(with_kernel("10us"), "16.0 MiB cross the bus");
  CHECK(with_kernel("1ms").empty());
  CHECK(from_trace("transfer_bound", "[{copy: locked, to: paged}, {launch: empty, grid: 1, block: 1}]").empty());
  CHECK(from_trace("transfer_bound", "{copy: locked, to: x}").empty());
}

// What is found of a real GPU's measurement of 100 µs, after a change to it.
template <class Change>
std::string doubts(const std::string& code, const std::string& steps, const Change& change) {
  DeviceInfo gpu = modelled_gpu().info();
  gpu.predicted = false;
  Measurement measurement;
  measurement.series = {{"wall", 100, {}}};
  measurement.median_us = 100;
  measurement.interval_us = Interval{95, 105};
  measurement.stop_reason = StopReason::max_time;
  Telemetry state{1980, 1980, 2619, 0, 40, 100, 1, {}};
  change(measurement, state);
  measurement.telemetry = state;
  const Plan plan = plan_with(steps);
  return messages_of(diagnose(Evidence(plan, gpu, &measurement)), code);
}

TEST_CASE("throttled needs both a reason and a lower clock") {
  const auto with = [](int64_t clock, const Words& reasons) {
    return doubts("throttled", "[]", [&](Measurement&, Telemetry& state) {
      state.sm_clock_mhz = clock;
      state.throttle_reasons = reasons;
    });
  };
  CHECK_HAS(with(1500, {"power_cap"}), "1500 of 1980 MHz");
  CHECK(with(1965, {"power_cap"}).empty());
  CHECK(with(1500, {}).empty());
}

TEST_CASE("gpu_shared needs another process and noisy needs a wide interval") {
  const auto unchanged = [](Measurement&, Telemetry&) {};
  CHECK_HAS(doubts("gpu_shared", "[]", [](Measurement&, Telemetry& state) { state.other_processes = 2; }),
            "2 other processes");
  CHECK(doubts("gpu_shared", "[]", unchanged).empty());
  CHECK_HAS(
      doubts("noisy", "[]", [](Measurement& measurement, Telemetry&) { measurement.interval_us = Interval{99, 120}; }),
      "between 99.0 µs and 120 µs");
  CHECK(doubts("noisy", "[]", unchanged).empty());
}

TEST_CASE("no_work needs a rate past the peak that no cache explains") {
  const auto with = [](const std::string& work) {
    return doubts("no_work", scaling("threads: n, block: 256, " + work), [](Measurement&, Telemetry&) {});
  };
  CHECK_HAS(with("bytes: 1GB"), "would reach 10000 GB/s");
  CHECK_HAS(with("flops: 1e10"), "would reach 100000 GFLOP/s");
  CHECK(with("bytes: 300MB, flops: 6e9").empty());
  CHECK(doubts("no_work", "{repeat: 100, do: " + scaling("threads: n, block: 256, bytes: 8 * n") + "}",
               [](Measurement&, Telemetry&) {})
            .empty());
}

}  // namespace
}  // namespace runner::test
