#include <algorithm>

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

void check_reads_as_clean(const std::string& text) {
  const Sweep clean = sweep_of(clean_file);
  const Sweep variant = sweep_of(text);
  REQUIRE(points_of(variant) == points_of(clean));
  for (size_t i = 0; i < clean.points.size(); ++i) CHECK((hash_of(variant.plan(i)) == hash_of(clean.plan(i))));
}

std::string with_crlf(const std::string& text) {
  std::string result;
  for (const char c : text) result += c == '\n' ? "\r\n" : std::string(1, c);
  return result;
}

TEST_CASE("a file as editors save it reads as the clean one") {
  const std::string clean = clean_file;
  check_reads_as_clean("\xEF\xBB\xBF" + clean);
  check_reads_as_clean(with_crlf(clean));
  check_reads_as_clean(replace_all(clean, " ", "\u00a0"));
  check_reads_as_clean(clean.substr(0, clean.size() - 1));
  check_reads_as_clean("---\n" + clean);
  check_reads_as_clean("---\n" + clean + "...\n");
  check_reads_as_clean(clean + "---\n");
  check_reads_as_clean("# размер, 大小\n" + clean + "# fin\n");
}

TEST_CASE("a file as people type it reads as the clean one") {
  check_reads_as_clean(clean_with("[1024, 4096]", "[\"1024\", '4096']"));
  check_reads_as_clean(clean_with("[1024, 4096]", "[1024,4096]"));
  check_reads_as_clean(clean_with("[1024, 4096]", "[2^10, 1<<12]"));
  check_reads_as_clean(clean_with("type: f32", "type: float, memory: Device"));
  check_reads_as_clean(clean_with("  - {launch", "  {launch"));
  check_reads_as_clean(clean_and("measure: {trace: yes}\nwhere: True\n"));
  check_reads_as_clean(replaced(clean_with("x: {", "x: &b {"), "y: {type: f32, count: n}", "y: *b"));
  check_reads_as_clean(replaced(clean_with("x: {", "x: &b {"), "y: {type: f32, count: n}", "y: {<<: *b}"));
}

TEST_CASE("a mapping's own keys win over merged ones") {
  const Plan plan = plan_of("steps:\n- &a {launch: empty, grid: 1, block: 32}\n- {grid: 7, <<: *a}\n");
  CHECK(steps_of(plan) == "launch empty<<<1, 32>>>() in default\nlaunch empty<<<7, 32>>>() in default\n");
}

TEST_CASE("an error shows its line with a caret") {
  CHECK(errors_of("streams: [transfer]\nsteps:\n  - {launch: empty, grid: 1, block: 1, stream: tranfser}\n") ==
        "test.yaml:3:48: no stream named 'tranfser'; did you mean 'transfer'?\n"
        "    3 |   - {launch: empty, grid: 1, block: 1, stream: tranfser}\n"
        "      |                                                ^~~~~~~~\n");
}

TEST_CASE("positions count characters and survive a byte-order mark and CRLF") {
  const std::string text = "# é\nsteps: [{launch: spin, grid: 1, block: 1, args: [\"1µs + oops\"]}]\n";
  CHECK_HAS(errors_of(text), "test.yaml:2:57: ");
  CHECK_HAS(errors_of("\xEF\xBB\xBF" + with_crlf(text)), "test.yaml:2:57: ");
}

TEST_CASE("a repeated key names both lines") {
  CHECK_HAS(errors_of("sweep:\n  n: 1\n  n: 2\nsteps: []\n"), "'n' is given twice, on line 2 and on line 3");
}

