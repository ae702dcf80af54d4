#include "runner/device/model/model_device.hpp"
#include "runner/measure/measure.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

const Model& h100() {
  static const Model model = load_model("h100");
  return model;
}

Sample predicted(const std::string& steps) {
  const Plan plan = plan_of(R"(buffers:
  d: {type: f32, count: 25e6}
  locked: {bytes: 100MB, memory: pinned}
  paged: {bytes: 100MB, memory: pageable}
streams: {a: , b: , pool: {count: 8}}
events: {e: , f: , sleeper: {blocking: true}}
steps: )" + steps);
  return open_model_device(h100())->prepare(plan)->sample();
}

constexpr const char* kernel_of_50ms = "{launch: spin, grid: 1, block: 1, args: [50ms], stream: a}";

doctest::Approx about(double value) { return doctest::Approx(value).epsilon(0.01); }

TEST_CASE("a pinned copy overlaps a kernel and a pageable one only if it comes second") {
  const std::string kernel = kernel_of_50ms;
  const double pageable_us = 100e3 / h100().pageable_download_gb_per_s;
  CHECK(predicted("[{copy: d, to: locked, stream: b}, " + kernel + "]").wall_us == about(50'000));
  CHECK(predicted("[{copy: d, to: paged, stream: b}, " + kernel + "]").wall_us == about(50'000 + pageable_us));
  CHECK(predicted("[" + kernel + ", {copy: d, to: paged, stream: b}]").wall_us == about(50'000));
  CHECK(predicted("{copy: d, to: paged}").issue_us == about(pageable_us));
}

TEST_CASE("small kernels share the device and full ones take turns") {
  const auto eight = [](const std::string& grid) {
    return predicted("{for: i, in: 8, do: {launch: spin, grid: " + grid +
                     ", block: 1024, args: [10ms], stream: \"pool[i]\"}}")
        .wall_us;
  };
  CHECK(eight("4") == about(10'000));
  CHECK(eight("2 * gpu.sms") == about(80'000));
}

TEST_CASE("marks and elapsed times and CPU time follow the waits") {
  const std::string kernel = kernel_of_50ms;
  const Sample spinning =
      predicted("[{record: e, stream: a}, " + kernel +
                ", {mark: early}, {record: f, stream: a}, {sync: f}, {mark: late}, {elapsed: t, from: e, to: f}]");
  CHECK(spinning.timers_us.at(0) < 100);
  CHECK(spinning.timers_us.at(1) == about(50'000));
  CHECK(spinning.timers_us.at(2) == about(50'000));
  CHECK(spinning.cpu_us == spinning.wall_us);
  CHECK(predicted("[" + kernel + ", {record: sleeper, stream: a}, {sync: sleeper}]").cpu_us < 1000);
}

TEST_CASE("a blocking wait for an event that is done returns at once") {
  const Sample sample =
      predicted(std::string("[") + kernel_of_50ms +
                ", {record: sleeper, stream: a}, {sync: sleeper}, {mark: first}, {sync: sleeper}, {mark: second}]");
  CHECK(sample.timers_us.at(0) > 50'000 + h100().blocking_sync_us);
  CHECK(sample.timers_us.at(1) == sample.timers_us.at(0));
}

TEST_CASE("an estimate replaces the formula and the gpu clock leaves launching out") {
  const Sample sample = predicted("{launch: empty, grid: 1, block: 1, estimate: 7us}\nmeasure: {clock: gpu}");
  CHECK(sample.gpu_us == doctest::Approx(7 + h100().gpu_clock_us));
  CHECK(sample.wall_us > sample.gpu_us + h100().call_us);
}

TEST_CASE("a prediction has no samples and no interval") {
  const Measurement measurement = measure(*open_model_device(h100()), plan_of(clean_file));
  CHECK(measurement.median_us.value_or(0) > 0);
  CHECK(measurement.series.at(0).samples_us.empty());
  CHECK_FALSE(measurement.interval_us.has_value());
  CHECK_FALSE(measurement.min_us.has_value());
}

TEST_CASE("a time too long for a number is no prediction") {
  CHECK_THROWS_AS(predicted("{launch: empty, grid: 1, block: 1, estimate: 1e308}"), PointError);
  CHECK_THROWS_AS(predicted("{graph: {launch: spin, grid: 1e9, block: 1, args: 1e300}}"), PointError);
}

TEST_CASE("a model file's counts are whole and can be multiplied") {
  const Workspace folder;
  const auto with_sms = [&](const std::string& count) {
    folder.write("model.json", replaced(model_file_text(h100()), "\"sms\": 132", "\"sms\": " + count));
    return load_model(folder.path("model.json")).device.sms;
  };
  CHECK(with_sms("8.0") == 8);
  for (const char* count : {"1.9", "0", "1e15", "\"8\""})
    CHECK_HAS(message_of([&] { return with_sms(count); }), "'sms' must be a whole number");
}

TEST_CASE("a plan past the device's limits names the limit") {
  const auto limit = [](const std::string& launch) {
    return limit_exceeded(plan_of("steps: {launch: empty, " + launch + "}"), h100().device).value_or("none");
  };
  CHECK(limit("grid: [1, 65535], block: [32, 32], shared: 96KB") == "none");
  CHECK_HAS(limit("grid: 1, block: 2048"), "limit of 1024");
  CHECK_HAS(limit("grid: 1, block: [1, 1, 128]"), "limit of 64 along z");
  CHECK_HAS(limit("grid: [1, 65536], block: 1"), "a grid of 1x65536");
  CHECK_HAS(limit("grid: 1, block: 1, shared: 1MB"), "shared memory");
  CHECK_HAS(limit_exceeded(plan_of("buffers: {b: {bytes: 200GiB}}\nsteps: {set: b}"), h100().device).value_or(""),
            "need 200 GiB");
}

}  // namespace
}  // namespace runner::test
