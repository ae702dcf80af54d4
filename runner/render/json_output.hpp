#pragma once

#include <functional>

#include "runner/render/table.hpp"
#include "runner/support/json.hpp"

namespace runner {

// Prints `header` on one line, with a last field "points". Points are made one at a time, as there may be a million.
void print_json_with_points(const Json& header, size_t count, const std::function<Json(size_t)>& point);

// Appends a flat object as a row. The first one's keys become the headings.
void add_row(Table& table, const Json& object);

// An object for each line of JSON, or the same as a table.
void print_objects(const std::vector<Json>& objects, Format format);

template <class Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace runner
