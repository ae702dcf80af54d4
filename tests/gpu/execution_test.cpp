// What plans leave in memory. These also run under compute-sanitizer, so none uses the gate or the tracer.
#include <cmath>

#include "tests/gpu/ran.hpp"

namespace runner::test {
namespace {

template <class Predicate>
size_t count_where(size_t count, const Predicate& holds) {
  size_t matches = 0;
  for (size_t i = 0; i < count; ++i) matches += holds(i) ? 1 : 0;
  return matches;
}

TEST_CASE("scale and iterate and add compute n elements and leave the rest") {
  const Ran ran(R"(buffers:
  x: {type: f32, count: 1000, fill: {random: [1, 2]}}
  scaled: {type: f32, count: 1001, fill: -1}
  iterated: {type: f32, count: 1000}
  a: {type: i32, count: 1000, fill: {random: [-1000, 1000]}}
  b: {type: i32, count: 1000, fill: 5}
  sum: {type: i32, count: 1000}
steps:
  - {launch: scale, threads: 1000, block: 96, args: [x, scaled, 1000, 0.5]}
  - {launch: iterate, threads: 1000, block: 96, args: [x, iterated, 1000, 2]}
  - {launch: add, threads: 1000, block: 96, args: [a, b, sum, 1000, 3]}
  - {launch: add, threads: 1000, block: 96, args: [b, a, b, 1000, 3]}
)");
  const auto x = ran.read<float>("x");
  const auto scaled = ran.read<float>("scaled");
  const auto iterated = ran.read<float>("iterated");
  const auto a = ran.read<int>("a");
  const auto b = ran.read<int>("b");
  const auto sum = ran.read<int>("sum");
  const auto round = [](float value) { return std::fma(value, 0.999F, 0.001F); };
  CHECK(count_where(1000, [&](size_t i) { return scaled[i] == x[i] * 0.5F; }) == 1000);
  CHECK(scaled[1000] == -1);
  CHECK(count_where(1000, [&](size_t i) { return iterated[i] == round(round(x[i])); }) == 1000);
  CHECK(count_where(1000, [&](size_t i) { return sum[i] == a[i] + 5; }) == 1000);
  CHECK(count_where(1000, [&](size_t i) { return b[i] == 5 + 3 * a[i]; }) == 1000);
}

TEST_CASE("chase follows its hops and trig evaluates its rounds") {
  const Ran ran(R"(buffers:
  next: {type: u32, count: 1000, fill: permutation}
  out: {type: u32, count: 1000}
  angles: {type: f32, count: 64}
steps:
  - {launch: chase, threads: 1000, block: 128, args: [next, out, 1000, 3]}
  - {launch: trig, grid: 4, block: 64, args: [angles, 2], shared: 60KB}
  - {launch: spin, grid: 2, block: 32, args: [10us]}
  - {launch: empty, grid: [2, 2, 2], block: [4, 4, 4]}
)");
  const auto next = ran.read<uint32_t>("next");
  const auto out = ran.read<uint32_t>("out");
  CHECK(count_where(1000, [&](size_t i) { return out[i] == next.at(next.at(next[i])); }) == 1000);
  CHECK(ran.read<float>("angles")[56] == doctest::Approx(std::sin(std::tan(std::sin(std::tan(0.5))))));
}

TEST_CASE("fills are what the host computes in every kind of memory") {
  // The count is past any L2 cache, so host memory is filled in several pieces.
  for (const std::string& memory : memory_words()) {
    const Ran ran("sweep: {memory: " + memory + R"(}
buffers:
  r: {type: f64, count: gpu.l2_bytes // 3, fill: {random: [-1, 1]}, memory: memory}
  p: {type: u16, count: 5000, fill: permutation, memory: memory}
steps: {copy: r, to: p, count: 0}
)");
    const auto reals = ran.read<double>("r");
    const auto wholes = ran.read<uint16_t>("p");
    const kernels::FillPattern& random = ran.fill("r");
    CHECK(count_where(reals.size(), [&](size_t i) { return reals[i] == kernels::real_element(random, i); }) ==
          reals.size());
    CHECK(count_where(5000, [&](size_t i) { return wholes[i] == kernels::whole_element(ran.fill("p"), i, 5000); }) ==
          5000);
  }
}

TEST_CASE("narrow types are filled with their own bits and never reach the high end") {
  const Ran ran(R"(buffers:
  h: {type: f16, count: 10000, fill: {random: [1, 2]}}
  b: {type: bf16, count: 3, fill: -2}
  c: {type: i8, count: 3, fill: -3}
  l: {type: i64, count: 3, fill: 2**62 + 1}
steps: [{set: h, count: 0}, {set: b, count: 0}, {set: c, count: 0}, {set: l, count: 0}]
)");
  CHECK(std::ranges::min(ran.read<uint16_t>("h")) == 0x3C00);
  CHECK(std::ranges::max(ran.read<uint16_t>("h")) == 0x3FFF);
  CHECK(ran.read<uint16_t>("b")[2] == 0xC000);
  CHECK(ran.read<int8_t>("c")[2] == -3);
  CHECK(ran.read<int64_t>("l")[2] == (int64_t{1} << 62) + 1);
}

TEST_CASE("copies and sets move the elements that they name") {
  const Ran ran(R"(buffers:
  paged: {type: i32, count: 4, fill: 7, memory: pageable}
  d: {type: i32, count: 4, fill: 1}
  e: {type: i32, count: 4}
  locked: {type: i32, count: 4, memory: pinned, portable: true}
  back: {type: i32, count: 5, memory: pageable}
streams: {s: {non_blocking: true, priority: high}}
steps:
  - {copy: paged + 3, to: d + 1, stream: s}
  - {set: d + 2, byte: 255, count: 1, stream: s}
  - {copy: d, to: e, stream: s}
  - {copy: e, to: locked, stream: s}
  - {sync: s, poll: true}
  - {copy: locked, to: back + 1, blocking: true}
)");
  CHECK((ran.read<int>("back") == std::vector<int>{0, 1, 7, -1, 1}));
}

TEST_CASE("setup runs once and before_each and reset run for every pass") {
  const Ran ran(R"(buffers:
  once: {type: f32, count: 1, fill: 1}
  each: {type: f32, count: 1, fill: 1}
  kept: {type: f32, count: 1, fill: 1}
  restored: {type: f32, count: 1, fill: 1, reset: true}
setup: &double {launch: scale, grid: 1, block: 1, args: [once, once, 1, 2]}
before_each: {<<: *double, args: [each, each, 1, 2]}
steps: [{<<: *double, args: [kept, kept, 1, 2]}, {<<: *double, args: [restored, restored, 1, 2]}]
measure: {cache: cold}
)",
                3);
  CHECK(ran.read<float>("once")[0] == 2);
  CHECK(ran.read<float>("each")[0] == 8);
  CHECK(ran.read<float>("kept")[0] == 8);
  CHECK(ran.read<float>("restored")[0] == 2);
}

TEST_CASE("the next point reuses memory and starts from fresh fills") {
  const std::string text = "buffers: {b: {bytes: 1GB, memory: pinned}}\nsteps: {set: b, byte: 9, count: 1}\n";
  void* const first = Ran(text).pointer("b");
  const Ran smaller(replaced(replaced(text, "1GB", "1KB"), "count: 1", "count: 0"));
  cudaPointerAttributes attributes{};
  CHECK(cudaPointerGetAttributes(&attributes, static_cast<char*>(first) + 999'999'999) == cudaSuccess);
  CHECK(attributes.type == cudaMemoryTypeHost);
  CHECK(smaller.pointer("b") == first);
  CHECK(smaller.read<char>("b")[0] == 0);
}

TEST_CASE("a host buffer is left unfilled only while nothing can read it") {
  const std::string text = R"(buffers:
  host: {type: i32, count: 2, fill: 7, memory: pinned}
  x: {type: i32, count: 2}
steps: {copy: x, to: host, count: 1}
)";
  const auto fill_when_timed = [&](const std::string& timed) {
    REQUIRE(Ran(replaced(text, "fill: 7", "fill: 3")).read<int>("host")[1] == 3);
    return Ran(timed, 0).read<int>("host")[1];
  };
  CHECK(fill_when_timed(text) == 3);
  CHECK(fill_when_timed(replaced(text, "copy: x, to: host", "copy: host, to: x")) == 7);
  CHECK(fill_when_timed(text + "measure: {warmup: 0}") == 7);
  CHECK(fill_when_timed(text + "setup: {copy: x, to: host, count: 1}") == 7);
  CHECK((Ran(text).read<int>("host") == std::vector<int>{0, 7}));
}

TEST_CASE("a kernel reaches every kind of memory but pageable") {
  for (const std::string& memory : memory_words()) {
    if (memory == "pageable") continue;
    const Ran ran("sweep: {memory: " + memory + R"(}
buffers:
  x: {type: f32, count: 100_000, fill: {each: i / 2}, memory: memory, reset: true}
steps: [{launch: scale, threads: 1e5, block: 128, args: [x, x, 1e5, 4]}, {set: x + 1, count: 1}]
)",
                  2);
    const auto x = ran.read<float>("x");
    CHECK(count_where(x.size(), [&](size_t i) { return x[i] == static_cast<float>(i == 1 ? 0 : 2 * i); }) == x.size());
  }
}

