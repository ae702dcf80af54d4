#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

std::string with_steps(const std::string& steps) {
  return R"(buffers:
  x: {type: f32, count: 100}
  y: {type: f32, count: 100}
  locked: {type: f32, count: 100, memory: pinned}
  paged: {type: f32, count: 100, memory: pageable}
streams: {s: , pool: {count: 2}}
events: [e, f]
steps: )" +
         steps + '\n';
}

TEST_CASE("every kind of step is resolved in the file's order") {
  CHECK(steps_of(plan_of(with_steps(R"(
  - {launch: scale, threads: 100, block: 32, args: [x, y + 10, 90, 0.5], stream: s, shared: 1KiB}
  - {launch: empty, threads: [65, 9], block: [32, 8], stream: per_thread}
  - {copy: x + 60, to: locked}
  - {copy: paged, to: y + 1, count: 3, blocking: true}
  - [[{set: x, byte: 255, bytes: 7}]]
  - {record: e, stream: s}
  - {wait: e, stream: "pool[1]"}
  - {record: f}
  - {sync: e, poll: true}
  - {sync: s}
  - {sync: device, if: 1 > 2}
  - {mark: done}
  - {elapsed: gap, from: e, to: f})"))) ==
        "launch scale<<<4, 32, 1024>>>(x, y + 10, 90, 0.5) in s\n"
        "launch empty<<<3x2, 32x8>>>() in per_thread\n"
        "copy 160 B from x + 60 to locked in default\n"
        "copy 12 B from paged to y + 1, blocking, in default\n"
        "set 7 B of x to 255 in default\n"
        "record e in s\nwait for e in pool[1]\nrecord f in default\nsync e, polling\nsync s\nmark done\n"
        "elapsed gap from e to f\n");
}

TEST_CASE("loops unroll with their variables") {
  CHECK(steps_of(plan_of(with_steps(R"(
  - for: i
    in: 2
    do:
      - {repeat: 2, do: {for: j, in: i, do: {set: x + 10*i + j, count: 1, stream: "pool[i]"}}}
      - {sync: "pool[i]"})"))) ==
        "sync pool[0]\nset 4 B of x + 10 to 0 in pool[1]\nset 4 B of x + 10 to 0 in pool[1]\nsync pool[1]\n");
}

TEST_CASE("a parameter whose value is a word stands for the thing of that name") {
  const Sweep sweep = sweep_of("sweep: {where_to: [y, locked], how: [s]}\n" +
                               with_steps("{copy: x, to: where_to + 1, count: 1, stream: how}"));
  CHECK(steps_of(sweep.plan(1)) == "copy 4 B from x to locked + 1 in s\n");
}

TEST_CASE("a plan holds only what its steps use") {
  const Plan plan =
      plan_of(with_steps("[{copy: x, to: locked}, {record: e}, {record: f}, {elapsed: t, from: e, to: e}]"));
  CHECK(device_bytes(plan) == 400);
  CHECK(host_bytes(plan) == 400);
  CHECK(plan.streams.size() == 1);
  CHECK(plan.events.at(0).timing);
  CHECK_FALSE(plan.events.at(1).timing);
  CHECK_HAS(warnings_of(with_steps("{set: x}")), "no step uses 'y'");
}

TEST_CASE("measure has its defaults and a cold cache with the gpu clock") {
  const Method plain = plan_of(clean_file).method;
  CHECK(plain.clock == "wall");
  CHECK((plain.cache == Cache::warm));
  CHECK(plain.precision == 0.01);
  CHECK_FALSE(plain.min_samples.has_value());
  CHECK(plain.max_time_s == 1);
  CHECK(plain.warmup == 1);
  CHECK(plain.timeout_s == 60);
  CHECK(plain.trace);
  CHECK((plan_of(clean_and("measure: {clock: gpu}\n")).method.cache == Cache::cold));
  CHECK((plan_of(clean_and("measure: {clock: gpu, cache: warm}\n")).method.cache == Cache::warm));
}

TEST_CASE("arguments are checked against the signature") {
  const std::string signature = "scale(f32* in, f32* out, i32 n, f32 factor)";
  CHECK_HAS(errors_of(clean_with("n, 0.5]", "n]")), signature + " takes 4 arguments, not 3: 'factor' is missing");
  CHECK_HAS(errors_of(clean_with("x, y, n,", "x, n, y,")), "argument 2 ('out') of " + signature + " must be a buffer");
  CHECK_HAS(errors_of(clean_with("y, n,", "y, y,")), "argument 3 ('n') of " + signature + " must be a number");
  CHECK_HAS(errors_of(clean_with("f32", "f64")), "must hold f32, but 'x' holds f64");
  CHECK_HAS(errors_of(clean_with("y, n,", "y, 2**31,")),
            "is 2147483648, which doesn't fit in i32 (at n=1024, block=64)");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: n, memory: pageable}")), "which a kernel can't reach");
}

TEST_CASE("a built-in kernel may not run past its buffers") {
  CHECK_HAS(errors_of(clean_with("[x, y,", "[x + 1, y,")), "touches 1024 elements, and there are 1023");
  CHECK_HAS(errors_of(with_steps("{launch: trig, grid: 1, block: 128, args: [x, 1]}")), "runs past the end of 'x'");
  CHECK_NOTHROW(plan_of(with_steps("{launch: scale, grid: 1, block: 100, args: [x, y, 5000, 1]}")));
}

TEST_CASE("a bad count names its value and the point where it arises") {
  CHECK_HAS(errors_of(clean_with("count: n}", "count: n / 0}")), "1024 is divided by zero (at n=1024, block=64)");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: 2**70}")), "'2**70' overflows 64 bits");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: 2048 - n}")),
            "must be at least 1, but is -2048 (at n=4096, block=64)");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: 1.5}")), "1.5 isn't a whole number");
  CHECK_HAS(errors_of(clean_with("threads: n", "grid: (n + block - 1) / block")), "// or ceil_div");
  CHECK_HAS(errors_of(with_steps("{for: i, in: 3, do: {sync: \"pool[i]\"}}")),
            "no pool[2]: 'pool' has a count of 2 (at i=2)");
}

