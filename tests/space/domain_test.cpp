// Counting, listing and drawing the combinations that constraints allow.
#include "runner/space/domain.hpp"

#include <algorithm>
#include <set>

#include <doctest/doctest.h>

namespace runner {
namespace {

Constraint equal_values(size_t a, size_t b) {
  return {{a, b}, [=](const Choice& choice) { return choice[a] == choice[b]; }};
}

// Holds for about one combination in `rarity`, with no pattern.
Constraint scattered(const std::vector<size_t>& dimensions, uint64_t rarity, uint64_t salt = 1) {
  return {dimensions, [=](const Choice& choice) {
            uint64_t hash = salt;
            for (const size_t dimension : dimensions) {
              hash = (hash + choice[dimension] + 1) * 0x9E3779B97F4A7C15;
              hash ^= hash >> 29U;
            }
            return hash % rarity == 0;
          }};
}

std::vector<Choice> listed(const Domain& domain) {
  std::vector<Choice> choices;
  REQUIRE(domain.for_each([&](const Choice& choice) { choices.push_back(choice); }));
  return choices;
}

std::vector<Choice> by_brute_force(const std::vector<uint32_t>& sizes, const std::vector<Constraint>& constraints) {
  std::vector<Choice> choices{{}};
  for (const uint32_t size : sizes) {
    std::vector<Choice> longer;
    for (const Choice& choice : choices)
      for (uint32_t value = 0; value < size; ++value) longer.emplace_back(choice).push_back(value);
    choices = longer;
  }
  for (const Constraint& constraint : constraints)
    std::erase_if(choices, [&](const Choice& choice) { return !constraint.holds(choice); });
  return choices;
}

void check_draws(const Domain& domain, size_t count) {
  std::mt19937_64 random(count);
  std::set<Choice> drawn;
  for (size_t i = 0; i < count; ++i) {
    const Choice choice = domain.draw(random).value_or(Choice{});
    CHECK(domain.allows(choice));
    drawn.insert(choice);
  }
  CHECK(drawn.size() == count);
}

TEST_CASE("a domain counts, lists and draws what trying every combination finds") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    std::vector<uint32_t> sizes(random() % 7);
    for (uint32_t& size : sizes) size = 1 + random() % 4;
    std::vector<Constraint> constraints;
    for (uint64_t left = random() % 5; left > 0; --left) {
      std::vector<size_t> dimensions(sizes.empty() ? 0 : random() % 4);
      for (size_t& dimension : dimensions) dimension = random() % sizes.size();
      const Constraint forbidden = scattered(dimensions, 3, random());
      constraints.push_back({dimensions, [=](const Choice& choice) { return !forbidden.holds(choice); }});
    }
    const Domain domain(sizes, constraints);
    const std::vector<Choice> expected = by_brute_force(sizes, constraints);
    CHECK(domain.count() == expected.size());
    CHECK(listed(domain) == expected);
    const std::vector<Choice> drawn = domain.draw_many(random, 10, 1000);
    CHECK(drawn.size() == (expected.empty() ? 0 : 10));
    for (const Choice& choice : drawn) CHECK(std::ranges::binary_search(expected, choice));
  }
}

TEST_CASE("a domain allows no value past a dimension's end, and nothing if a dimension has no values") {
  const Domain domain({2, 3}, {});
  CHECK(domain.allows({1, 2}));
  CHECK_FALSE(domain.allows({2, 0}));
  CHECK_FALSE(domain.allows({1}));
  CHECK(Domain({2, 0}, {equal_values(0, 1)}).count() == 0);
}

TEST_CASE("a domain counts a huge product, but doesn't list it") {
  const Domain domain(std::vector<uint32_t>(60, 2), {equal_values(0, 59)});
  CHECK(domain.count() == uint64_t{1} << 59U);
  CHECK_FALSE(domain.for_each([](const Choice&) { FAIL("listed"); }));
  check_draws(domain, 20);
}