TEST_CASE("a copy of rows keeps to its pitches") {
  for (const std::string blocking : {"false", "true"}) {
    const Ran ran(R"(buffers:
  wide: {type: i16, count: 12, fill: {each: i + 1}, memory: pinned}
  narrow: {type: i16, count: 8}
steps: {copy: wide + 1, to: narrow, rows: 3, width: 2, from_pitch: 4, to_pitch: 3, blocking: )" +
                  blocking + "}\n");
    CHECK((ran.read<int16_t>("narrow") == std::vector<int16_t>{2, 3, 0, 6, 7, 0, 10, 11}));
  }
}

TEST_CASE("managed pages start on the host and go where they are prefetched") {
  const auto place_after = [](const std::string& steps) {
    const Ran ran("buffers: {m: {bytes: 4MiB, memory: managed, fill: 1}}\nsteps: " + steps + "\n");
    int place = 0;
    cuda::check(cudaMemRangeGetAttribute(&place, sizeof place, cudaMemRangeAttributeLastPrefetchLocation,
                                         ran.pointer("m"), 4 << 20),
                "range");
    return place;
  };
  CHECK(place_after("{set: m, count: 0}") == cudaCpuDeviceId);
  CHECK(place_after("{prefetch: m}") == 0);
  CHECK(place_after("[{prefetch: m, to: device}, {prefetch: m, to: host}]") == cudaCpuDeviceId);
}

