#include "runner/render/expectations.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace runner {
namespace {

using Outcomes = std::span<const ExpectationRecord>;

// The lines of a text without their indentation. Index 0 is empty, so that an index is a line's number.
std::vector<std::string_view> numbered_lines(std::string_view text) {
  std::vector<std::string_view> lines(1);
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    lines.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return lines;
}

// The words of a comment line. Empty for any other line, and for YAML that has been commented out.
std::optional<std::string_view> comment_words(std::string_view line) {
  if (!line.starts_with('#')) return std::nullopt;
  line = trimmed(line.substr(std::min(line.find_first_not_of('#'), line.size())));
  for (const std::string_view code : {"- ", "if:", "that:", "yaml-language-server:"}) {
    if (line.starts_with(code)) return std::nullopt;
  }
  return line;
}

// The first line of the list item that has its condition on `line`. It is after line `previous`.
size_t item_start(const std::vector<std::string_view>& lines, size_t line, size_t previous) {
  for (size_t start = line; start > previous; --start) {
    const std::string_view text = lines[start];
    if (text == "-" || text.starts_with("- ")) return start;
    if (text.starts_with("expect:")) break;
  }
  return line;
}

std::string comment_above(const std::vector<std::string_view>& lines, size_t line) {
  Words parts;
  while (const auto words = comment_words(lines[--line])) {
    if (!words->empty()) parts.emplace(parts.begin(), *words);
  }
  return joined(parts, " ");
}

std::vector<Outcomes> by_expectation(const std::vector<ExpectationRecord>& all) {
  std::vector<Outcomes> each;
  for (auto first = all.begin(); first != all.end();) {
    const auto last = std::ranges::upper_bound(first, all.end(), first->number, {}, &ExpectationRecord::number);
    each.emplace_back(first, last);
    first = last;
  }
  return each;
}

int64_t count_of(Outcomes outcomes, std::string_view outcome) {
  return std::ranges::count(outcomes, outcome, &ExpectationRecord::outcome);
}

// "FAILED at 1 point, held at 3 points".
std::string tally_of(Outcomes outcomes) {
  Words counts;
  for (const auto& [outcome, words] :
       {std::pair{"failed", "FAILED"}, {"held", "held"}, {"not_evaluated", "not evaluated"}}) {
    if (const int64_t count = count_of(outcomes, outcome); count > 0)
      counts.push_back(outcomes[0].point_id ? fmt::format("{} at {}", words, counted(count, "point")) : words);
  }
  return joined(counts);
}

std::string expression_of(const ExpectationRecord& expectation) {
  return fmt::format("{}{}{}", expectation.that, expectation.condition.empty() ? "" : ", if ", expectation.condition);
}

// The first few points at which an expectation failed, with the values that it compared there.
Words failures_of(Outcomes outcomes, const ShownParameters& parameters, const std::map<int64_t, size_t>& places) {
  constexpr size_t most_listed = 5;
  Words lines;
  for (const ExpectationRecord& outcome : outcomes) {
    if (outcome.outcome != "failed" || !outcome.point_id || lines.size() == most_listed) continue;
    const std::string where = parameters.varying(places.at(*outcome.point_id));
    lines.push_back(fmt::format("{}{}{}", where, where.empty() || outcome.detail.empty() ? "" : ": ", outcome.detail));
  }
  return lines;
}

}  // namespace

std::map<int64_t, ExpectationComment> expectation_comments(const StoredRun& run) {
  const std::vector<std::string_view> lines = numbered_lines(run.record.source);
  std::map<int64_t, ExpectationComment> comments;
  size_t previous = 0;
  bool is_under_comment = false;
  for (const Outcomes outcomes : by_expectation(run.expectations)) {
    ExpectationComment& comment = comments[outcomes[0].number];
    const auto line = static_cast<size_t>(outcomes[0].line);
    if (line == 0 || line >= lines.size() || line < previous) continue;
    if (line > previous) comment.sentence = comment_above(lines, item_start(lines, line, previous));
    const auto between = std::span(lines).subspan(previous, line - previous);
    comment.continues =
        comment.sentence.empty() && is_under_comment && std::ranges::none_of(between, &std::string_view::empty);
    is_under_comment = comment.continues || !comment.sentence.empty();
    previous = line;
  }
  return comments;
}

Words expectation_lines(const StoredRun& run, const ShownParameters& parameters) {
  if (run.expectations.empty()) return {};
  const std::map<int64_t, ExpectationComment> comments = expectation_comments(run);
  const std::map<int64_t, size_t> places = places_by_id(run);
  const std::vector<Outcomes> each = by_expectation(run.expectations);
  const auto comment_of = [&](size_t i) -> const ExpectationComment& { return comments.at(each[i][0].number); };
  Words lines{run.record.predicted ? "Expectations aren't evaluated in a predicted run." : "Expectations:"};
  for (size_t i = 0; i < each.size(); ++i) {
    const auto& [sentence, continues] = comment_of(i);
    const std::string indent = continues ? "  " : "";
    std::string tally = tally_of(each[i]);
    // The sentence may be about the expectations after it too, so it doesn't count as held if one of them failed.
    for (size_t next = i + 1; !sentence.empty() && next < each.size() && comment_of(next).continues; ++next) {
      if (tally.starts_with("held") && count_of(each[next], "failed") > 0) tally = "held only in part";
    }
    lines.push_back(fmt::format("{}{}: {}", indent, tally, sentence.empty() ? expression_of(each[i][0]) : sentence));
    const Words failures = failures_of(each[i], parameters, places);
    if (!failures.empty() && !sentence.empty()) lines.push_back("  expected " + expression_of(each[i][0]));
    for (const std::string& failure : failures) {
      if (!failure.empty()) lines.push_back(fmt::format("{}  {}", indent, failure));
    }
  }
  return lines;
}

}  // namespace runner
