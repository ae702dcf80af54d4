#include "runner/render/table.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "runner/support/files.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  const auto is_in_word = [&](size_t i) { return i < plain.size() && (is_letter(plain[i]) || is_digit(plain[i])); };
  std::string escaped;
  for (size_t i = 0; i < plain.size(); ++i) {
    // An underscore between two letters isn't markup, and names are full of them, so it isn't escaped.
    const bool inside_word = i > 0 && is_in_word(i - 1) && is_in_word(i + 1);
    const bool could_emphasise = plain[i] == '_' && !inside_word;
    if (could_emphasise || std::string_view("\\`*[]<>|&~#$@").find(plain[i]) != std::string_view::npos) escaped += '\\';
    escaped += plain[i];
  }
  return escaped;
}

// At the start of a line, "- ", "+ " and "1. " would begin a list, and "---" or "===" would make a heading.
std::string markdown_line(std::string_view text) {
  std::string line = markdown_text(text);
  const size_t first = std::min(line.find_first_not_of(' '), line.size());
  const size_t mark = std::min(line.find_first_not_of("0123456789", first), line.size());
  const std::string rest = line.substr(mark) + ' ';
  const bool opens_block =
      mark > first ? rest.starts_with(". ") || rest.starts_with(") ") : rest.find_first_of("-+=") == 0;
  return opens_block ? line.insert(mark, "\\") : line;
}

// A spreadsheet would run a cell such as =1+1. The apostrophe makes it text.
std::string csv_cell(std::string cell) {
  double number = 0;
  const bool numeric = std::from_chars(cell.data(), cell.data() + cell.size(), number).ptr == cell.data() + cell.size();
  if (!numeric && std::string_view("=+-@\t\r").find(cell[0]) != std::string_view::npos) cell.insert(0, "'");
  if (cell.find_first_of(",\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::vector<Words> with_heading_row(const Table& table, std::string (*escape)(std::string_view)) {
  std::vector<Words> rows(1);
  for (const Table::Heading& heading : table.headings) rows[0].push_back(heading.title);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  for (Words& row : rows) {
    for (std::string& cell : row) cell = escape(cell);
  }
  return rows;
}

void pad(const Table& table, std::vector<Words>& rows, size_t least_width) {
  for (size_t column = 0; column < table.headings.size(); ++column) {
    size_t width = least_width;
    for (const Words& row : rows) width = std::max(width, character_count(row[column]));
    for (Words& row : rows) {
      std::string& cell = row[column];
      cell.insert(table.headings[column].numeric ? 0 : cell.size(), width - character_count(cell), ' ');
    }
  }
}

std::string as_text(const Table& table) {
  std::vector<Words> rows = with_heading_row(table, printable);
  pad(table, rows, 0);
  std::string text;
  for (const Words& row : rows) {
    const std::string line = joined(row, "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string as_markdown(const Table& table) {
  std::vector<Words> rows = with_heading_row(table, markdown_text);
  pad(table, rows, 3);
  Words rule;
  for (size_t column = 0; column < table.headings.size(); ++column) {
    rule.push_back(std::string(character_count(rows[0][column]) - 1, '-') +
                   (table.headings[column].numeric ? ':' : '-'));
  }
  rows.insert(rows.begin() + 1, rule);
  std::string text;
  for (const Words& row : rows) text += fmt::format("| {} |\n", joined(row, " | "));
  return text;
}

std::string as_csv(const Table& table) {
  std::string text;
  for (const Words& row : with_heading_row(table, [](std::string_view cell) { return csv_cell(std::string(cell)); })) {
    text += joined(row, ",") + '\n';
  }
  return text;
}

}  // namespace

bool Table::is_empty(size_t column) const {
  return std::ranges::all_of(rows, [&](const Words& row) { return row[column].empty(); });
}

void Table::drop_empty_columns() {
  for (size_t column = headings.size(); column-- > 0;) {
    if (!is_empty(column)) continue;
    const auto offset = static_cast<ptrdiff_t>(column);
    headings.erase(headings.begin() + offset);
    for (Words& row : rows) row.erase(row.begin() + offset);
  }
}

size_t Table::width(size_t column) const {
  size_t widest = character_count(headings[column].title);
  for (const Words& row : rows) widest = std::max(widest, character_count(row[column]));
  return widest;
}

std::string render(const Table& table, Format format) {
  if (format == Format::csv) return as_csv(table);
  return format == Format::markdown ? as_markdown(table) : as_text(table);
}

// In Markdown, two spaces at the end keep the line break.
std::string render_line(std::string_view text, Format format) {
  return format == Format::markdown ? markdown_line(text) + "  \n" : printable(text) + '\n';
}

size_t output_width() {
  const std::string given = environment_variable("COLUMNS");
  size_t columns = 0;
  if (std::from_chars(given.data(), given.data() + given.size(), columns).ptr == given.data() + given.size() &&
      columns > 0)
    return columns;
  winsize terminal{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 0 ? terminal.ws_col : SIZE_MAX;
}

Words wrapped(std::string_view text, size_t width) {
  if (character_count(text) <= width) return {std::string(text)};
  const std::string indent(std::min(text.find_first_not_of(' '), text.size()), ' ');
  Words lines;
  for (const std::string& word : split(text, " ")) {
    if (lines.empty()) {
      lines.push_back(indent + word);
    } else if (character_count(lines.back()) + 1 + character_count(word) <= width) {
      lines.back() += ' ' + word;
    } else {
      lines.push_back(fmt::format("{}    {}", indent, word));
    }
  }
  return lines;
}

void print_prose(std::string_view text, Format format) {
  for (const std::string& line : wrapped(printable(text), format == Format::table ? output_width() : SIZE_MAX))
    print(render_line(line, format));
}

void print(std::string_view text) { fmt::print("{}", text); }

void print_note(std::string_view line) { print_to_stderr(printable(line) + '\n'); }

}  // namespace runner
