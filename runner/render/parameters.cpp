#include "runner/render/parameters.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "runner/support/json.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

// A parameter isn't rounded as a result is, since two different values must not look alike.
std::string exact_time(double seconds) {
  for (const char* unit : {"s", "ms", "µs"}) {
    if (std::abs(seconds) >= 1 - 1e-12 || seconds == 0) return fmt::format("{:.12g} {}", seconds, unit);
    seconds *= 1000;
  }
  return fmt::format("{:.12g} ns", seconds);
}

std::string shown(const Json& value, const std::string& unit) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer() && value.get<double>() < 0x1p63 && unit == "bytes")
    return format_exact_bytes(value.get<int64_t>());
  if (value.is_number() && unit == "seconds") return exact_time(value.get<double>());
  return json_text(value);
}

}  // namespace

ShownParameters::ShownParameters(const StoredRun& run) {
  for (const Column& column : run.columns) {
    if (column.kind == Column::Kind::parameter) entries_.push_back({column.name, true, {}, 0});
  }
  for (const StoredPoint& point : run.points) {
    const Json params = Json::parse(point.record.params);
    for (size_t i = 0; i < entries_.size(); ++i) {
      const Json& value = params.at(entries_[i].name);
      entries_[i].texts.push_back(shown(value, run.columns[i].unit));
      if (!value.is_number()) entries_[i].numeric = false;
    }
  }
  for (Entry& entry : entries_)
    entry.distinct = std::set<std::string_view>(entry.texts.begin(), entry.texts.end()).size();
}

std::string ShownParameters::listed(size_t point, bool varying) const {
  Words parts;
  for (const Entry& entry : entries_) {
    if (varying ? entry.distinct > 1 : entry.distinct == 1)
      parts.push_back(fmt::format("{}={}", entry.name, entry.texts[point]));
  }
  return joined(parts);
}

}  // namespace runner