TEST_CASE("steps between alloc and free get each new address") {
  for (const std::string memory : {"device", "pinned", "registered", "write_combined", "managed"}) {
    for (const std::string stream : {"", ", stream: s"}) {
      if (!stream.empty() && memory != "device") continue;
      const Ran ran(replace_all(replace_all(R"(buffers:
  t: {type: f32, count: 1000, memory: MEMORY}
  other: {type: f32, count: 1000, memory: MEMORY}
  x: {type: f32, count: 4, fill: 1}
streams: [s]
steps:
  for: i
  in: 3
  do:
    - {alloc: other, if: i == 1 STREAM}
    - {alloc: t STREAM}
    - {copy: x, to: t + 4, stream: s}
    - {launch: scale, grid: 1, block: 4, args: [t + 4, x, 4, 2], stream: s}
    - {sync: s}
    - {free: t STREAM}
    - {free: other, if: i == 1 STREAM}
)",
                                            "MEMORY", memory),
                                "STREAM", stream),
                    2);
      CHECK(ran.read<float>("x")[3] == 64);
    }
  }
}

TEST_CASE("a graph runs once for each launch with its forks and its allocations") {
  const Ran ran(R"(buffers:
  x: {type: f32, count: 1, fill: 1}
  y: {type: f32, count: 1, fill: 1}
  t: {type: f32, count: 1}
streams: [s, side]
events: [fork, join]
steps:
  repeat: 2
  do:
    stream: s
    graph:
      - {record: fork}
      - {wait: fork, stream: side}
      - {launch: scale, grid: 1, block: 1, args: [y, y, 1, 3], stream: side}
      - {record: join, stream: side}
      - {alloc: t}
      - {launch: scale, grid: 1, block: 1, args: [x, t, 1, 2], stream: s}
      - {copy: t, to: x}
      - {free: t}
      - {wait: join}
)",
                2);
  CHECK(ran.read<float>("x")[0] == 16);
  CHECK(ran.read<float>("y")[0] == 81);
}

TEST_CASE("a call runs at once and a callback runs in its stream's order") {
  const Ran ran(R"(buffers:
  one: {type: i32, count: 9, fill: 1, memory: pageable}
  seven: {type: i32, count: 9, fill: 7}
  arrived: {type: i32, count: 9, memory: pinned}
  early: {type: i32, count: 9, memory: pageable}
  late: {type: i32, count: 9, memory: pageable}
streams: [s]
steps:
  - {call: add_cpu, args: [one, arrived, early, 9, 2]}
  - {launch: spin, grid: 1, block: 1, args: [5ms], stream: s}
  - {copy: seven, to: arrived, stream: s}
  - {callback: add_cpu, args: [one, arrived, late, 9, 1], stream: s}
  - {graph: {callback: add_cpu, args: [late, late, late, 8, 1]}, stream: s}
)");
  CHECK(ran.read<int>("early")[8] == 1);
  CHECK(ran.read<int>("late")[8] == 8);
  CHECK(ran.read<int>("late")[7] == 16);
}

}  // namespace
}  // namespace runner::test
