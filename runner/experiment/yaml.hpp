// YAML text as a tree of our own. yaml-cpp's tree won't do: it keeps duplicate keys, has no merge keys, accepts an
// unclosed quote, ignores a second document, and hangs or crashes on alias bombs and cycles. Scalars stay text here.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runner/support/diagnostics.hpp"

namespace runner {

struct Node;
using NodePointer = std::shared_ptr<const Node>;

struct Entry {
  NodePointer key;
  NodePointer value;
};

struct Node {
  // `broken` stands where an error was reported.
  enum class Kind : uint8_t { null, scalar, list, mapping, broken };
  Kind kind = Kind::null;
  Span span;
  std::string text;
  std::vector<NodePointer> items;
  std::vector<Entry> entries;

  // With aliases followed.
  size_t weight = 1;
  size_t height = 1;
  size_t text_bytes = 0;
};

constexpr size_t deepest_yaml = 64;
constexpr size_t heaviest_yaml = 200'000;
constexpr size_t most_yaml_text_bytes = 4 << 20;

// Mistakes that leave the rest readable go to `diagnostics`; others are thrown as InputError.
NodePointer parse_yaml(const Source& source, Diagnostics& diagnostics);

}  // namespace runner
