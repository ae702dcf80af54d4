// Prints hints about experiments that are valid, but probably not what their author meant.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/render/table.hpp"
#include "runner/schedule/footprint.hpp"

namespace runner {
namespace {

struct Unfilled {
  std::set<std::string> data, tables;
};

void add_unfilled_inputs(const Experiment& experiment, const Plan& plan, Unfilled& names) {
  if (!plan.failure.empty()) return;
  const Footprint footprint = footprint_of(plan);
  for_each_timed(plan, [&](const Operation& operation) {
    const RoutineCall* invoked = routine_call_of(operation.action);
    if (invoked == nullptr || !invoked->own) return;
    for (const Address& address : addresses_in(operation.action)) {
      const BufferUse& use = footprint.buffers[address.buffer];
      const Buffer& buffer = plan.buffers[address.buffer];
      if (!use.is_read || use.is_written || !buffer.starts_as_zeros()) continue;
      const auto declared = std::ranges::find(experiment.buffers, buffer.name, &BufferDeclaration::name);
      if (declared != experiment.buffers.end() && !declared->fill)
        (buffer.holds_addresses ? names.tables : names.data).insert(buffer.name);
    }
  });
}

// The buffers that the user's code reads, and that nothing fills. One point of each case, with each set of kernels and
// functions, stands for the others.
Unfilled unfilled_inputs(const Sweep& sweep) {
  const Experiment& experiment = *sweep.experiment;
  Unfilled names;
  std::set<std::vector<size_t>> kinds;
  for (size_t position = 0; position < sweep.variants.size(); ++position) {
    std::vector<size_t> kind{
        experiment.has_case_axis ? sweep.space.row(sweep.points[position].index, experiment.axes.size() - 1) : 0};
    for (const VariantUse& use : sweep.variants[position]) {
      if (use.variant->compiled.error.empty()) kind.push_back(use.declaration);
    }
    if (kinds.insert(kind).second) add_unfilled_inputs(experiment, sweep.plan(position), names);
  }
  return names;
}

}  // namespace

void print_hints(const Sweep& sweep) {
  const Experiment& experiment = *sweep.experiment;
  // A forgotten axis would otherwise look like one that makes no difference.
  for (const size_t number : sweep.space.replicate_axes()) {
    const Axis& axis = experiment.axes[number];
    if (axis.chosen_rows.size() < 2) continue;
    print_note(fmt::format("note: {} doesn't use '{}', so its values are replicates: the same steps, measured again",
                           experiment.name, experiment.parameters[axis.parameters[0]].name));
  }
  const auto [names, tables] = unfilled_inputs(sweep);
  for (const std::string& table : tables) {
    print_note(fmt::format(
        "note: in {}, nothing fills '{}', so its addresses are null; add a fill such as {{each: x + i * 256}}",
        experiment.name, table));
  }
  if (!names.empty()) {
    print_note(fmt::format(
        "note: in {}, nothing fills '{}', so the code reads zeros, which can run faster than real data; add a "
        "fill such as {{random: [0, 1]}}, or 'fill: 0' if zeros are meant",
        experiment.name, joined(Words(names.begin(), names.end()), "' or '")));
  }
  const bool clock_is_default = experiment.measure.clock_span.source == nullptr;
  if (sweep.points.empty() || !sweep.only_single_launches || !clock_is_default) return;
  print_note(fmt::format(
      "hint: {} times single launches on the wall clock, which includes microseconds of launching and waiting; "
      "for the kernel's own time, add 'measure: {{clock: gpu}}'",
      experiment.name));
}

}  // namespace runner
