// Follows a program's standard output and error as they come, in bounded memory.
#pragma once

#include <array>
#include <vector>

#include "runner/support/pattern.hpp"
#include "runner/support/text.hpp"

namespace runner {

// A pattern's group in the last line that matched, on standard output and on standard error. The two are kept apart,
// since the order in which they arrive isn't the order in which the program printed them.
using LastMatches = std::array<std::optional<std::string>, 2>;

class OutputReader {
 public:
  explicit OutputReader(const Words& patterns);

  // `stream` is 0 or 1. Each has its own lines, since a program writes them in pieces that may end anywhere.
  void add(size_t stream, std::string_view bytes);
  void finish();

  // One entry for each pattern.
  [[nodiscard]] const std::vector<LastMatches>& matches() const { return matches_; }
  // The last lines.
  [[nodiscard]] std::string tail() const;
  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  void end_line(size_t stream);

  std::vector<Pattern> patterns_;
  std::vector<LastMatches> matches_;
  std::array<std::string, 2> unfinished_;
  std::string tail_;
  size_t bytes_ = 0;
};

}  // namespace runner
