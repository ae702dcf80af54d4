// Loads the sections that say how to measure and judge: `measure`, `baseline`, `verify`, `metrics` and `expect`.
#include <fmt/format.h>

#include "runner/experiment/sections.hpp"
#include "runner/plan/vocabulary.hpp"

namespace runner {
namespace {

void load_clock(Experiment& experiment, const Node& node) {
  const std::string& word = text_of(node, "'clock'");
  Words clocks = experiment.timers;
  clocks.insert(clocks.begin(), {"wall", "gpu"});
  const std::string clock = contains(experiment.timers, word) ? word : lowercase(word);
  if (experiment.program && clock == "gpu") {
    throw InputError(node.span,
                     "a program can't be timed with 'clock: gpu'; let it print a time, and take that with 'read'");
  }
  if (!contains(clocks, clock)) {
    if (experiment.find(word, Symbol::Kind::timer) != nullptr)
      throw InputError(node.span, fmt::format("'{}' is a time only if its entry of 'read' has a 'unit'", word));
    if (clock == "cpu" || clock == "issue") {
      throw InputError(
          node.span,
          fmt::format("'{0}' is recorded beside the clock, and can't be it; use '{0}' in 'metrics', 'expect' or 'best'",
                      clock));
    }
    if (experiment.find(word, Symbol::Kind::parameter) != nullptr) {
      throw InputError(node.span, "an experiment has one clock, so 'clock' can't depend on an axis");
    }
    throw InputError(node.span, fmt::format("no clock named '{}'{}", word, suggestion_or_choices(word, clocks)));
  }
  experiment.measure.clock = clock;
  experiment.measure.clock_span = node.span;
}

// It is a condition, or a list of metrics. All of CUPTI's names have two underscores, so one needs no brackets.
void load_counters(Binder& binder, const Node& node) {
  MeasureDeclaration& measure = binder.experiment().measure;
  if (node.kind == Node::Kind::scalar && node.text.find("__") == std::string::npos) {
    measure.counts = binder.read(&node);
    return;
  }
  measure.counts = literal(true, node.span);
  for (const Node* item : items_of(&node)) measure.counters.try_emplace(text_of(*item, "a metric's name"), item->span);
}

void load_measure(Binder& binder, const Node* node) {
  const Fields fields(node, "'measure'", keys_of("measure"), binder.diagnostics());
  MeasureDeclaration& measure = binder.experiment().measure;
  measure.cache = binder.read(fields.find("cache"), {"state of the cache", {}, cache_words()});
  measure.state = binder.read(fields.find("state"), {"state", {}, state_words()});
  measure.precision = binder.read(fields.find("precision"));
  measure.min_samples = binder.read(fields.find("min_samples"));
  measure.max_time = binder.read(fields.find("max_time"));
  measure.samples = binder.read(fields.find("samples"));
  measure.warmup = binder.read(fields.find("warmup"));
  measure.timeout = binder.read(fields.find("timeout"));
  measure.trace = binder.read(fields.find("trace"));
  if (const Node* counters = fields.find("counters")) load_counters(binder, *counters);
  if (const Node* clock = fields.find("clock")) load_clock(binder.experiment(), *clock);
}

void load_baseline(Binder& binder, const Node* node) {
  for (const Entry& entry : entries_of(node, "'baseline'")) {
    binder.experiment().baseline.push_back(binder.read_replacement(entry));
  }
}

void load_against(Binder& binder, const Node& node, const Expected& buffers, Verification& verification) {
  if (node.kind == Node::Kind::scalar) {
    throw InputError(
        node.span,
        fmt::format("'against' must say what to compare with: {{buffer: {0}}}, {{file: {0}}} or {{case: {0}}}",
                    node.text));
  }
  for (const Entry& entry : entries_of(&node, "'against'")) {
    const bool is_parameter = binder.experiment().find(entry.key->text, Symbol::Kind::parameter) != nullptr;
    if (!is_parameter && entry.key->text == "buffer") {
      verification.other_buffer = binder.read(entry.value.get(), buffers);
    } else if (!is_parameter && entry.key->text == "file") {
      if (node.entries.size() > 1)
        throw InputError(entry.key->span, "'file' can't be combined with a buffer or a parameter in 'against'");
      verification.file = literal(load_path(binder, *entry.value), entry.value->span);
    } else {
      verification.against.push_back(binder.read_replacement(entry));
    }
  }
}

// Loads one entry of `verify`. A bare name is short for {buffer: NAME}.
Verification load_verification(Binder& binder, const Node& node) {
  const Expected buffers{"buffer", binder.experiment().names_of(Symbol::Kind::buffer), {}};
  const bool is_bare = node.kind == Node::Kind::scalar;
  const Fields fields(is_bare ? nullptr : &node, "'verify'", keys_of("verification"), binder.diagnostics());
  Verification verification;
  verification.buffer = binder.read(is_bare ? &node : &fields.require("buffer"), buffers);
  verification.rtol = binder.read(fields.find("rtol"));
  verification.atol = binder.read(fields.find("atol"));
  verification.any_order = binder.read(fields.find("any_order"));
  verification.equal_nan = binder.read(fields.find("equal_nan"));
  verification.condition = binder.read(fields.find("if"));
  if (const Node* against = fields.find("against")) load_against(binder, *against, buffers, verification);
  if (!verification.against.empty() || verification.other_buffer || verification.file) return verification;
  verification.against = binder.experiment().baseline;
  if (!verification.against.empty()) return verification;
  throw InputError(verification.buffer.span, "there is nothing to compare this with: give 'against', or a 'baseline'");
}

// Loads one entry of `expect`. A bare condition is short for {that: condition}.
Expectation load_expectation(Binder& binder, const Node& node) {
  const Node* that = &node;
  const Node* condition = nullptr;
  if (node.kind == Node::Kind::mapping) {
    const Fields fields(&node, "an expectation", keys_of("expectation"), binder.diagnostics());
    that = &fields.require("that");
    condition = fields.find("if");
  }
  return {binder.read(that, {}, Reach::results), binder.read(condition, {}, Reach::results),
          std::string(trimmed(that->text)), condition != nullptr ? std::string(trimmed(condition->text)) : ""};
}

}  // namespace

void load_analysis(Binder& binder, const Fields& file) {
  Experiment& experiment = binder.experiment();
  Diagnostics& diagnostics = binder.diagnostics();
  diagnostics.attempt([&] { load_measure(binder, file.find("measure")); });
  diagnostics.attempt([&] { load_baseline(binder, file.find("baseline")); });
  for (const Node* item : items_of(file.find("verify"))) {
    diagnostics.attempt([&] { experiment.verifications.push_back(load_verification(binder, *item)); });
  }
  load_metrics(binder, file.find("metrics"));
  for (const Node* item : items_of(file.find("expect"))) {
    diagnostics.attempt([&] { experiment.expectations.push_back(load_expectation(binder, *item)); });
  }
}

}  // namespace runner
