#include "runner/support/diagnostics.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/support/text.hpp"

namespace runner {
namespace {

constexpr size_t most_messages = 200;
constexpr size_t most_context = 100;
constexpr size_t longest_message = 1000;

// Formats "file:line:column: message", followed by the source line and a caret.
std::string located(Span span, std::string_view message) {
  message = message.substr(0, character_start(message, longest_message));
  const std::string_view line = span.source->line_text(span.offset);
  const size_t at = std::min(span.offset - span.source->line_start(span.offset), line.size());
  std::string text = fmt::format("{}:{}:{}: {}\n", printable(span.source->name()), span.line(),
                                 character_count(line.substr(0, at)) + 1, printable(message));
  if (trimmed(line).empty()) return text;

  const size_t first = character_start(line, at - std::min(at, most_context));
  const std::string_view shown = line.substr(first, character_start(line, at + most_context) - first);
  const size_t marked = std::max<size_t>(character_count(shown.substr(at - first, span.length)), 1);
  return text + fmt::format("{:>5} | {}\n      | {}^{}\n", span.line(), printable(shown),
                            std::string(character_count(shown.substr(0, at - first)), ' '),
                            std::string(marked - 1, '~'));
}

}  // namespace

Source::Source(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)), line_starts_{0} {
  for (size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n') line_starts_.push_back(i + 1);
  }
}

int Source::line_number(size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

size_t Source::line_start(size_t offset) const { return line_starts_[line_number(offset) - 1]; }

std::string_view Source::line_text(size_t offset) const {
  const auto next = static_cast<size_t>(line_number(offset));
  const size_t start = line_starts_[next - 1];
  const size_t end = next < line_starts_.size() ? line_starts_[next] - 1 : text_.size();
  std::string_view line = std::string_view(text_).substr(start, end - start);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void Diagnostics::error(Span span, const std::string& message, const std::string& details) {
  ++error_count_;
  add(span, false, message, details);
}

void Diagnostics::warning(Span span, const std::string& message, const std::string& details) {
  add(span, true, "warning: " + message, details);
}

void Diagnostics::add(Span span, bool is_warning, const std::string& message, const std::string& details) {
  const bool first_error = !is_warning && error_count_ == 1;
  if (messages_.size() >= most_messages && !first_error) return;
  const auto [entry, added] = messages_.try_emplace({span.source->name(), span.offset, is_warning});
  if (!added) return;
  entry->second = located(span, message);
  for (const std::string& line : split(details, "\n")) entry->second += fmt::format("    {}\n", printable(line));
}

std::string Diagnostics::render() const {
  std::string text;
  for (const auto& [position, message] : messages_) text += message;
  if (messages_.size() >= most_messages) text += fmt::format("only the first {} messages are shown\n", most_messages);
  return text;
}

}  // namespace runner
