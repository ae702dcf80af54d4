#include <fmt/format.h>

#include "runner/experiment/sections.hpp"
#include "runner/experiment/vocabulary.hpp"

namespace runner {
namespace {

void load_clock(Experiment& experiment, const Node& node) {
  const std::string& word = text_of(node, "'clock'");
  Words clocks = experiment.timers;
  clocks.insert(clocks.begin(), {"wall", "gpu"});
  const std::string clock = contains(experiment.timers, word) ? word : lowercase(word);
  if (!contains(clocks, clock)) {
    if (experiment.find(word, Symbol::Kind::parameter) != nullptr) {
      throw InputError(node.span, "an experiment has one clock, so 'clock' can't follow an axis");
    }
    throw InputError(node.span, fmt::format("no clock named '{}'{}", word, suggestion_or_choices(word, clocks)));
  }
  experiment.measure.clock = clock;
  experiment.measure.clock_span = node.span;
}

void load_measure(Binder& binder, const Node* node) {
  const Fields fields(
      node, "'measure'",
      {"clock", "cache", "precision", "min_samples", "max_time", "samples", "warmup", "timeout", "trace"},
      binder.diagnostics());
  MeasureDeclaration& measure = binder.experiment().measure;
  measure.cache = binder.read(fields.find("cache"), {"state of the cache", {}, cache_words()});
  measure.precision = binder.read(fields.find("precision"));
  measure.min_samples = binder.read(fields.find("min_samples"));
  measure.max_time = binder.read(fields.find("max_time"));
  measure.samples = binder.read(fields.find("samples"));
  measure.warmup = binder.read(fields.find("warmup"));
  measure.timeout = binder.read(fields.find("timeout"));
  measure.trace = binder.read(fields.find("trace"));
  if (const Node* clock = fields.find("clock")) load_clock(binder.experiment(), *clock);
}

void load_baseline(Binder& binder, const Node* node) {
  for (const Entry& entry : entries_of(node, "'baseline'")) {
    binder.experiment().baseline.push_back(binder.read_replacement(entry));
  }
}

// A condition alone stands for {that: condition}.
Expectation load_expectation(Binder& binder, const Node& node) {
  const Node* that = &node;
  const Node* condition = nullptr;
  if (node.kind == Node::Kind::mapping) {
    const Fields fields(&node, "an expectation", {"that", "if"}, binder.diagnostics());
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
  load_definitions(binder, file.find("metrics"), {}, Reach::results, experiment.metrics);
  for (const Node* item : items_of(file.find("expect"))) {
    diagnostics.attempt([&] { experiment.expectations.push_back(load_expectation(binder, *item)); });
  }
}

}  // namespace runner
