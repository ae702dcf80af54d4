// Prints results as JSON, or the same objects as a table.
#pragma once

#include <functional>

#include "runner/render/table.hpp"
#include "runner/support/json.hpp"

namespace runner {

// Prints `header` as one line of JSON, with "points" added as its last field. The points are generated one at a time,
// since there may be a million.
void print_json_with_points(const Json& header, size_t count, const std::function<Json(size_t)>& point);

// Appends a flat object to a table as a row. The first object's keys become the headings.
void add_row(Table& table, const Json& object);

// Prints flat objects: one line each in JSON, and one row each in the other formats.
void print_objects(const std::vector<Json>& objects, Format format);

template <class Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace runner