TEST_CASE("a thousands comma is ambiguous") {
  CHECK_HAS(errors_of(clean_with("[1024, 4096]", "[65,530]")), "1:13: '65,530' is ambiguous");
  CHECK_HAS(errors_of(clean_and("where: n in [4,096]\n")), "leading zero");
  CHECK_HAS(errors_of(clean_and("where: n not in [65,530]\n")), "'65,530' is ambiguous");
  CHECK_HAS(errors_of(clean_and("process: {env: {A: 'min(n, 65,530)'}}\n")), "'65,530' is ambiguous");
  CHECK(plan_of(clean_and("process: {env: {A: 'f(65,530)'}}\n")).process.environment.at("A") == "f(65,530)");
  CHECK_HAS(errors_of(clean_with("[1024, 4096]", "[1,024]")), "'1,024' is ambiguous");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: 65,530}")), "'65,530' is ambiguous");
  CHECK_LACKS(errors_of(clean_with("count: n}", "count: 65,530}")), "unknown key");
}

TEST_CASE("an expression that YAML cuts is shown with its quotes") {
  const std::string in_list = errors_of(clean_with("y, n, 0.5", "y, min(n, 8), 0.5"));
  CHECK_HAS(in_list, "needs quotes: \"min(n, 8)\"");
  CHECK_LACKS(in_list, "argument");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: min(n, 8)}")), "needs quotes: \"min(n, 8)\"");
  CHECK_HAS(errors_of(clean_with("block: block", "stream: pool[i], block: block")), "needs quotes: \"pool[i]\"");
  CHECK_HAS(errors_of(clean_with("block: block", "if: n in [1, 2], block: block")), "needs quotes: \"n in [1, 2]\"");
}

TEST_CASE("a value that YAML cuts gives one error and hides no other") {
  const auto count = [](const std::string& text) { return std::ranges::count(errors_of(text), '\n') / 3; };
  CHECK(count(clean_with("[1024, 4096]", "[65,530]")) == 1);
  CHECK(count(clean_with("[64, 256]", "[64,128,256]")) == 1);
  CHECK(count(clean_with("y, n, 0.5", "y, min(n, 8), 0.5")) == 1);
  CHECK(count(clean_with("count: n}", "count: min(n, 8)}")) == 1);
  CHECK(count(clean_and("  - {sync: pool[0]}\n  - {sync: pool[1]}\n  - {sink: device}\n")) == 3);
}

TEST_CASE("a list item that YAML would subtract from the one above is refused") {
  const auto axis = [](const std::string& lines) { return "steps: []\nsweep:\n  n:\n" + lines; };
  CHECK_HAS(errors_of(axis("  - 4096\n   - 1024\n")), "5:4: YAML joins this to the line above");
  CHECK_HAS(errors_of(with_crlf(axis("    -4096\n    -1024\n"))), "5:5: YAML joins this to the line above");
  CHECK(points_of(sweep_of(axis("  - 4096 -\n    1024\n"))) == "n=3072\n");
  CHECK(points_of(sweep_of(axis("    4096\n    - 1024\n"))) == "n=3072\n");
}

TEST_CASE("an exclamation mark isn't swallowed as a tag") {
  for (const std::string condition : {"!(n > 4)", "! (n > 4)", "!n", "[!(n>4)]"}) {
    CHECK_HAS(errors_of(clean_and("where: " + condition + "\n")), "YAML takes '!' for a tag");
  }
}

TEST_CASE("YAML's own tags change nothing and others are named") {
  CHECK(sweep_of(clean_and("question: !!str Is it fast?\n")).experiment->question == "Is it fast?");
  check_reads_as_clean(clean_with("[1024, 4096]", "!!seq [!!int 1024, &a !!int '4096']"));
  check_reads_as_clean(clean_with("x: {", "!!str x: !!map {"));
  check_reads_as_clean(clean_with("buffers:", "buffers: !!map"));
  CHECK_HAS(errors_of(clean_and("question: !!binary aGk=\n")), "7:11: an experiment can't have the YAML tag !!binary");
  CHECK_HAS(errors_of(clean_with("[1024, 4096]", "!!python/tuple [1024, 4096]")), "the YAML tag !!python/tuple");
}

