#pragma once

#include <string_view>

#include "runner/support/text.hpp"

namespace runner {

// What can be told of a source file without compiling it. Conditionals are ignored, so there may be too much.
struct Scanned {
  struct Include {
    std::string name;
    bool quoted = false;
  };

  std::vector<Include> includes;
  bool includes_by_macro = false;  // so that the list lacks some
  Words tested_headers;            // by __has_include
  bool tests_by_macro = false;     // so that this list lacks some
  Words tested_macros;             // the names in #if, #ifdef and the like
  Words kernels;                   // with their namespaces, and "<...>" after a template
};

Scanned scan_source(std::string_view text);

}  // namespace runner
