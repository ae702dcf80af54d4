// Keeps a pool of random choices filled, and changes choices a little.
#include "runner/search/candidates.hpp"

#include <algorithm>
#include <bit>

namespace runner {
namespace {

// The tests of constraints that go into a round's random choices, and into more of them if those are too few.
constexpr int64_t usual_tests_for_pool = 20'000;
constexpr int64_t further_tests_for_pool = 500'000;

}  // namespace

size_t ChoiceHash::operator()(const Choice& choice) const {
  size_t hash = 0;
  for (const uint32_t value : choice) hash = (hash ^ (hash >> 32U) ^ value) * 0x9E3779B97F4A7C15 + 1;
  return hash;
}

// Returns whether any of the choices was new.
bool Candidates::add_drawn(std::vector<Choice> drawn) {
  ChoiceSet pooled(pool_.begin(), pool_.end());
  const size_t before = pool_.size();
  for (Choice& choice : drawn)
    if (!tried_.contains(choice) && pooled.insert(choice).second) pool_.push_back(std::move(choice));
  return pool_.size() > before;
}

// Draws find too little if allowed choices are rare, or if most of them have been tried.
void Candidates::find_more(std::mt19937_64& random, size_t needed) {
  add_drawn(domain_.draw_many(random, 16 * needed, further_tests_for_pool));
  // A draw can miss by bad luck, so it gets more chances once it is known that there are allowed choices.
  for (int misses = 0; pool_.size() < needed && misses < (tried_.empty() && pool_.empty() ? 1 : 3);) {
    auto drawn = domain_.draw(random);
    const bool found =
        drawn && (add_drawn({std::move(*drawn)}) ||
                  add_drawn(domain_.draw_many(random, 4 * (tried_.size() + needed), further_tests_for_pool)));
    misses = found ? 0 : misses + 1;
  }
}

std::vector<Choice> Candidates::scattered(std::mt19937_64& random, size_t wanted, size_t needed) {
  const auto list_all = [&] {
    std::vector<Choice> all;
    pool_has_all_ = domain_.for_each([&](const Choice& choice) { all.push_back(choice); });
    add_drawn(std::move(all));
  };
  std::erase_if(pool_, [&](const Choice& choice) { return tried_.contains(choice); });
  const auto count = domain_.count();
  if (!pool_has_all_ && count && *count <= 2 * (tried_.size() + wanted)) list_all();
  if (!pool_has_all_) add_drawn(domain_.draw_many(random, wanted, usual_tests_for_pool));
  if (!pool_has_all_ && pool_.size() < needed) find_more(random, needed);
  // Draws that keep repeating show that the domain is small, though it couldn't be counted.
  if (!pool_has_all_ && pool_.size() < needed && !count) list_all();

  // The newest choices are offered, and the pool drops the older ones unless it is the complete list.
  if (pool_has_all_) std::ranges::shuffle(pool_, random);
  std::vector<Choice> newest(pool_.end() - static_cast<ptrdiff_t>(std::min(wanted, pool_.size())), pool_.end());
  if (!pool_has_all_) pool_ = newest;
  return newest;
}

// Changes one dimension or a few, to a random value or a nearby one. If that isn't allowed, the domain may know a way.
std::optional<Choice> Candidates::neighbour(std::mt19937_64& random, Choice choice) const {
  const std::vector<uint32_t>& sizes = domain_.sizes();
  Choice changed = choice;
  for (size_t tries = 0; tries < 4 * sizes.size(); ++tries) {
    const size_t dimension = random() % sizes.size();
    const uint64_t size = sizes[dimension];
    if (size <= 1) continue;
    const uint64_t reach =
        random() % 2 == 0 ? size - 1 : std::min(size - 1, uint64_t{1} << (random() % std::bit_width(size)));
    const uint64_t stride = 1 + random() % reach;
    changed[dimension] = (changed[dimension] + (random() % 2 == 0 ? stride : size - stride)) % size;
    if (random() % 5 >= 2) break;
  }
  if (domain_.allows(changed)) return changed;
  return domain_.draw_near(random, std::move(choice));
}

std::vector<Choice> Candidates::around(std::mt19937_64& random, std::span<const Choice> centres, size_t tries,
                                       ChoiceSet& known) const {
  std::vector<Choice> found;
  for (const Choice& centre : centres) {
    for (size_t i = 0; i < tries; ++i) {
      auto choice = neighbour(random, centre);
      if (choice && !tried_.contains(*choice) && known.insert(*choice).second) found.push_back(std::move(*choice));
    }
  }
  return found;
}

}  // namespace runner
