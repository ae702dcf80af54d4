#include "runner/code/names.hpp"

#include <filesystem>

#include <fmt/format.h>

namespace runner {
namespace {

// The offset of the '(' that matches the ')' at the end of the text, or npos.
size_t start_of_parameters(std::string_view text) {
  if (!text.ends_with(')')) return std::string_view::npos;
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

// The length of the result type at the start of a function's name. 0 if it has none.
size_t result_length(std::string_view name) {
  size_t length = 0;
  int depth = 0;
  for (size_t at = 0; at + 1 < name.size() && (depth > 0 || name[at] != '('); ++at) {
    depth += static_cast<int>(name[at] == '<') - static_cast<int>(name[at] == '>');
    const bool ends_type = name[at] == ' ' || name[at] == '*' || name[at] == '&';
    if (depth == 0 && ends_type && is_name_character(name[at + 1])) length = at + 1;
  }
  return length;
}

}  // namespace

std::string source_name(const std::string& symbol) {
  const std::string text = replace_all(demangled(symbol), "(anonymous namespace)::", "");
  const size_t start = text.starts_with("void ") ? 5 : 0;
  return text.substr(start, start_of_parameters(text) - start);
}

std::string kernel_name(const std::string& symbol) {
  constexpr std::string_view ours = "kernels::";
  return source_name(symbol).substr(demangled(symbol).starts_with("kernels::(anonymous") ? ours.size() : 0);
}

Words parameter_types(const std::string& symbol) {
  const std::string text = demangled(symbol);
  const size_t open = start_of_parameters(text);
  if (open == std::string::npos || open + 2 == text.size()) return {};
  Words types(1);
  int depth = 0;
  for (const char c : std::string_view(text).substr(open + 1, text.size() - open - 2)) {
    if (c == '(' || c == '<') ++depth;
    if (c == ')' || c == '>') --depth;
    if (c == ',' && depth == 0) {
      types.emplace_back();
    } else if (c != ' ' || !types.back().empty()) {
      types.back() += c;
    }
  }
  return types;
}

std::string bare_name(const std::string& name) {
  return std::string(trimmed(name.substr(0, name.find_first_of("<("))));
}

std::string plain_name(const std::string& name) {
  const std::string bare = bare_name(name);
  return bare.substr(bare.rfind(':') + 1);
}

std::string without_result(const std::string& name) { return name.substr(result_length(name)); }

std::string result_of(const std::string& name) { return std::string(trimmed(name.substr(0, result_length(name)))); }

std::string no_such(std::string_view noun, const std::string& name, const std::string& path, const Words& known) {
  Words bare;
  std::string advice;
  for (const std::string& candidate : known) {
    bare.push_back(bare_name(candidate));
    if (bare.back().ends_with("::" + bare_name(name))) advice = fmt::format("; did you mean '{}'?", bare.back());
  }
  if (advice.empty() && !contains(bare, bare_name(name))) advice = did_you_mean(bare_name(name), bare);
  return fmt::format("no {} named '{}' in {}, which has {}{}", noun, name,
                     std::filesystem::path(path).filename().string(), known.empty() ? "none" : joined(known), advice);
}

}  // namespace runner
