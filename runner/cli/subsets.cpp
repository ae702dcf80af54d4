#include "runner/cli/subsets.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/support/failure.hpp"

namespace runner {
namespace {

// Parses a number at the start of the text, and returns the rest. Empty if the text doesn't start with a number.
template <class Number>
std::optional<std::string_view> read_leading(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  return std::string_view(end, text.end());
}

// Formats parameters as the store does, with whole numbers as integers, so that the texts can be compared.
std::string canonical_text(nlohmann::json params) {
  for (nlohmann::json& value : params) {
    if (!value.is_number_float()) continue;
    const auto real = value.get<double>();
    if (real == std::floor(real) && std::abs(real) < 0x1p53) value = static_cast<int64_t>(real);
  }
  return params.dump();
}

}  // namespace

Shard parse_shard(const std::string& text) {
  Shard shard;
  const std::string_view rest = read_leading(text, shard.number).value_or("");
  if (!rest.starts_with('/') || read_leading(rest.substr(1), shard.count) != "")
    throw UsageError(fmt::format("write --shard I/N, such as 1/4, not '{}'", text));
  if (shard.number < 1 || shard.number > shard.count)
    throw UsageError(fmt::format("there is no shard {}: in I/N, I goes from 1 to N", text));
  return shard;
}

double parse_days(const std::string& text) {
  double days = 0;
  const auto unit = read_leading(text, days);
  if (unit && is_digit(text[0]) && contains({"", "d", "day", "days"}, lowercase(trimmed(*unit)))) return days;
  throw UsageError(fmt::format("--older-than takes a number of days, such as 30, not '{}'", text));
}

std::map<std::string, std::set<std::string>> read_point_list(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw UsageError(fmt::format("the list of points {} can't be read", path));
  std::map<std::string, std::set<std::string>> points;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (trimmed(line).empty()) continue;
    const auto point = nlohmann::json::parse(line, nullptr, false);
    const auto is_flat = [](const nlohmann::json& params) {
      return params.is_object() && std::ranges::all_of(params, &nlohmann::json::is_primitive);
    };
    if (!point.contains("experiment") || !point["experiment"].is_string() || !point.contains("params") ||
        !is_flat(point["params"]))
      throw UsageError(fmt::format(
          R"({}:{}: expected a line such as {{"experiment": "scale", "params": {{"n": 1024}}}})", path, number));
    points[lowercase(point["experiment"].get<std::string>())].insert(canonical_text(point["params"]));
  }
  if (file.bad()) throw UsageError(fmt::format("the list of points {} can't be read: {}", path, std::strerror(errno)));
  return points;
}

}  // namespace runner