TEST_CASE("escapes read as JSON and YAML libraries mean them") {
  const auto question = [](const std::string& value) {
    return sweep_of(clean_and("question: " + value + "\n")).experiment->question;
  };
  CHECK(question(R"("a \ud83d\ude80 b \uD83D\uDE80\ud83d\ude80 \u00b5")") == "a 🚀 b 🚀🚀 µ");
  CHECK(question(R"("\ud83d\ude80 \\ud83d\\ude80")") == R"(🚀 \ud83d\ude80)");
  CHECK(question(R"('\ud83d\ude80')") == R"(\ud83d\ude80)");
  CHECK(question(R"("a\_b")") == "a\u00a0b");
  CHECK_HAS(errors_of(clean_and(R"(question: "a \ud83d b")")),
            "7:14: this escape isn't a character, or is only half of one");
  // The places of later errors are still right.
  CHECK_HAS(errors_of(R"({"question": "\ud83d\ude80", "steps": [], "swep": 1})"), "1:44: unknown key");
}

TEST_CASE("text that isn't one YAML mapping says what it is") {
  CHECK_HAS(errors_of(clean_and("question: \"open\n")), "7:11: this quote is never closed");
  CHECK_HAS(errors_of("question: 'open\nwhere: case == 'a'\nsteps: []\n"), "1:11: this quote isn't closed on its line");
  CHECK_HAS(errors_of(clean_and("---\nsteps: []\n")), "7:1: a second YAML document");
  CHECK_HAS(errors_of(clean_with("  x:", "\tx:")), "3:1: a tab is used as indentation");
  CHECK_HAS(errors_of(clean_with("  - {", "\t- {")), "a tab is used as indentation");
  CHECK_HAS(errors_of(clean_with("0.5]}", "0.5}")), "this bracket doesn't match");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: n")), "the '{' of line 3 left open");
  CHECK_HAS(errors_of(clean_and("question: Tell me: why?\n")), "quote text that has ': ' in it");
  CHECK_HAS(errors_of(clean_with("block: block", "block:64")), "needs a space after the colon");
  CHECK_HAS(errors_of("# old\rsteps: []\r"), "1:6: this line ends with CR alone");
  CHECK_HAS(errors_of("```yaml\n" + clean_and("```\n")), "1:1: this is Markdown's code fence");
  CHECK_HAS(errors_of(clean_and("question: \"Fast\" or slow?\n")), "7:18: a YAML value that starts with a quote");
  CHECK_HAS(errors_of(clean_with("[x, y,", "[*x, y,")), "6:54: YAML takes '*' for an alias");
  CHECK_HAS(errors_of(clean_with("1024, 4096", "1024,, 4096")), "1:18: a value is missing here");
  CHECK_LACKS(errors_of(clean_with("count: n}", "count: ${n}}")), "needs quotes");
  CHECK_HAS(errors_of(""), "the file is empty");
  CHECK_HAS(errors_of("# nothing\n"), "the file is empty");
  CHECK_HAS(errors_of("- a\n"), "must be a mapping");
  CHECK_HAS(errors_of(","), "invalid YAML");
  CHECK_HAS(errors_of(clean_and("# caf\xE9\n")), "7:6: this isn't UTF-8");
  CHECK_HAS(errors_of(clean_and("# " + std::string(200, '\xB0'))), "7:3: this isn't UTF-8");
}

TEST_CASE("a file that would never finish loading meets a limit") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 20; ++i) {
    const std::string earlier = "*a" + std::to_string(i - 1);
    bomb += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [" + joined(Words(8, earlier)) + "]\n";
  }
  CHECK_HAS(errors_of(bomb), "limit of 200000 values");
  CHECK_HAS(errors_of("steps: &a [*a]\n"), "a cycle");
  CHECK_HAS(errors_of("steps: " + std::string(10'000, '[') + std::string(10'000, ']')), "limit of 64 levels");
}

}  // namespace
}  // namespace runner::test
