// Scans C++ source for includes, tested macros and kernels, without compiling it. Preprocessor conditionals are
// ignored, so the lists may have more than a compiler would see.
#pragma once

#include <string_view>

#include "runner/support/text.hpp"

namespace runner {

// What a scan found in one file.
struct Scanned {
  struct Include {
    std::string name;
    bool quoted = false;
  };

  std::vector<Include> includes;
  bool includes_by_macro = false;  // an #include names a macro, so `includes` is incomplete
  Words tested_headers;            // the names in __has_include
  bool tests_by_macro = false;     // a __has_include names a macro, so `tested_headers` is incomplete
  Words tested_macros;             // the names in #if, #ifdef and the like
  Words kernels;                   // with their namespaces, and "<...>" after a template
};

Scanned scan_source(std::string_view text);

}  // namespace runner
