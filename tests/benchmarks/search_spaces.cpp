// Runs the search without a GPU, for search.py. Each command prints lines of JSON.
//
//   search_spaces replay SEEDS ROUND POINTS NOISE FILE...
//     Searches recorded spaces in turn, as the problems of one search. For each seed it prints how close to the last
//     file's optimum the best point was, after each point. A file has a column for each axis and then one of times.
//   search_spaces time SPACE TOLD ROUND
//     Times the choosing of rounds in a made-up space: plain, wide, chained or opaque.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <sstream>
#include <string>

#include "runner/search/search.hpp"

namespace runner {
namespace {

struct RecordedSpace {
  std::vector<Dimension> dimensions;
  std::map<Choice, std::optional<double>> times;
  double optimum = HUGE_VAL;
};

using Row = std::vector<std::string>;

std::vector<Row> read_rows(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("can't read " + path);
  std::vector<Row> rows;
  while (std::getline(file, line)) {
    std::istringstream cells(line + ",");
    Row& row = rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) row.push_back(cell);
  }
  return rows;
}

// A column's different values. Numbers are whole, so the shorter one is the smaller.
Row values_in_column(const std::vector<Row>& rows, size_t column) {
  Row values;
  for (const Row& row : rows)
    if (std::ranges::find(values, row.at(column)) == values.end()) values.push_back(row[column]);
  std::ranges::sort(values, {}, [](const std::string& value) { return std::pair(value.size(), value); });
  return values;
}

RecordedSpace read_space(const std::string& path) {
  const std::vector<Row> rows = read_rows(path);
  RecordedSpace space;
  std::vector<Row> axes;
  for (size_t column = 0; column + 1 < rows.at(0).size(); ++column) {
    const Row& values = axes.emplace_back(values_in_column(rows, column));
    Dimension& dimension = space.dimensions.emplace_back();
    dimension.size = values.size();
    if (std::isdigit(values.front().at(0)) == 0) continue;
    dimension.numbers.emplace_back();
    for (const std::string& value : values) dimension.numbers.back().push_back(std::stod(value));
  }
  for (const Row& row : rows) {
    Choice choice;
    for (size_t i = 0; i < axes.size(); ++i) choice.push_back(std::ranges::find(axes[i], row[i]) - axes[i].begin());
    const auto time = row.back().empty() ? std::nullopt : std::optional(std::stod(row.back()));
    space.times[choice] = time;
    space.optimum = std::min(space.optimum, time.value_or(HUGE_VAL));
  }
  return space;
}

std::vector<size_t> first_dimensions(size_t count) {
  std::vector<size_t> dimensions(count);
  std::iota(dimensions.begin(), dimensions.end(), 0);
  return dimensions;
}

Domain domain_of(const RecordedSpace& space) {
  std::vector<uint32_t> sizes;
  sizes.reserve(space.dimensions.size());
  for (const Dimension& dimension : space.dimensions) sizes.push_back(dimension.size);
  return {sizes,
          {{first_dimensions(sizes.size()), [&](const Choice& choice) { return space.times.contains(choice); }}}};
}

struct Replay {
  size_t round = 0;
  size_t points = 0;
  double noise = 0;  // added to what the search is told, but not to the figures
};

std::vector<double> replay_problem(Search& search, const RecordedSpace& space, const Replay& replay,
                                   std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  std::vector<double> shares;
  double best = HUGE_VAL;
  while (shares.size() < replay.points) {
    const std::vector<Choice> choices = search.ask(std::min(replay.round, replay.points - shares.size()));
    if (choices.empty()) throw std::runtime_error("the search ran out of points");
    for (const Choice& choice : choices) {
      auto time = space.times.at(choice);
      best = std::min(best, time.value_or(HUGE_VAL));
      shares.push_back(space.optimum / best);
      if (time) *time *= std::exp(replay.noise * normal(random));
      search.tell(choice, time);
    }
  }
  return shares;
}

void print_list(const std::vector<double>& numbers) {
  std::cout << '[';
  for (size_t i = 0; i < numbers.size(); ++i) std::cout << (i > 0 ? "," : "") << numbers[i];
  std::cout << "]\n";
}

void replay_files(uint64_t seeds, const Replay& replay, const Row& paths) {
  std::vector<RecordedSpace> spaces;
  std::ranges::transform(paths, std::back_inserter(spaces), read_space);
  std::vector<Domain> domains;
  std::ranges::transform(spaces, std::back_inserter(domains), domain_of);
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    Search search(spaces.front().dimensions, seed);
    std::mt19937_64 random(~seed);
    std::vector<double> shares;
    for (size_t i = 0; i < spaces.size(); ++i) {
      search.begin(domains[i]);
      shares = replay_problem(search, spaces[i], replay, random);
    }
    print_list(shares);
  }
}

// `wide` has 60 axes of two values. The others have 10^12 combinations, of which `opaque` allows one in a million.
Domain made_up_domain(const std::string& name) {
  if (name == "wide") return {std::vector<uint32_t>(60, 2), {}};
  std::vector<Constraint> constraints;
  if (name == "chained") {
    for (size_t i = 0; i < 11; ++i)
      constraints.push_back(
          {{i, i + 1}, [i](const Choice& choice) { return (choice[i] + 1) % (choice[i + 1] + 1) == 0; }});
  } else if (name == "opaque") {
    constraints.push_back({first_dimensions(12), [](const Choice& choice) {
                             uint64_t hash = 1;
                             for (const uint32_t value : choice)
                               hash = (hash ^ (hash >> 29U) ^ value) * 0x9E3779B97F4A7C15;
                             return hash % 1'000'000 == 0;
                           }});
  } else if (name != "plain") {
    throw std::runtime_error("no space named " + name);
  }
  return {std::vector<uint32_t>(12, 10), constraints};
}

double made_up_time(const Choice& choice) {
  double sum = 0;
  for (size_t i = 0; i < choice.size(); ++i)
    sum += std::sin(0.4 * choice[i] + static_cast<double>(i)) + 0.3 * std::cos(choice[i] + choice[i / 2]);
  return std::exp(sum / 4);
}

// Prints the processor's milliseconds for each of ten rounds. The first also tunes the model from the start.
void time_rounds(const std::string& name, size_t told, size_t round) {
  const Domain domain = made_up_domain(name);
  std::vector<Dimension> dimensions;
  for (const uint32_t size : domain.sizes()) {
    std::vector<double> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 1);
    dimensions.push_back({size, {numbers}});
  }
  Search search(dimensions, 1);
  search.begin(domain);
  for (const Choice& choice : search.ask(told)) search.tell(choice, made_up_time(choice));
  std::vector<double> milliseconds;
  for (int i = 0; i < 10; ++i) {
    const std::clock_t started = std::clock();
    const std::vector<Choice> choices = search.ask(round);
    milliseconds.push_back(1e3 * static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC);
    if (choices.size() != round) throw std::runtime_error("the search ran out of points");
    for (const Choice& choice : choices) search.tell(choice, made_up_time(choice));
  }
  print_list(milliseconds);
}

}  // namespace
}  // namespace runner

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() >= 6 && words[0] == "replay") {
    runner::replay_files(std::stoul(words[1]), {std::stoul(words[2]), std::stoul(words[3]), std::stod(words[4])},
                         {words.begin() + 5, words.end()});
  } else if (words.size() == 4 && words[0] == "time") {
    runner::time_rounds(words[1], std::stoul(words[2]), std::stoul(words[3]));
  } else {
    throw std::runtime_error("usage: search_spaces replay SEEDS ROUND POINTS NOISE FILE... | time SPACE TOLD ROUND");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
