// Finds allowed choices that a problem hasn't tried yet, for the model to rate: random ones, and neighbours of others.
#pragma once

#include <span>
#include <unordered_set>

#include "runner/space/domain.hpp"

namespace runner {

struct ChoiceHash {
  size_t operator()(const Choice& choice) const;
};
using ChoiceSet = std::unordered_set<Choice, ChoiceHash>;

class Candidates {
 public:
  explicit Candidates(Domain domain) : domain_(std::move(domain)) {}

  // Keeps a choice from being offered again.
  void mark_tried(const Choice& choice) { tried_.insert(choice); }
  [[nodiscard]] bool is_open(const Choice& choice) const { return !tried_.contains(choice) && domain_.allows(choice); }

  // Different random choices: `wanted` if they are easy to find, and fewer than `needed` only if no more can be found.
  std::vector<Choice> scattered(std::mt19937_64& random, size_t wanted, size_t needed);
  // Makes `tries` small changes to each centre. Returns the open choices that aren't in `known`, and adds them to it.
  std::vector<Choice> around(std::mt19937_64& random, std::span<const Choice> centres, size_t tries,
                             ChoiceSet& known) const;

 private:
  bool add_drawn(std::vector<Choice> drawn);
  void find_more(std::mt19937_64& random, size_t needed);
  [[nodiscard]] std::optional<Choice> neighbour(std::mt19937_64& random, Choice choice) const;

  Domain domain_;
  ChoiceSet tried_;
  std::vector<Choice> pool_;  // random choices, kept from round to round since they may be hard to find
  bool pool_has_all_ = false;
};

}  // namespace runner
