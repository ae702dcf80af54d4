// A file's own headers, found by following its #include lines without a compiler. Conditionals are ignored, so there
// may be more than a compiler reads.
#pragma once

#include <set>

#include "runner/code/code.hpp"

namespace runner {

// `include`, and for inline source the experiment's folder.
Words include_folders(const CodeFile& file);

class OwnHeaders {
 public:
  explicit OwnHeaders(const CodeFile& file);

  // Whether these are sure to be all, and each name stands for one file. A macro in an #include hides some.
  bool complete = true;
  std::map<std::string, std::string> path_of_name;  // empty for a header that isn't the user's
  std::map<std::string, std::string> text_of_path;  // the file itself too; without a byte-order mark
  std::set<std::string> tested_macros;              // the names in their #if and #ifdef lines

 private:
  void follow(const std::string& text, const std::string& folder);

  Words folders_;
};

std::string without_byte_order_mark(std::string text);

// Throws CompileError if the text is in UTF-16, of which compilers say nothing useful.
void refuse_utf16(const std::string& path, std::string_view text);

// The paths at which a new file would change what is compiled: it would be included in place of another, or make a
// __has_include true. `sources` are the user's files that were read. Nothing if a macro hides such a name.
std::optional<std::set<std::string>> rival_paths(const CodeFile& file,
                                                 const std::map<std::string, std::string>& sources);

}  // namespace runner
