// Reading the parts of a YAML tree, with errors that say what was expected.
#pragma once

#include <string_view>
#include <vector>

#include "runner/experiment/yaml.hpp"
#include "runner/support/text.hpp"

namespace runner {

// These throw InputError for a node of another kind. A missing or empty node has no entries and no items.
const std::vector<Entry>& entries_of(const Node* node, std::string_view what);
const std::string& text_of(const Node& node, std::string_view what);

// A single value counts as a list of one.
std::vector<const Node*> items_of(const Node* node);

// What to append to the message about an unknown key. It knows that `{block:64}` is one key to YAML.
std::string advice_for_key(const std::string& key, const Words& keys);

// A mapping with a fixed set of keys. Any other key is reported.
class Fields {
 public:
  Fields(const Node* node, std::string_view what, const Words& keys, Diagnostics& diagnostics);

  [[nodiscard]] const Node* find(std::string_view key) const;

  // Throws InputError if it is missing.
  [[nodiscard]] const Node& require(std::string_view key) const;

  // Throws InputError if both are given.
  void forbid_together(std::string_view first, std::string_view second) const;

  // Throws InputError unless exactly one is given.
  void require_one(std::string_view first, std::string_view second) const;

 private:
  [[nodiscard]] const Entry* entry(std::string_view key) const;
  [[noreturn]] void missing(std::string_view keys) const;

  const Node* node_;
  std::string what_;
  bool has_unknown_key_ = false;
};

}  // namespace runner
