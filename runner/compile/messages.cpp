#include "runner/compile/messages.hpp"

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "runner/code/names.hpp"

namespace runner {
namespace {

bool says(std::string_view line, std::string_view part) { return line.find(part) != std::string_view::npos; }

// Splits a log into lines and truncates each, since a template's name can fill pages.
Words lines_of(const std::string& log) {
  constexpr size_t longest_line = 400;
  Words lines = split(log, "\n");
  for (std::string& line : lines) line.resize(character_start(line, longest_line));
  return lines;
}

bool is_about_our_source(const std::string& line) {
  return line.starts_with('<') || line.starts_with("probe.c") || line.starts_with("prelude.h");
}

// The position in a message: "k.cu:12" for "k.cu:12:3: warning" or "k.cu(12): warning".
std::string place_in(const std::string& line) {
  static const std::regex located(R"((.+?)[:(](\d+)[:)].*)");
  std::smatch parts;
  if (is_about_our_source(line) || !std::regex_match(line, parts, located)) return "";
  return parts.str(1) + ':' + parts.str(2);
}

}  // namespace

std::string first_lines(const std::string& log) {
  constexpr size_t most_lines = 20;
  Words lines = lines_of(log);
  std::erase_if(lines,
                [](const std::string& line) { return line.starts_with("ptxas info") || says(line, "\"probe.cu\""); });
  // Skip warnings that come before the first error, or they could use up all the lines.
  const auto error = std::ranges::find_if(lines, [](const std::string& line) { return says(line, ": error"); });
  if (error != lines.end() &&
      std::any_of(lines.begin(), error, [](const std::string& line) { return says(line, ": warning"); }))
    lines.erase(lines.begin(), error);
  if (lines.empty()) lines = lines_of(log);
  lines.resize(std::min(lines.size(), most_lines));
  return joined(lines, "\n");
}

Words warnings_in(const std::string& log) {
  Words warnings;
  for (const std::string& line : lines_of(log)) {
    const bool warns = !line.starts_with(' ') && (says(line, ": warning") || says(line, " warning : "));
    // A C file is compiled as C++, so ignore warnings about conversions that C allows.
    if (warns && !is_about_our_source(line) && !says(line, "[-fpermissive]") && !contains(warnings, line))
      warnings.push_back(line);
  }
  return warnings;
}

std::optional<Redefinition> redefinition_in(const std::string& log, const Words& macros) {
  static const std::regex redefined(R"(["'](\w+)["'] (?:macro )?redefined|redefinition of macro "(\w+))");
  const Words lines = lines_of(log);
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    std::smatch names;
    if (!says(*line, "redefin") || !std::regex_search(*line, names, redefined)) continue;
    Redefinition found{names.str(1) + names.str(2), place_in(*line)};
    if (!contains(macros, found.macro)) continue;
    const auto note =
        std::find_if(line, lines.end(), [](const std::string& next) { return says(next, "previous definition"); });
    if (found.place.empty() && note != lines.end()) found.place = place_in(*note);
    return found;
  }
  return std::nullopt;
}

std::string unfitness_in(const std::string& log) {
  static const std::regex too_much(
      R"((?:'(\S+)' )?uses too much (.+) \((0x[0-9a-f]{1,15}) bytes, (0x[0-9a-f]{1,15}) max\))");
  for (const std::string& line : split(log, "\n")) {
    if (!line.starts_with("ptxas") && !line.starts_with("nvlink")) continue;
    if (says(line, "specified by .target is higher") || (says(line, ".target") && says(line, "cannot be compiled")))
      return "its PTX is for another architecture than this GPU's";
    std::smatch parts;
    if (line.size() > 4000 || !says(line, "uses too much") || !std::regex_search(line, parts, too_much)) continue;
    const bool shared = parts.str(2) == "shared data";
    return fmt::format("{} needs {} bytes of {}, which is past the limit of {}{}",
                       parts[1].matched ? "'" + source_name(parts.str(1)) + "'" : "the file",
                       std::stoll(parts.str(3), nullptr, 16), shared ? "static shared memory" : parts.str(2),
                       std::stoll(parts.str(4), nullptr, 16),
                       shared ? "; for more, declare it 'extern __shared__' and set the launch's 'shared'" : "");
  }
  return "";
}

}  // namespace runner
