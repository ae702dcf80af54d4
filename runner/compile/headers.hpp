// Finds the user's own headers by following #include lines, without running a compiler. Preprocessor conditionals are
// ignored, so it may find more headers than a compiler would read.
#pragma once

#include <set>

#include "runner/code/code.hpp"

namespace runner {

// The folders to search: those under `include`, preceded for inline source by the experiment's folder.
Words include_folders(const CodeFile& file);

// The user's headers that a file includes, directly or not.
class OwnHeaders {
 public:
  explicit OwnHeaders(const CodeFile& file);

  // Whether the list is sure to be complete, with each name standing for one file. An #include of a macro makes it
  // false.
  bool complete = true;
  std::map<std::string, std::string> path_of_name;  // empty for a header that isn't the user's
  std::map<std::string, std::string> text_of_path;  // includes the file itself; byte-order marks are removed
  std::set<std::string> tested_macros;              // the names in their #if and #ifdef lines

 private:
  void follow(const std::string& text, const std::string& folder);

  Words folders_;
};

std::string without_byte_order_mark(std::string text);

// Throws CompileError if the text is UTF-16, for which compilers give no useful message.
void refuse_utf16(const std::string& path, std::string_view text);

// The paths where a new file would change the compiled code, by shadowing a header or making a __has_include true. The
// cache watches them. `sources` are the user's files that were read. Empty if a __has_include tests a macro.
std::optional<std::set<std::string>> rival_paths(const CodeFile& file,
                                                 const std::map<std::string, std::string>& sources);

}  // namespace runner
