// The scripted GPU takes 8 µs for a plain operation, and 1 µs more for each 50,000 bytes.
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

constexpr const char* transfer_buffers = R"(buffers:
  pinned: {bytes: 100MB, memory: pinned}
  paged: {bytes: 3000, memory: pageable}
  shared: {bytes: 1MiB, memory: managed}
  mapped: {type: f32, count: 1024, memory: mapped}
  x: {bytes: 100MB}
  y: {bytes: 100MB}
)";

TEST_CASE("a point's reference is like its own transfers or else an empty launch") {
  for (const auto& [rest, name] : std::vector<std::pair<std::string, std::string>>{
           {"steps: {copy: pinned, to: x}", "pinned upload of 8 MiB"},
           {"steps: [{copy: x, to: paged, bytes: 3000}, {copy: x, to: paged, bytes: 4}, {copy: pinned, to: x}]",
            "pinned upload of 8 MiB and pageable download of 2 KiB"},
           {"steps: {prefetch: shared, to: host}", "pinned download of 1 MiB"},
           {"steps: {launch: scale, threads: 1024, block: 32, args: [mapped, mapped, 1024, 2]}",
            "pinned upload of 4 KiB"},
           {"steps: {copy: x, to: y}", "empty launch"},
           {"steps: {copy: x, to: y}\nprocess: {schedule: blocking, env: {A: b}}",
            "empty launch (schedule blocking, A=b)"},
           {"steps: {copy: x, to: y}\nmeasure: {clock: gpu}", ""},
       }) {
    CAPTURE(rest);
    Workspace folder("scripted_runner");
    REQUIRE(folder.run_text(transfer_buffers + rest).code == 0);
    CHECK(folder.query("SELECT name FROM runner_references") == name);
  }
}

TEST_CASE("a reference says how long the point's copies would take and survives a merge") {
  Workspace folder("scripted_runner");
  const std::string steps = "steps: {repeat: 3, do: [{copy: pinned, to: x, bytes: 32MiB}]}";
  REQUIRE(folder.run_text(transfer_buffers + steps, {"--db", "other.db"}).code == 0);
  REQUIRE(folder.run({"merge", "other.db"}).code == 0);
  const double one_us = 8 + (8 << 20) / 50e3;
  CHECK(folder.number("SELECT median_us FROM runner_references") == doctest::Approx(one_us));
  CHECK(folder.number("SELECT copying_us FROM runner_references") == doctest::Approx(12 * one_us));
}

}  // namespace
}  // namespace runner::test
