// Parses YAML into a tree that knows each node's position. Scalars stay text; each key decides how to read its value.
//
// It uses yaml-cpp's parser but not its tree, which keeps duplicate keys, has no merge keys, accepts an unclosed quote,
// ignores a second document, and hangs or crashes on alias bombs and cycles.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runner/support/diagnostics.hpp"

namespace runner {

struct Node;
using NodePointer = std::shared_ptr<const Node>;

// One `key: value` pair of a mapping.
struct Entry {
  NodePointer key;
  NodePointer value;
};

// A node of the tree. An alias shares the node of its anchor.
struct Node {
  // `broken` marks a value whose error has been reported.
  enum class Kind : uint8_t { null, scalar, list, mapping, broken };
  Kind kind = Kind::null;
  Span span;
  std::string text;
  std::vector<NodePointer> items;
  std::vector<Entry> entries;

  // The size of this subtree with aliases expanded, which is checked against the limits below.
  size_t weight = 1;  // the number of nodes
  size_t height = 1;  // the number of levels
  size_t text_bytes = 0;
};

constexpr size_t deepest_yaml = 64;
constexpr size_t heaviest_yaml = 200'000;
constexpr size_t most_yaml_text_bytes = 4 << 20;

// Parses a file and returns its root. Mistakes that leave the rest readable go to `diagnostics`; others are thrown as
// InputError.
NodePointer parse_yaml(const Source& source, Diagnostics& diagnostics);

}  // namespace runner