TEST_CASE("a domain counts a long chain of constraints with few tests") {
  size_t tests = 0;
  std::vector<Constraint> chain;
  chain.reserve(9);
  for (size_t i = 0; i < 9; ++i)
    chain.push_back({{i, i + 1}, [i, &tests](const Choice& choice) {
                       ++tests;
                       return choice[i] <= choice[i + 1];
                     }});
  const Domain domain(std::vector<uint32_t>(10, 40), chain);
  CHECK(domain.count() == 8'217'822'536);  // 49 choose 10
  CHECK(tests < 20'000);
  check_draws(domain, 20);
}

TEST_CASE("a domain lists the few points of a large product") {
  const Domain domain(std::vector<uint32_t>(6, 100),
                      {equal_values(0, 5), equal_values(1, 4), equal_values(5, 2), equal_values(3, 1)});
  const std::vector<Choice> choices = listed(domain);
  REQUIRE(choices.size() == 10'000);
  CHECK(choices[102] == Choice{1, 2, 1, 2, 2, 1});
}

TEST_CASE("a domain lists a product that it found too large to count") {
  const Domain domain({2000, 2000}, {equal_values(0, 1)});
  CHECK_FALSE(domain.count().has_value());
  CHECK(listed(domain).size() == 2000);
}

TEST_CASE("a domain draws under constraints that it can't count") {
  const Domain opaque({1000, 1000, 1000, 1000}, {scattered({0, 1, 2, 3}, 20'000)});
  CHECK_FALSE(opaque.count().has_value());
  CHECK_FALSE(opaque.for_each([](const Choice&) {}));
  check_draws(opaque, 5);
  check_draws(Domain({5000, 5000, 5000, 5000}, {equal_values(0, 1), equal_values(1, 2), equal_values(2, 3)}), 3);
}

TEST_CASE("a domain draws combinations that only small values satisfy") {
  const auto product_is_4096 = [](const Choice& choice) {
    return (choice[0] + 1.0) * (choice[1] + 1.0) * (choice[2] + 1.0) == 4096;
  };
  check_draws(Domain({10'000, 10'000, 10'000}, {{{0, 1, 2}, product_is_4096}}), 1);
}

TEST_CASE("a domain gives up on a constraint that never holds") {
  int64_t tests = 0;
  const Domain domain({100'000, 100'000}, {{{0, 1}, [&](const Choice&) { return ++tests < 0; }}});
  std::mt19937_64 random(domain.sizes().size());
  CHECK(domain.draw_many(random, 5, 10'000).empty());
  CHECK(tests < 11'000);
  CHECK_FALSE(domain.count().has_value());
}

TEST_CASE("a domain's draws are uniform, whether or not it can count") {
  for (const uint32_t size : {30U, 30'000U}) {
    const auto ordered = [](size_t a, size_t b) {
      return Constraint{{a, b}, [=](const Choice& choice) { return choice[a] < choice[b]; }};
    };
    const Domain domain({size, size, size}, {ordered(0, 1), ordered(1, 2)});
    std::mt19937_64 random(size);
    double sum = 0;
    for (const Choice& choice : domain.draw_many(random, 4000, 1'000'000)) sum += choice[0] + 1;
    // The least of three different values lies a quarter of the way along, on average.
    CHECK(sum / 4000 / (size + 1) == doctest::Approx(0.25).epsilon(0.01));
  }
}

TEST_CASE("a domain's near draws change tied dimensions together, and keep the others") {
  const Domain domain({50, 50, 50, 50}, {equal_values(0, 1), equal_values(2, 3)});
  std::mt19937_64 random(domain.sizes().size());
  std::set<Choice> drawn;
  for (int i = 0; i < 40; ++i) drawn.insert(domain.draw_near(random, {7, 7, 9, 9}).value_or(Choice{}));
  CHECK(drawn.size() > 20);
  for (const Choice& choice : drawn) {
    REQUIRE(domain.allows(choice));
    CHECK((choice[0] == 7 || choice[2] == 9));
  }
}

}  // namespace
}  // namespace runner
