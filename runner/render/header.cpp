#include "runner/render/header.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/support/failure.hpp"
#include "runner/support/json.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

// The keywords of C++, the macros that compilers predefine, and the names that the header uses itself.
constexpr std::string_view taken_names =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl "
    "concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default "
    "delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t "
    "while xor xor_eq linux unix errno stdin stdout stderr NULL EOF std entry entries Entry Choices choices";

struct HeaderField {
  std::string parameter, name, type;
};

struct HeaderEntry {
  std::string gpu;
  Json params;
};

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

std::string type_of(const std::vector<HeaderEntry>& entries, const std::string& parameter) {
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(entries, [&](const HeaderEntry& entry) { return test(entry.params.at(parameter)); });
  };
  const auto fits_signed = [](const Json& value) {
    return value.is_number_integer() && (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX);
  };
  if (all([](const Json& value) { return value.is_boolean(); })) return "bool";
  if (all(fits_signed)) return "long long";
  if (all([](const Json& value) { return value.is_number_unsigned(); })) return "unsigned long long";
  return all([](const Json& value) { return value.is_number(); }) ? "double" : "std::string_view";
}

std::string literal_of(const Json& value, const std::string& type) {
  if (type == "std::string_view") return string_literal(value.is_string() ? value.get<std::string>() : value.dump());
  if (type == "double") return Json(value.get<double>()).dump();
  if (type == "long long" && value.get<int64_t>() == INT64_MIN) return fmt::format("-{} - 1", INT64_MAX);
  return type == "unsigned long long" ? value.dump() + "ULL" : value.dump();
}

void check_winner(const StoredRun& run, const ProblemRecord& problem, const std::vector<size_t>& points) {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(
        fmt::format("no header is written, since {} {} in run {}", cause, problem.given, run.record.run_id));
  };
  if (problem.winner() == nullptr) refuse("no point can win for");
  for (const size_t point : points) {
    for (const FindingRecord& finding : run.points[point].findings) {
      if (finding.code == "race" || finding.casts_doubt())
        refuse(fmt::format("the finding '{}' was made for the winner of", finding.code));
    }
  }
}

void add_entries(const StoredRun& run, std::vector<HeaderEntry>& entries) {
  if (run.record.predicted) {
    throw UsageError(fmt::format("no header is written, since run {} was predicted, not measured; run it on a GPU",
                                 run.record.run_id));
  }
  auto points = points_by_candidate(run);
  for (const ProblemRecord& problem : run.problems) {
    const CandidateRecord* winner = problem.winner();
    check_winner(run, problem, points[{problem.number, winner != nullptr ? winner->number : 0}]);
    if (winner != nullptr) entries.push_back({run.record.gpu, Json::parse(winner->params)});
  }
}

std::vector<HeaderField> fields_with(const std::string& role, const StoredRun& run,
                                     const std::vector<HeaderEntry>& entries) {
  const Words taken = split(taken_names, " ");
  std::vector<HeaderField> fields;
  for (const Column& column : run.columns) {
    if (column.kind != Column::Kind::parameter || column.role != role) continue;
    // The one case that may win says nothing about the problem.
    const auto is_first_case = [&](const HeaderEntry& entry) {
      return entry.params["case"] == entries[0].params["case"];
    };
    if (role.empty() && column.name == "case" && std::ranges::all_of(entries, is_first_case)) continue;
    std::string name = column.name;
    while (contains(taken, name) || (name != column.name && std::ranges::count(run.columns, name, &Column::name) > 0))
      name += '_';
    fields.push_back({column.name, name, type_of(entries, column.name)});
  }
  return fields;
}

std::string each(const std::vector<HeaderField>& fields, std::string_view pattern) {
  std::string text;
  for (const HeaderField& field : fields)
    text += fmt::format(fmt::runtime(pattern), fmt::arg("type", field.type), fmt::arg("name", field.name));
  return text;
}

Words literals(const std::vector<HeaderField>& fields, const Json& params) {
  Words values;
  for (const HeaderField& field : fields) values.push_back(literal_of(params.at(field.parameter), field.type));
  return values;
}

}  // namespace

std::string header_text(const std::vector<StoredRun>& runs) {
  std::vector<HeaderEntry> entries;
  for (const StoredRun& run : runs) add_entries(run, entries);
  const std::vector<HeaderField> given = fields_with("", runs[0], entries);
  const std::vector<HeaderField> choices = fields_with("over", runs[0], entries);
  std::string rows;
  for (const HeaderEntry& entry : entries) {
    Words values = literals(given, entry.params);
    values.insert(values.begin(), string_literal(entry.gpu));
    rows += fmt::format("    {{{}, {{{}}}}},\n", joined(values), joined(literals(choices, entry.params)));
  }
  return fmt::format(R"(// The winners of the experiment {0}, written by `runner best --format header`.
#pragma once

#include <optional>
#include <string_view>

namespace best_{0} {{

struct Choices {{
{1}}};

struct Entry {{
  std::string_view gpu;
{2}  Choices choices;
}};

inline constexpr Entry entries[] = {{
{3}}};

// The choices for a problem on a GPU, whose name is that of cudaDeviceProp::name. Empty if they weren't measured.
constexpr std::optional<Choices> find(std::string_view gpu{4}) {{
  for (const Entry& entry : entries) {{
    if (entry.gpu == gpu{5}) return entry.choices;
  }}
  return std::nullopt;
}}

}}  // namespace best_{0}
)",
                     runs[0].record.experiment, each(choices, "  {type} {name};\n"), each(given, "  {type} {name};\n"),
                     rows, each(given, ", {type} {name}"), each(given, " && entry.{name} == {name}"));
}

}  // namespace runner
