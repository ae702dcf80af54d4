#include "runner/program/samples.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <sys/wait.h>

#include "runner/support/units.hpp"

namespace runner {
namespace {

[[noreturn]] void fail_point(Status status, const std::string& cause, const Ended& ended) {
  throw PointError(status,
                   ended.tail.empty() ? cause : fmt::format("{}. Its output ends with:\n{}", cause, ended.tail));
}

std::string quoted_match(const std::string& match) { return "'" + printable(valid_utf8(match.substr(0, 60))) + "'"; }

std::string only_match(const Reading& reading, const LastMatches& matches, const Ended& ended) {
  const auto& [on_output, on_error] = matches;
  if (on_output && on_error && trimmed(*on_output) != trimmed(*on_error)) {
    fail_point(Status::failed,
               fmt::format("the pattern of '{}' found {} on standard output and {} on standard error, and which came "
                           "last can't be told; make it match on one of them only",
                           reading.name, quoted_match(*on_output), quoted_match(*on_error)),
               ended);
  }
  const std::optional<std::string>& match = on_output ? on_output : on_error;
  if (!match) {
    fail_point(
        Status::failed,
        fmt::format("no line of the program's output matches '{}', the pattern of '{}'", reading.pattern, reading.name),
        ended);
  }
  return *match;
}

double number_for(const Reading& reading, const std::string& match, const Ended& ended) {
  std::string_view text = trimmed(match);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_fit = !reading.unit_us || (std::isfinite(number * *reading.unit_us) && number >= 0);
  if (error == std::errc() && end == text.end() && is_fit) return number;
  fail_point(Status::failed,
             fmt::format("the pattern of '{}' found {}, which isn't a {}", reading.name, quoted_match(match),
                         reading.unit_us ? "time" : "number"),
             ended);
}

}  // namespace

void check_ending(const std::string& what, const Launching& launching, const Ended& ended) {
  const std::string title = fmt::format("{} '{}'", what, printable(launching.command[0]));
  if (ended.is_timed_out) {
    fail_point(Status::timeout,
               fmt::format("{} didn't end within {}; 'timeout' under 'measure' sets that limit", title,
                           format_time(launching.timeout_s * 1e6)),
               ended);
  }
  if (!ended.problem.empty()) fail_point(Status::failed, fmt::format("{} {}", title, ended.problem), ended);
  if (ended.status == 0) return;
  fail_point(WIFSIGNALED(ended.status) ? Status::crashed : Status::failed,
             fmt::format("{} {}", title, describe_exit(ended.status)), ended);
}

ProgramSamples::ProgramSamples(const Plan& plan)
    : plan_(plan), readings_(plan.program.value_or(UserCommand()).readings), series_{{"wall", 0, {}}, {"cpu", 0, {}}} {
  for (const std::string& timer : plan.timers) series_.push_back({timer, 0, {}});
}

void ProgramSamples::add(const Launching& launching, const Ended& ended) {
  check_ending("the program", launching, ended);
  auto series = series_.begin();
  for (const double time_us : {ended.wall_us, ended.cpu_us}) (series++)->samples_us.push_back(time_us);
  for (size_t i = 0; i < readings_.size(); ++i) {
    const Reading& reading = readings_[i];
    const double number = number_for(reading, only_match(reading, ended.matches.at(i), ended), ended);
    (reading.unit_us ? (series++)->samples_us : metrics_[reading.name]).push_back(number * reading.unit_us.value_or(1));
  }
}

const std::vector<double>& ProgramSamples::on_clock_us() const {
  return std::ranges::find(series_, plan_.method.clock, &Series::name)->samples_us;
}

Measurement ProgramSamples::measurement(StopReason reason) const {
  Measurement measurement;
  measurement.series = series_;
  for (Series& series : measurement.series) series.median_us = median(series.samples_us);
  summarize_clock(on_clock_us(), {}, 1, measurement);
  measurement.stop_reason = reason;
  measurement.state = State::fresh;
  // A loss of NaN is a result of the program's, and no failure. But a median mustn't hide it from an expectation.
  for (const auto& [name, values] : metrics_) {
    const auto odd = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    measurement.figures.values[name] = odd != values.end() ? *odd : median(values);
  }
  return measurement;
}

}  // namespace runner
