// Random sweeps, against nested loops.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

#include "tests/properties/property.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

using Numbers = std::vector<int>;

struct RandomAxis {
  std::string text;
  Numbers values;
};

RandomAxis any_axis(char name) {
  const int kind = pick(0, 4);
  const int first = pick(10, 20);
  const int by = pick(2, 3);
  Numbers values{first};
  for (int more = pick(0, 3); more > 0; --more) {
    const std::array next{values.back() + by, values.back() - by, values.back() * by};
    values.push_back(next.at(static_cast<size_t>(kind % 3)));
  }
  // A range's end need not be one of its values.
  const int end = values.back() + pick(0, 1) * (kind == 1 ? -1 : 1);
  if (kind == 2) return {fmt::format("{{from: {}, to: {}, times: {}}}", first, end, by), values};
  if (kind < 2) return {fmt::format("{{from: {}, to: {}, step: {}}}", first, end, kind == 0 ? by : -by), values};
  Words items;
  for (const int value : values)
    items.push_back(kind == 3 ? std::to_string(value) : fmt::format("{{{0}: {1}, {0}2: {2}}}", name, value, 2 * value));
  return {"[" + joined(items) + "]", values};
}

// The axes are a, b and c. A point's work depends on a and b alone, and `c` is a replicate unless `where` uses it.
struct RandomSweep {
  std::array<RandomAxis, 3> axes{any_axis('a'), any_axis('b'), any_axis('c')};
  int modulus = pick(1, 4);
  std::vector<Numbers> all_points;
  std::string text =
      fmt::format("sweep:\n  a: {}\n  b: {}\n  c: {}\nsteps: {{launch: empty, grid: a, block: 1 + b % {}}}\n",
                  axes[0].text, axes[1].text, axes[2].text, modulus);

  RandomSweep() {
    for (const int a : axes[0].values) {
      for (const int b : axes[1].values) {
        for (const int c : axes[2].values) all_points.push_back({a, b, c});
      }
    }
    RC_LOG(text);
  }
};

Numbers numbers_at(const Sweep& sweep, size_t position) {
  Numbers numbers;
  for (const char* name : {"a", "b", "c"}) {
    const Value& value = sweep.space.value(sweep.points.at(position).index, sweep.experiment->symbols.at(name).slot);
    numbers.push_back(static_cast<int>(std::get<int64_t>(value)));
  }
  return numbers;
}

std::vector<Numbers> numbers_of(const Sweep& sweep) {
  std::vector<Numbers> points(sweep.points.size());
  for (size_t position = 0; position < points.size(); ++position) points[position] = numbers_at(sweep, position);
  return points;
}

TEST_CASE("the points are the product of the axes in order less what where leaves out") {
  check_property(60, [] {
    const RandomSweep random;
    const int divisor = pick(2, 9);
    std::vector<Numbers> expected = random.all_points;
    std::erase_if(expected, [&](const Numbers& point) { return (point[0] + point[1] * point[2]) % divisor == 0; });
    const std::string text = random.text + fmt::format("where: (a + b * c) % {} != 0\n", divisor);
    if (expected.empty()) RC_ASSERT(errors_of(text) == Part{"no points"});
    if (!expected.empty()) RC_ASSERT(numbers_of(sweep_of(text)) == expected);
  });
}

TEST_CASE("points share a measurement just where their work and their replicate are the same") {
  check_property(60, [] {
    const RandomSweep random;
    const Sweep sweep = sweep_of(random.text);
    std::map<Numbers, size_t> first_with_work;
    for (size_t position = 0; position < random.all_points.size(); ++position) {
      Numbers work = random.all_points[position];
      work[1] %= random.modulus;
      RC_ASSERT(sweep.points.at(position).measured_at == first_with_work.try_emplace(work, position).first->second);
    }
    RC_ASSERT(sweep.distinct_plans == first_with_work.size());
  });
}

TEST_CASE("filters keep the points that they match and the baselines of those") {
  check_property(60, [] {
    const RandomSweep random;
    const Numbers wanted = pick_from(random.all_points);
    const int base = pick_from(random.axes[0].values);
    std::vector<Numbers> expected = random.all_points;
    std::erase_if(expected, [&](const Numbers& point) {
      return (point[0] != wanted[0] && point[0] != base) || point[1] < wanted[1];
    });
    const Sweep sweep = sweep_of(random.text + fmt::format("baseline: {{a: {}}}\n", base),
                                 {{fmt::format("a={}", wanted[0])}, {fmt::format("b >= {}", wanted[1])}});
    RC_ASSERT(numbers_of(sweep) == expected);
    for (size_t position = 0; position < expected.size(); ++position) {
      const Numbers baseline{base, expected[position][1], expected[position][2]};
      RC_ASSERT(numbers_at(sweep, sweep.points[position].baseline.value_or(UINT32_MAX)) == baseline);
    }
  });
}

TEST_CASE("shards cover each point once and have what their points refer to") {
  check_property(60, [] {
    const RandomSweep random;
    const int base = pick_from(random.axes[0].values);
    const std::array<std::string, 4> references{
        "", fmt::format("baseline: {{a: {}}}\n", base),
        fmt::format("metrics:\n  other: at(time, b={})\n", pick_from(random.axes[1].values)),
        fmt::format("baseline: {{a: {}}}\nexpect: at(speedup, b={}) > 0\n", base, pick_from(random.axes[1].values))};
    const auto kind = static_cast<size_t>(pick(0, 3));
    const auto count = static_cast<uint64_t>(pick(1, 6));
    std::multiset<Numbers> covered;
    for (uint64_t number = 1; number <= count; ++number) {
      const Sweep sweep = sweep_of(random.text + references.at(kind), {{}, {}, std::nullopt, Shard{number, count}});
      const std::vector<Numbers> points = numbers_of(sweep);
      covered.insert(points.begin(), points.end());
      for (size_t position = 0; position < points.size() && kind % 2 == 1; ++position) {
        const Numbers baseline{base, points[position][1], points[position][2]};
        RC_ASSERT(numbers_at(sweep, sweep.points[position].baseline.value_or(UINT32_MAX)) == baseline);
      }
      // Each value of b that `at` reads is here with all the others.
      std::set<int> values;
      for (const Numbers& point : points) values.insert(point[1]);
      if (kind >= 2 && !points.empty()) RC_ASSERT(values.size() == random.axes[1].values.size());
    }
    RC_ASSERT(covered == std::multiset<Numbers>(random.all_points.begin(), random.all_points.end()));
  });
}

}  // namespace
}  // namespace runner::test
