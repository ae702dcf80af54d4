#include "runner/compile/scan.hpp"

#include <algorithm>
#include <optional>

namespace runner {
namespace {

size_t end_of_literal(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != text[start] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

// Splits source into names, quoted literals, line ends and single characters, and drops comments and blanks.
std::vector<std::string_view> source_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    const std::string_view rest = text.substr(at);
    end = at + 1;
    if (rest.starts_with("//")) {
      end = text.find('\n', at);
    } else if (rest.starts_with("/*")) {
      end = std::min(text.find("*/", at + 2), text.size()) + 2;
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      end = text.find('\n', at) + 1;
    } else if (rest[0] != ' ' && rest[0] != '\t' && rest[0] != '\r') {
      if (rest[0] == '"' || rest[0] == '\'') end = end_of_literal(text, at);
      while (is_name_character(rest[0]) && end < text.size() && is_name_character(text[end])) ++end;
      tokens.push_back(text.substr(at, end - at));
    }
  }
  return tokens;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : tokens_(source_tokens(text)) {}

  Scanned scan() {
    while (!done()) {
      const std::string_view token = take();
      if (token == "#") directive();
      if (token == "namespace") open_namespace();
      if (token == "__global__") kernel();
      if (token == "{") scopes_.emplace_back();
      if (token == "}" && !scopes_.empty()) scopes_.pop_back();
      is_template_ = token == "template" || (is_template_ && token != ";" && token != "{");
    }
    return std::move(scanned_);
  }

 private:
  [[nodiscard]] bool done() const { return next_ >= tokens_.size(); }
  [[nodiscard]] std::string_view peek() const { return done() ? "\n" : tokens_[next_]; }
  std::string_view take() { return done() ? "\n" : tokens_[next_++]; }

  // Reads "name" or <name>. Empty if there is a macro instead.
  std::optional<Scanned::Include> header_name() {
    std::string name;
    while (peek() != "\n" && (name.size() < 2 || (name.back() != '"' && name.back() != '>'))) name += take();
    if (name.size() <= 2 || (name[0] != '"' && name[0] != '<')) return std::nullopt;
    return Scanned::Include{name.substr(1, name.size() - 2), name[0] == '"'};
  }

  void directive() {
    const std::string_view kind = peek();
    if (kind != "\n") take();
    if (kind.starts_with("include")) {
      const auto include = header_name();
      if (include) scanned_.includes.push_back(*include);
      if (!include) scanned_.includes_by_macro = true;
    }
    while (peek() != "\n") {
      const std::string_view token = take();
      if (token.starts_with("__has_include") && peek() == "(") {
        take();
        const auto tested = header_name();
        if (tested) scanned_.tested_headers.push_back(tested->name);
        if (!tested) scanned_.tests_by_macro = true;
      } else if ((kind.starts_with("if") || kind.starts_with("elif")) && (is_letter(token[0]) || token[0] == '_')) {
        scanned_.tested_macros.emplace_back(token);
      }
    }
  }

  void open_namespace() {
    std::string name;
    for (; !done() && peek() != "{" && peek() != ";"; take()) name += trimmed(peek());
    if (take() == "{") scopes_.push_back(name.empty() ? "" : name + "::");
  }

  // Reads a kernel's name. It comes before the first parenthesis that isn't part of an attribute such as
  // __launch_bounds__.
  void kernel() {
    std::string_view name;
    for (int depth = 0; !done() && peek() != ";" && peek() != "{"; take()) {
      const bool attribute = name.starts_with("__") && name.ends_with("__");
      if (depth == 0 && !attribute && (peek() == "(" || peek() == "<")) break;
      if (peek() == "(") ++depth;
      if (peek() == ")") --depth;
      if (depth == 0 && is_name_character(peek()[0])) name = peek();
    }
    const std::string whole = joined(scopes_, "").append(name).append(is_template_ ? "<...>" : "");
    if (!name.empty() && !contains(scanned_.kernels, whole)) scanned_.kernels.push_back(whole);
  }

  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
  Words scopes_;
  bool is_template_ = false;
  Scanned scanned_;
};

}  // namespace

Scanned scan_source(std::string_view text) { return Scanner(text).scan(); }

}  // namespace runner
