#include <utility>
#include <vector>

#include "runner/experiment/binder.hpp"
#include "runner/expression/evaluate.hpp"
#include "tests/support/check.hpp"

namespace runner::test {
namespace {

// The value as text, or the error.
std::string outcome(const std::string& text) {
  Experiment experiment;
  Diagnostics diagnostics;
  const LoadOptions options{{{"gpu.sms", 132}}, {}, {}, {}, {}};
  Binder binder(experiment, options, diagnostics);
  const Expr expr = binder.read(binder.add_option_source("e", text), {}, Reach::results);
  Scope nothing_measured;
  Value value;
  diagnostics.attempt([&] { value = evaluate(expr, nothing_measured); });
  return diagnostics.failed() ? diagnostics.render() : to_text(value);
}

using Cases = std::vector<std::pair<std::string, std::string>>;

void check_values(const Cases& cases) {
  for (const auto& entry : cases) {
    CAPTURE(entry.first);
    CHECK(outcome(entry.first) == entry.second);
  }
}

void check_errors(const Cases& cases) {
  for (const auto& entry : cases) CHECK_HAS(outcome(entry.first), entry.second);
}

TEST_CASE("numbers are read as people write them") {
  check_values({{"65530", "65530"},
                {"1e6", "1000000"},
                {"1_000_000", "1000000"},
                {"0x100", "256"},
                {"0.5f", "0.5"},
                {".5", "0.5"},
                {"2.5E3", "2500"},
                {"1e-3", "0.001"},
                {"1e30", "1e+30"},
                {"0", "0"},
                {"126x256", "126x256"}});
}

TEST_CASE("units scale a number in any letter case and after a space") {
  check_values({{"200MB", "200000000"},
                {"200 MB", "200000000"},
                {"200mb", "200000000"},
                {"1.5KiB", "1536"},
                {"2 GiB", "2147483648"},
                {"10µs == 1e-5", "true"},
                {"10μs == 10us", "true"},
                {"1500ms", "1.5"},
                {"3 ns", "3e-09"},
                {"2 s", "2"},
                {"1%", "0.01"},
                {"7 % 4", "3"}});
}

TEST_CASE("a percent sign is a unit unless a value follows it") {
  check_values({{"100% - 25%", "0.75"},
                {"50% + 1", "1.5"},
                {"(50 %) * 3", "1.5"},
                {"50% < 1 and 0.1 < 20% and true", "true"},
                {"7%4", "3"},
                {"7%(4)", "3"},
                {"7% gpu.sms", "7"},
                {"7 % -3", "-2"}});
  check_errors({{"10%+1", "'10%+' is ambiguous"}});
}

TEST_CASE("an ambiguous number is refused with the ways to write it") {
  check_errors({{"4M", "write 4MB, 4MiB or 4e6"},
                {"4 k", "write 4KB, 4KiB or 4e3"},
                {"010", "leading zero"},
                {"65,530", "write 65530 for one number"},
                {"0,5", "a fraction with a point"},
                {"3px", "unknown unit 'px'"},
                {"1.2.3", "isn't a number"},
                {"0x", "isn't a number"},
                {"1e999", "out of range"}});
}

TEST_CASE("operators have Python's precedence") {
  check_values({{"2 + 3 * 4", "14"},
                {"-2**2", "-4"},
                {"2**-1", "0.5"},
                {"2**3**2", "512"},
                {"2^20", "1048576"},
                {"3 * 2^4", "48"},
                {"1 << 2 + 1", "8"},
                {"6 & 3 | 8", "10"},
                {"10 - 4 - 3", "3"},
                {"6 & 3 == 2", "true"},
                {"1 < 2 < 3", "true"},
                {"3 > 2 > 2", "false"},
                {"not 1 > 2 and 2 > 1", "true"},
                {"true or true and false", "true"},
                {"1 if 2 > 3 else 2 if false else 3", "3"}});
}

TEST_CASE("division never truncates and floor division floors") {
  check_values({{"7 / 2", "3.5"},
                {"8 / 2", "4"},
                {"7 // 2", "3"},
                {"-7 // 2", "-4"},
                {"7 // -2", "-4"},
                {"-7 % 3", "2"},
                {"7 % -3", "-2"},
                {"7.5 // 2", "3"},
                {"-7.5 % 2", "0.5"},
                {"-8 >> 1", "-4"},
                {"1 >> 200", "0"}});
}

TEST_CASE("whole numbers are exact to 64 bits") {
  check_values({{"2**62 + 1", "4611686018427387905"},
                {"1e18 + 1", "1000000000000000001"},
                {"(2**62 + 2) / 2", "2305843009213693953"},
                {"2**53 + 1 > 2.0**53", "true"},
                {"ceil_div(2**62 + 1, 2)", "2305843009213693953"},
                {"(-2**62 * 2) % -1", "0"},
                {"(-2**62 * 2) // -1", "9223372036854775808"},
                {"2**64 - 1", "18446744073709551615"},
                {"0xFFFFFFFFFFFFFFFF >> 60", "15"},
                {"(1 << 63) | 1", "9223372036854775809"}});
  check_errors({{"2**64 + 1", "overflows 64 bits"},
                {"2**62 * 5", "overflows"},
                {"1 << 65", "overflows"},
                {"-2**63 - 1", "overflows"},
                {"18446744073709551617", "doesn't fit in 64 bits"},
                {"1e300 * 1e300", "no finite value"},
                {"5 / 0", "5 is divided by zero"},
                {"5 % 0", "divided by zero"},
                {"1 << -1", "negative"}});
}

TEST_CASE("functions") {
  check_values({{"ceil_div(10, 4)", "3"},
                {"ceil_div(8, 4)", "2"},
                {"min(3, 1.5, 2)", "1.5"},
                {"max(3, 7)", "7"},
                {"abs(-3)", "3"},
                {"floor(-1.5)", "-2"},
                {"ceil(1.2)", "2"},
                {"sqrt(16)", "4"},
                {"log2(1024)", "10"},
                {"sizeof(f16)", "2"},
                {"sizeof(unsigned long long)", "8"},
                {"gpu.sms * 2", "264"}});
  check_errors({{"sqrt(-1)", "no square root"},
                {"log2(0)", "no logarithm"},
                {"ceildiv(1, 2)", "did you mean 'ceil_div'"},
                {"abs(1, 2)", "takes 1 argument, not 2"},
                {"sizeof(f33)", "did you mean 'f32'"},
                {"gpu.sm", "did you mean 'gpu.sms'"}});
}

TEST_CASE("words and lists can be tested for equality") {
  check_values({{"'a' == \"a\"", "true"},
                {"2 in [1, 2]", "true"},
                {"'a' not in ['b']", "true"},
                {"1 in []", "false"},
                {"[4, 2] == '4x2'", "true"},
                {"[4]", "4"},
                {"Yes", "true"}});
  check_errors({{"'a' < 1", "expected a number, but this is the word 'a'"}, {"1 and 2", "expected true or false"}});
}

TEST_CASE("a branch that isn't taken isn't evaluated") {
  check_values({{"1 if true else 1 / 0", "1"}, {"false and 1 / 0 > 1", "false"}, {"true or 1 / 0 > 1", "true"}});
}

TEST_CASE("a missing result spreads unless the rest decides") {
  check_values({{"time * 2", "unknown"},
                {"time > 1 and false", "false"},
                {"time > 1 or true", "true"},
                {"time > 1 and true", "unknown"},
                {"not time > 1", "unknown"},
                {"max(time, 1)", "unknown"}});
}

TEST_CASE("habits from C get a translation") {
  check_errors({{"true && true", "write 'and'"},
                {"!true", "write 'not'"},
                {"1 = 1", "write '=='"},
                {"true ? 1 : 2", "a if condition else b"},
                {"1 ≥ 2", "isn't ASCII"}});
}

TEST_CASE("what would parse as something else than it seems to say is refused") {
  check_errors({{"2 > 1 & 4 > 1", "write 'and' between comparisons"},
                {"1 == 1 | 2 == 3", "write 'or' between comparisons"},
                {"max(1, 65,530)", "'65,530' is ambiguous"},
                {"1 in [1,500KB]", "'1,500' is ambiguous"},
                {"16x016", "leading zero"}});
  check_values({{"0 < (6 & 3) < 4", "true"},
                {"6 & 3 == 2 | 0", "true"},
                {"max(65, 530)", "530"},
                {"max(0,512, 1024,256)", "1024"},
                {"max(0.5,100)", "100"}});
}

TEST_CASE("an unfinished or endless expression is refused") {
  std::string long_sum = "1";
  for (int i = 0; i < 1000; ++i) long_sum += "+1";
  check_errors({{"1 +", "ends where a value should follow"},
                {"(1", "')' should follow"},
                {"'a", "never closed"},
                {"", "ends where a value"},
                {std::string(900, '('), "limit of 64 levels"},
                {std::string(900, '-') + "1", "limit of 64 levels"},
                {long_sum, "limit of 1000 tokens"}});
}

}  // namespace
}  // namespace runner::test
