#include "runner/experiment/fields.hpp"

#include <fmt/format.h>

namespace runner {
namespace {

[[noreturn]] void refuse(const Node& node, std::string_view what, std::string_view expected) {
  if (node.kind == Node::Kind::broken) throw AlreadyReported();
  if (node.kind == Node::Kind::null) throw InputError(node.span, fmt::format("{} has no value", what));
  throw InputError(node.span, fmt::format("{} must be {}", what, expected));
}

}  // namespace

std::string advice_for_key(const std::string& key, const Words& keys) {
  const size_t colon = key.find(':');
  if (colon == std::string::npos) return suggestion_or_choices(key, keys);
  return fmt::format("; YAML needs a space after the colon: '{}: {}'", key.substr(0, colon), key.substr(colon + 1));
}

const std::vector<Entry>& entries_of(const Node* node, std::string_view what) {
  static const std::vector<Entry> none;
  if (node == nullptr || node->kind == Node::Kind::null) return none;
  if (node->kind != Node::Kind::mapping) refuse(*node, what, "a mapping of 'key: value' pairs");
  return node->entries;
}

const std::string& text_of(const Node& node, std::string_view what) {
  if (node.kind != Node::Kind::scalar) refuse(node, what, "a single value");
  return node.text;
}

std::vector<const Node*> items_of(const Node* node) {
  if (node == nullptr || node->kind == Node::Kind::null) return {};
  if (node->kind != Node::Kind::list) return {node};
  std::vector<const Node*> items;
  items.reserve(node->items.size());
  for (const NodePointer& item : node->items) items.push_back(item.get());
  return items;
}

Fields::Fields(const Node* node, std::string_view what, const Words& keys, Diagnostics& diagnostics)
    : node_(node), what_(what) {
  for (const Entry& given : entries_of(node, what)) {
    const std::string& key = given.key->text;
    if (contains(keys, key)) continue;
    has_unknown_key_ = true;
    diagnostics.error(given.key->span, fmt::format("unknown key '{}' in {}{}", key, what, advice_for_key(key, keys)));
  }
}

const Entry* Fields::entry(std::string_view key) const {
  for (const Entry& given : entries_of(node_, what_)) {
    if (given.key->text == key) return &given;
  }
  return nullptr;
}

const Node* Fields::find(std::string_view key) const {
  const Entry* found = entry(key);
  return found != nullptr ? found->value.get() : nullptr;
}

const Node& Fields::require(std::string_view key) const {
  const Node* found = find(key);
  if (found == nullptr) missing(fmt::format("'{}'", key));
  return *found;
}

void Fields::forbid_together(std::string_view first, std::string_view second) const {
  const Entry* later = entry(second);
  if (entry(first) == nullptr || later == nullptr) return;
  throw InputError(later->key->span, fmt::format("{} takes '{}' or '{}', not both", what_, first, second));
}

void Fields::require_one(std::string_view first, std::string_view second) const {
  forbid_together(first, second);
  if (entry(first) == nullptr && entry(second) == nullptr) missing(fmt::format("'{}' or '{}'", first, second));
}

// Throws for a missing key. If an unknown key has been reported, that is probably the missing one misspelt, so no
// second error is added.
void Fields::missing(std::string_view keys) const {
  if (has_unknown_key_) throw AlreadyReported();
  throw InputError(node_->span, fmt::format("{} needs {}", what_, keys));
}

}  // namespace runner