TEST_CASE("a step that CUDA would refuse or misdo is an error") {
  CHECK_HAS(errors_of(with_steps("{copy: x + 1, to: y, count: 100}")), "the copy runs past the end of 'x'");
  CHECK_HAS(errors_of(with_steps("{copy: x, to: y + 1}")), "the copy runs past the end of 'y'");
  CHECK_HAS(errors_of(with_steps("{copy: x - 1, to: y}")), "the offset -1 is outside 'x'");
  CHECK_HAS(errors_of(with_steps("{copy: x, to: x + 5, count: 6}")), "overlap");
  CHECK_HAS(errors_of(with_steps("{copy: x, to: y, blocking: true, stream: s}")), "takes no stream");
  CHECK_HAS(errors_of(with_steps("{set: paged}")), "can't reach pageable memory");
  CHECK_HAS(errors_of(with_steps("{sync: pool}")), "pick one");
  CHECK_HAS(errors_of(with_steps("{sync: device, poll: true}")), "not the device");
  CHECK_HAS(errors_of(with_steps("{wait: e}")), "the event 'e' is never recorded");
  CHECK_HAS(errors_of(with_steps("{elapsed: t, from: e, to: e}\nsetup: {record: e}")), "among the timed steps");
  CHECK_HAS(errors_of(with_steps("{repeat: 2, do: {mark: m}}")), "taken twice");
  CHECK_HAS(errors_of(with_steps("{mark: m, if: false}\nmeasure: {clock: m}")), "no step takes it");
}

TEST_CASE("the gpu clock refuses what would deadlock behind its gate") {
  const auto gated = [](const std::string& steps) { return with_steps(steps + "\nmeasure: {clock: gpu}"); };
  CHECK_HAS(errors_of(gated("{sync: s}")), "'sync' can't be timed with 'clock: gpu': it makes the host wait");
  CHECK_HAS(errors_of(gated("{copy: paged, to: x}")), "pageable memory");
  CHECK_HAS(errors_of(gated("{copy: x, to: y, blocking: true}")), "a blocking copy");
  CHECK_HAS(errors_of(gated("{repeat: 901, do: {set: x}}")), "901 calls are past its limit of 900");
  CHECK_NOTHROW(plan_of(gated("{copy: locked, to: x}\nbefore_each: [{copy: paged, to: x}, {sync: device}]")));
}

TEST_CASE("a plan that would never end meets a limit") {
  CHECK_HAS(errors_of(with_steps("{repeat: 1e12, do: {set: x}}")), "past the limit of 500000 steps");
  CHECK_HAS(errors_of(with_steps("{repeat: 1e5, do: {repeat: 1e5, do: {set: x, if: false}}}")), "past the limit");
}

TEST_CASE("a fill must fit its type") {
  const auto filled = [](const std::string& type, const std::string& fill) {
    return "buffers: {b: {type: " + type + ", count: 300, fill: " + fill + "}}\nsteps: {set: b}\n";
  };
  CHECK_HAS(errors_of(filled("u8", "256")), "outside the range of u8");
  CHECK_HAS(errors_of(filled("i32", "0.5")), "isn't a whole number");
  CHECK_HAS(errors_of(filled("u8", "permutation")), "can't hold 299");
  CHECK_HAS(errors_of(filled("f32", "{random: [1, 1]}")), "must be above 1");
  CHECK(plan_of(filled("u8", "{random: [0, 256], seed: 7}")).buffers[0].fill.seed == 7);
}

TEST_CASE("a wait that comes before every record gets a warning") {
  CHECK_HAS(warnings_of(with_steps("[{wait: e, stream: s}, {record: e}]")), "this waits for nothing");
  CHECK_LACKS(warnings_of(with_steps("{repeat: 2, do: [{wait: e, stream: s}, {record: e}]}")), "waits for nothing");
}

TEST_CASE("sampling ends before the timeout would") {
  const std::string text = clean_and("measure: {max_time: 100 s, timeout: 10 s}\n");
  CHECK(plan_of(text).method.max_time_s == 8);
  CHECK_HAS(warnings_of(text), "sampling ends after 8 s");
}

}  // namespace
}  // namespace runner::test
