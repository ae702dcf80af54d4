#include "runner/program/output_reader.hpp"

#include <algorithm>

namespace runner {
namespace {

constexpr size_t longest_line = 1 << 20;
constexpr size_t tail_bytes = 2000;
constexpr size_t tail_lines = 12;

std::string without_colours(std::string_view line) {
  std::string plain;
  for (size_t start = 0; (start = line.find("\x1B[")) != std::string_view::npos;) {
    plain += line.substr(0, start);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;", start + 2), line.size() - 1) + 1);
  }
  return plain += line;
}

}  // namespace

OutputReader::OutputReader(const Words& patterns)
    : patterns_(patterns.begin(), patterns.end()), matches_(patterns.size()) {}

// A carriage return ends a line too, as in a progress bar. A very long line is matched in parts that overlap.
void OutputReader::add(size_t stream, std::string_view bytes) {
  bytes_ += bytes.size();
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), tail_bytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_bytes));
  if (patterns_.empty()) return;
  std::string& line = unfinished_.at(stream);
  for (const char c : bytes) {
    if (c != '\n' && c != '\r') {
      line += c;
    } else if (!line.empty()) {
      end_line(stream);
      line.clear();
    }
  }
  if (line.size() <= 2 * longest_line) return;
  end_line(stream);
  line.erase(0, line.size() - longest_line);
}

void OutputReader::finish() {
  for (size_t stream = 0; stream < unfinished_.size(); ++stream) end_line(stream);
}

void OutputReader::end_line(size_t stream) {
  const std::string line = without_colours(unfinished_.at(stream));
  for (size_t i = 0; i < patterns_.size(); ++i) {
    if (const auto found = patterns_[i].last_in(line)) matches_[i].at(stream) = *found;
  }
}

std::string OutputReader::tail() const {
  Words lines = split(valid_utf8(tail_), "\r\n");
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), tail_lines)));
  std::ranges::transform(lines, lines.begin(), printable);
  return joined(lines, "\n");
}

}  // namespace runner
