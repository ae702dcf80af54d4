// Errors in users' input, each tied to the text that caused it.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace runner {

// A file, or the text of one command-line option.
class Source {
 public:
  Source(std::string name, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] int line_number(size_t offset) const;
  [[nodiscard]] size_t line_start(size_t offset) const;
  [[nodiscard]] std::string_view line_text(size_t offset) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<size_t> line_starts_;
};

struct Span {
  const Source* source = nullptr;
  size_t offset = 0;
  size_t length = 0;

  [[nodiscard]] int line() const { return source->line_number(offset); }
  [[nodiscard]] std::string_view text() const { return std::string_view(source->text()).substr(offset, length); }
};

struct InputError : std::runtime_error {
  InputError(Span where, const std::string& message, std::string lines = "")
      : std::runtime_error(message), span(where), details(std::move(lines)) {}
  Span span;
  std::string details;  // lines that are shown below the message, such as a compiler's
};

// Input past one of the stated limits. Checking stops here, since going on would be slow.
struct LimitError : InputError {
  using InputError::InputError;
};

// Work that depends on something whose error is known already. It is dropped without a second message.
struct AlreadyReported : std::exception {};

class Diagnostics {
 public:
  // Only the first message for a position is kept, so a mistake shared by many points or aliases shows once.
  void error(Span span, const std::string& message, const std::string& details = "");
  void warning(Span span, const std::string& message, const std::string& details = "");

  // Runs `work` and records the error it throws, if any, followed by what `context` returns.
  template <class Work, class Context>
  bool attempt(const Work& work, const Context& context) {
    try {
      work();
      return true;
    } catch (const LimitError&) {
      throw;
    } catch (const InputError& problem) {
      error(problem.span, problem.what() + context(), problem.details);
    } catch (const AlreadyReported&) {
      return false;
    }
    return false;
  }
  template <class Work>
  bool attempt(const Work& work) {
    return attempt(work, [] { return std::string(); });
  }

  [[nodiscard]] bool failed() const { return error_count_ > 0; }

  // Counts repeats too.
  [[nodiscard]] size_t error_count() const { return error_count_; }

  // All messages in the order of their positions, each with its line and a caret.
  [[nodiscard]] std::string render() const;

 private:
  void add(Span span, bool is_warning, const std::string& message, const std::string& details);

  std::map<std::tuple<std::string, size_t, bool>, std::string> messages_;
  size_t error_count_ = 0;
};

}  // namespace runner
