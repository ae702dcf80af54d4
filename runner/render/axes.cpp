#include "runner/render/axes.hpp"

#include <algorithm>
#include <unordered_map>

#include "runner/experiment/yaml.hpp"

namespace runner {
namespace {

// Adds a parameter to an axis, whose values then tell apart all combinations of its parameters' values.
void add_to_axis(StoredAxis& axis, size_t parameter, const std::vector<uint32_t>& rows) {
  axis.parameters.push_back(parameter);
  axis.rows.resize(rows.size());
  axis.examples.clear();
  std::unordered_map<uint64_t, uint32_t> numbers;
  for (size_t point = 0; point < rows.size(); ++point) {
    const auto [known, added] = numbers.try_emplace(uint64_t{axis.rows[point]} << 32U | rows[point],
                                                    static_cast<uint32_t>(axis.examples.size()));
    if (added) axis.examples.push_back(point);
    axis.rows[point] = known->second;
  }
}

}  // namespace

std::optional<std::string> lockstep_key(const std::string& text, const std::string& parameter) {
  const Source source("", text);
  Diagnostics ignored;
  NodePointer root;
  if (!ignored.attempt([&] { root = parse_yaml(source, ignored); })) return std::nullopt;
  const auto field = [](const Node& mapping, const std::string& key) -> const Node* {
    const auto found = std::ranges::find(mapping.entries, key, [](const Entry& entry) { return entry.key->text; });
    return found != mapping.entries.end() ? found->value.get() : nullptr;
  };
  const Node* sweep = field(*root, "sweep");
  if (sweep == nullptr) return std::nullopt;
  for (const Entry& axis : sweep->entries) {
    const Node& row = axis.value->items.empty() ? *axis.value : *axis.value->items[0];
    if (field(row, parameter) != nullptr) return axis.key->text;
  }
  return std::nullopt;
}

std::vector<StoredAxis> varying_axes(const StoredRun& run, const ShownParameters& parameters) {
  std::vector<StoredAxis> axes;
  for (size_t i = 0; i < parameters.entries().size(); ++i) {
    const Column& column = run.columns[i];
    if (column.role == "replicate") continue;
    if (axes.empty() || !column.axis || column.axis != run.columns[i - 1].axis) {
      axes.push_back({column.name, {}, {}, {}});
    } else if (axes.back().parameters.size() == 1) {
      axes.back().name = lockstep_key(run.record.source, column.name).value_or(axes.back().name);
    }
    add_to_axis(axes.back(), i, parameters.entries()[i].rows);
  }
  std::erase_if(axes, [](const StoredAxis& axis) { return axis.examples.size() < 2; });
  return axes;
}

}  // namespace runner
