// Renders tables and lines of text in the output formats, and prints them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/support/text.hpp"

namespace runner {

// The values of --format.
enum class Format : uint8_t { table, markdown, csv, json };

struct Table {
  struct Heading {
    std::string title;
    bool numeric = false;  // aligned to the right
  };
  std::vector<Heading> headings;
  std::vector<Words> rows;

  [[nodiscard]] bool is_empty(size_t column) const;
  void drop_empty_columns();

  // The width of a column as aligned text.
  [[nodiscard]] size_t width(size_t column) const;
};

// Renders a table as aligned text, Markdown or CSV. Cells are escaped, so that they can't act as markup or formulas.
std::string render(const Table& table, Format format);

// Renders a line of prose as plain text or as Markdown, with its line break.
std::string render_line(std::string_view text, Format format);

// The columns that output may fill: $COLUMNS, or else the terminal's width. SIZE_MAX for a file or a pipe.
size_t output_width();

// Breaks text at spaces into lines of at most `width` characters. Later lines are indented by four more than the first.
Words wrapped(std::string_view text, size_t width);

// Prints a paragraph. As plain text it is wrapped to the output's width.
void print_prose(std::string_view text, Format format);

// Prints to standard output.
void print(std::string_view text);

// Prints a line to standard error.
void print_note(std::string_view line);

}  // namespace runner
