// Collects errors and warnings about the user's input, and prints each with its source line and a caret. Checking goes
// on after an error, so that one run reports as many mistakes as it can.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace runner {

// Text that an error can point into: an experiment file, or the value of one command-line option.
class Source {
 public:
  Source(std::string name, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  // Each of these finds the line that contains a byte offset. Line numbers start at 1.
  [[nodiscard]] int line_number(size_t offset) const;
  [[nodiscard]] size_t line_start(size_t offset) const;
  [[nodiscard]] std::string_view line_text(size_t offset) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<size_t> line_starts_;
};

// A range of bytes in a Source, which must outlive it.
struct Span {
  const Source* source = nullptr;
  size_t offset = 0;
  size_t length = 0;

  [[nodiscard]] int line() const { return source->line_number(offset); }
  [[nodiscard]] std::string_view text() const { return std::string_view(source->text()).substr(offset, length); }
};

// A mistake in the user's input, with the place to point at.
struct InputError : std::runtime_error {
  InputError(Span where, const std::string& message, std::string lines = "")
      : std::runtime_error(message), span(where), details(std::move(lines)) {}
  Span span;
  std::string details;  // lines that are shown below the message, such as a compiler's
};

// The input exceeds one of the documented limits. This ends checking, since going on would be slow.
struct LimitError : InputError {
  using InputError::InputError;
};

// Thrown when work depends on something whose error has been reported already. Diagnostics::attempt drops the work
// without a second message.
struct AlreadyReported : std::exception {};

// The errors and warnings found so far.
class Diagnostics {
 public:
  // Records a message. Only the first error and the first warning at each position are kept, so a mistake that many
  // points or YAML aliases share is shown once.
  void error(Span span, const std::string& message, const std::string& details = "");
  void warning(Span span, const std::string& message, const std::string& details = "");

  // Runs `work` and returns whether it succeeded. An InputError is recorded, with the text from `context()` appended to
  // its message. A LimitError is passed on to the caller.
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

  // The number of calls to error(), including those whose message was dropped as a repeat.
  [[nodiscard]] size_t error_count() const { return error_count_; }

  // All messages in the order of their positions, each with its line and a caret.
  [[nodiscard]] std::string render() const;

 private:
  void add(Span span, bool is_warning, const std::string& message, const std::string& details);

  std::map<std::tuple<std::string, size_t, bool>, std::string> messages_;
  size_t error_count_ = 0;
};

}  // namespace runner
