#include "runner/render/json_output.hpp"

namespace runner {

void print_json_with_points(const Json& header, size_t count, const std::function<Json(size_t)>& point) {
  std::string opening = json_text(header);
  opening.pop_back();
  print(opening + ",\"points\":[");
  for (size_t i = 0; i < count; ++i) print((i > 0 ? "," : "") + json_text(point(i)));
  print("]}\n");
}

void add_row(Table& table, const Json& object) {
  Words& cells = table.rows.emplace_back();
  for (const auto& field : object.items()) {
    const Json& value = field.value();
    if (table.rows.size() == 1) table.headings.push_back({field.key(), value.is_number()});
    if (value.is_string()) {
      cells.push_back(value.get<std::string>());
    } else {
      cells.push_back(value.is_null() ? "" : json_text(value));
    }
  }
}

void print_objects(const std::vector<Json>& objects, Format format) {
  Table table;
  for (const Json& object : objects) {
    if (format == Format::json) print(json_text(object) + '\n');
    add_row(table, object);
  }
  if (format == Format::json || objects.empty()) return;
  if (format != Format::csv) table.drop_empty_columns();
  print(render(table, format));
}

}  // namespace runner
