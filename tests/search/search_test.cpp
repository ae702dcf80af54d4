// The search, on made-up spaces whose best points are known.
#include "runner/search/search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <doctest/doctest.h>

namespace runner {
namespace {

using MadeUpCost = std::function<std::optional<double>(const Choice&)>;

// Each axis holds the numbers from 1 to its size.
Search search_of(const Domain& domain, uint64_t seed = 1) {
  std::vector<Dimension> dimensions;
  for (const uint32_t size : domain.sizes()) {
    dimensions.push_back({size, {{}}});
    for (uint32_t value = 1; value <= size; ++value) dimensions.back().numbers[0].push_back(value);
  }
  Search search(dimensions, seed);
  search.begin(domain);
  return search;
}

std::vector<Choice> play_rounds(Search& search, const MadeUpCost& cost, size_t rounds, size_t each = 8) {
  std::vector<Choice> tried;
  for (size_t round = 0; round < rounds; ++round) {
    for (const Choice& choice : search.ask(each)) {
      search.tell(choice, cost(choice));
      tried.push_back(choice);
    }
  }
  return tried;
}

// 1 where every dimension has the value `centre`, and more elsewhere.
MadeUpCost bowl_at(double centre) {
  return [=](const Choice& choice) {
    double cost = 1;
    for (const uint32_t value : choice) cost += 0.05 * (value - centre) * (value - centre);
    return cost;
  };
}

double least_cost(const std::vector<Choice>& choices, const MadeUpCost& cost) {
  double least = HUGE_VAL;
  for (const Choice& choice : choices) least = std::min(least, cost(choice).value_or(HUGE_VAL));
  return least;
}

size_t count_different(const std::vector<Choice>& choices) { return std::set(choices.begin(), choices.end()).size(); }

const Domain& six_axes() {
  static const Domain domain(std::vector<uint32_t>(6, 10), {});
  return domain;
}

TEST_CASE("a search gets close to the best of a million points, whatever the costs' sign and scale") {
  const MadeUpCost bowl = bowl_at(4);
  const auto changed = [&](double (*change)(double)) -> MadeUpCost {
    return [=](const Choice& choice) { return change(bowl(choice).value_or(0)); };
  };
  for (const MadeUpCost& cost :
       {changed([](double time) { return time * 1e-9; }), changed([](double time) { return -1e12 / time; }),
        changed([](double time) { return time - 3; }), changed([](double time) { return time > 5 ? 1e200 : time; })}) {
    Search search = search_of(six_axes());
    CHECK(least_cost(play_rounds(search, cost, 14), bowl) < 1.11);
  }
}

TEST_CASE("a search gives the same points for the same seed") {
  const auto points = [](uint64_t seed) {
    Search search = search_of(six_axes(), seed);
    return play_rounds(search, bowl_at(4), 4);
  };
  CHECK(points(1) == points(1));
  CHECK(points(1) != points(2));
}

TEST_CASE("a search offers each point of a small space once, and then nothing") {
  const Domain domain({6, 6, 1, 3}, {{{0, 1}, [](const Choice& choice) { return choice[0] != choice[1]; }}});
  const MadeUpCost failing = [](const Choice&) { return std::nullopt; };
  const MadeUpCost level = [](const Choice&) { return 0.0; };
  const MadeUpCost infinite = [](const Choice& choice) { return choice[0] == 0 ? 1 : HUGE_VAL; };
  for (const MadeUpCost& cost : {bowl_at(2), failing, level, infinite}) {
    Search search = search_of(domain);
    for (int problem = 0; problem < 2; ++problem) {
      const std::vector<Choice> tried = play_rounds(search, cost, 13, 7);
      CHECK(tried.size() == 90);
      CHECK(count_different(tried) == 90);
      CHECK(std::ranges::all_of(tried, [&](const Choice& choice) { return domain.allows(choice); }));
      CHECK(search.ask(1).empty());
      search.begin(domain);
    }
  }
}

TEST_CASE("a search handles spaces of one point and of none") {
  const Domain single({}, {});
  Search search = search_of(single);
  CHECK(play_rounds(search, bowl_at(0), 2) == std::vector<Choice>{Choice{}});
  search.begin(single);
  CHECK(play_rounds(search, bowl_at(0), 2) == std::vector<Choice>{Choice{}});
  search.begin(Domain({}, {{{}, [](const Choice&) { return false; }}}));
  CHECK(search.ask(8).empty());
}

TEST_CASE("a search finds all of the few points of a space that can't be counted") {
  const Domain domain({2000, 2000}, {{{0, 1}, [](const Choice& choice) { return choice[0] * 100 == choice[1]; }}});
  REQUIRE_FALSE(domain.count().has_value());
  Search search = search_of(domain);
  CHECK(count_different(play_rounds(search, bowl_at(0), 4)) == 20);
}

TEST_CASE("a search repeats no point while results are outstanding, in rounds of any size") {
  Search search = search_of(Domain({30, 30, 2}, {}));
  std::vector<Choice> tried = play_rounds(search, bowl_at(4), 2);
  for (const size_t count : {1, 0, 64, 600, 1119}) {
    const std::vector<Choice> asked = search.ask(count);
    CHECK(asked.size() == count);
    tried.insert(tried.end(), asked.begin(), asked.end());
  }
  CHECK(count_different(tried) == 1800);
}

TEST_CASE("a search goes on from thousands of points that it never asked for") {
  Search search = search_of(six_axes());
  std::mt19937_64 random(six_axes().sizes().size());
  const MadeUpCost cost = bowl_at(4);
  const std::vector<Choice> told = six_axes().draw_many(random, 3000, 1);
  for (const Choice& choice : told) search.tell(choice, cost(choice));
  const std::vector<Choice> asked = play_rounds(search, cost, 2);
  CHECK(least_cost(asked, cost) < least_cost(told, cost));
  CHECK(std::ranges::find_first_of(asked, told) == asked.end());
}

TEST_CASE("a search keeps away from where points fail") {
  const MadeUpCost cost = [](const Choice& choice) {
    return choice[0] + choice[1] > 8 ? std::nullopt : bowl_at(4)(choice);
  };
  Search search = search_of(six_axes());
  play_rounds(search, cost, 5);
  const std::vector<Choice> later = play_rounds(search, cost, 10);
  // Of random points, 44 would fail.
  CHECK(std::ranges::count_if(later, [&](const Choice& choice) { return !cost(choice); }) < 25);
  CHECK(least_cost(later, cost) < 1.16);
}

TEST_CASE("a search learns which words are good") {
  const Domain domain(std::vector<uint32_t>(6, 5), {});
  Search search(std::vector<Dimension>(6, {5, {}}), 1);
  search.begin(domain);
  const MadeUpCost cost = [](const Choice& choice) {
    double sum = 1;
    for (size_t i = 0; i < choice.size(); ++i) sum += 0.1 * static_cast<double>((size_t{3} * choice[i] + i) % 5);
    return sum;
  };
  CHECK(least_cost(play_rounds(search, cost, 12), cost) == 1);
}

TEST_CASE("a search improves where no single axis may change alone") {
  std::vector<Constraint> pairs;
  for (size_t i = 0; i < 12; i += 2)
    pairs.push_back({{i, i + 1}, [i](const Choice& choice) { return choice[i] == choice[i + 1]; }});
  Search search = search_of(Domain(std::vector<uint32_t>(12, 10), pairs));
  CHECK(least_cost(play_rounds(search, bowl_at(4), 14), bowl_at(4)) < 1.21);
}

TEST_CASE("a search starts the next problem from what it learnt") {
  Search search = search_of(six_axes());
  const std::vector<Choice> first = play_rounds(search, bowl_at(2), 12);
  const Choice winner = std::ranges::min(first, {}, bowl_at(2));

  SUBCASE("a like problem starts with the winner and other good points") {
    search.begin(six_axes());
    const std::vector<Choice> round = search.ask(8);
    CHECK(round.at(0) == winner);
    CHECK(std::ranges::count_if(round, [](const Choice& choice) { return bowl_at(2)(choice) < 2; }) >= 4);
  }
  SUBCASE("a winner that is no longer allowed is left out") {
    const Domain domain(six_axes().sizes(), {{{0}, [&](const Choice& choice) { return choice[0] != winner[0]; }}});
    search.begin(domain);
    for (const Choice& choice : play_rounds(search, bowl_at(2), 3)) CHECK(domain.allows(choice));
  }
  SUBCASE("an unlike problem is still solved") {
    search.begin(six_axes());
    CHECK(least_cost(play_rounds(search, bowl_at(7), 14), bowl_at(7)) < 1.11);
  }
}

}  // namespace
}  // namespace runner
