#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/support/text.hpp"

namespace runner {

enum class Format : uint8_t { table, markdown, csv, json };

struct Table {
  struct Heading {
    std::string title;
    bool numeric = false;  // aligned to the right
  };
  std::vector<Heading> headings;
  std::vector<Words> rows;

  void drop_empty_columns();
};

// As aligned text, Markdown or CSV. In each, a cell's text stays text.
std::string render(const Table& table, Format format);

// A line of prose, as plain text or as Markdown.
std::string render_line(std::string_view text, Format format);

void print(std::string_view text);

// A line on standard error.
void print_note(std::string_view line);

}  // namespace runner
