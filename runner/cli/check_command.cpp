// `runner check`: plans and compiles every point, and reports what it can tell without a GPU.
#include <map>

#include <fmt/format.h>

#include "runner/cli/code_table.hpp"
#include "runner/cli/commands.hpp"
#include "runner/cli/fail_on.hpp"
#include "runner/device/architectures.hpp"
#include "runner/device/model/model.hpp"
#include "runner/diagnose/diagnose.hpp"
#include "runner/plan/describe.hpp"
#include "runner/render/findings.hpp"
#include "runner/render/json_output.hpp"
#include "runner/render/report.hpp"
#include "runner/run/references.hpp"
#include "runner/run/rows.hpp"
#include "runner/space/problems.hpp"
#include "runner/store/names.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

DeviceInfo device_to_check_against(const std::string& selector, const Gpus& gpus) {
  if (selector.empty()) {
    print_note("assuming --device model:h100; to check against a GPU here, give its index: --device 0");
    return load_model("h100").device;
  }
  if (const auto model = model_named_by(selector)) return load_model(*model).device;
  if (names_architecture(selector)) {
    DeviceInfo device = device_of_architecture(selector);
    print_note(fmt::format("assuming {}, with {} SMs and {}", device.name, device.sms,
                           format_bytes(static_cast<double>(device.memory_bytes))));
    return device;
  }
  reveal_mig_instance(selector);
  const std::vector<DeviceInfo> all = gpus.list();
  return all[find_gpu(all, selector)];
}

Words step_lines(const Plan& plan) {
  Words lines;
  const auto list = [&](const Operations& operations, std::string_view when) {
    for (const Operation& operation : operations) {
      lines.push_back(fmt::format("line {}{}: {}", operation.line, when, describe(plan, operation.action)));
    }
  };
  if (plan.program && !plan.process.build.empty()) lines.push_back("build: " + shell_line(plan.process.build));
  if (plan.program) lines.push_back("run: " + shell_line(plan.program->run));
  list(plan.setup, " (setup)");
  list(plan.before_each, " (before_each)");
  list(plan.steps, "");
  list(plan.before_verify, " (before_verify)");
  for (size_t i = 0; i < plan.graphs.size(); ++i) list(plan.graphs[i].operations, fmt::format(" (graph {})", i + 1));
  return lines;
}

// Diagnoses a sweep's plans as they are printed, and counts the findings that --fail-on names.
class PlanFindings {
 public:
  PlanFindings(const Sweep& sweep, const DeviceInfo& device, FailOn& fail_on)
      : across_points_(diagnose_run({sweep, device, [](uint32_t /*position*/) { return std::optional<double>(); }})),
        device_(device),
        fail_on_(fail_on) {}

  // Call it once for each point.
  std::vector<FindingRecord> of(size_t position, const Plan& plan) {
    Findings findings = obstacle_to(plan, device_) ? Findings() : diagnose(Evidence(plan, device_)).findings;
    for (const auto& [finding, positions] : across_points_) {
      if (std::ranges::binary_search(positions, position)) findings.push_back(finding);
    }
    std::vector<FindingRecord> records;
    std::ranges::transform(findings, std::back_inserter(records), finding_record);
    fail_on_.add_point(records);
    return records;
  }

 private:
  std::vector<RunFinding> across_points_;
  const DeviceInfo& device_;
  FailOn& fail_on_;
};

Json parameter_fields(const Sweep& sweep, size_t position) {
  const std::vector<Parameter>& parameters = sweep.experiment->parameters;
  Json row{{"experiment", sweep.experiment->name}};
  for (size_t i = 0; i < parameters.size(); ++i)
    row[column_name(parameters[i].name)] = to_text(sweep.space.value(sweep.points[position].index, i));
  return row;
}

Json point_fields(const Plan& plan, const DeviceInfo& device) {
  const Measurement outcome = obstacle_to(plan, device).value_or(Measurement());
  const auto whole = [](double bytes) { return bytes < 0x1p63 ? Json(static_cast<int64_t>(bytes)) : Json(bytes); };
  return {{"status", status_name(outcome.status)},
          {"error", text_or_null(outcome.error)},
          {"device_bytes", whole(device_bytes(plan))},
          {"host_bytes", whole(host_bytes(plan))}};
}

// How many points the filters leave, of which a search will try only some. Empty if there are too many to count.
std::optional<uint64_t> space_of(const Sweep& sweep) {
  if (!sweep.experiment->search) return sweep.points.size();
  return Subspace(sweep.space).domain(Subspace::Keeps::filtered).count();
}

Json header_fields(const Sweep& sweep, const DeviceInfo& device) {
  return {{"experiment", sweep.experiment->name},
          {"gpu", device.name},
          {"distinct_plans", sweep.lacks_code ? Json() : Json(sweep.distinct_plans)},
          {"searched", sweep.experiment->search.has_value()},
          {"program", sweep.experiment->program.has_value()},
          {"builds_program", sweep.experiment->program && !sweep.experiment->program->build.empty()},
          {"space", or_null(space_of(sweep))}};
}

// The start of the summary: "tune: 12 points", or for a search, "tune: 3 problems to search among ...".
std::string count_text(const Sweep& sweep) {
  const std::string points = counted(std::ssize(sweep.points), "point");
  if (!sweep.experiment->search) return fmt::format("{}: {}", sweep.experiment->name, points);
  const auto space = space_of(sweep);
  return fmt::format("{}: {} to search, in a space of {}. Checked {}", sweep.experiment->name,
                     counted(std::ssize(Problems(sweep.space).to_search(sweep.shard)), "problem"),
                     space ? counted(static_cast<int64_t>(*space), "point") : "too many points to count", points);
}

// Without their code, the points' memory, statuses and findings aren't known.
void print_uncompiled(const Sweep& sweep, const DeviceInfo& device, const Options& options) {
  if (options.list_steps || !options.fail_on.empty())
    throw UsageError(
        fmt::format("--steps and --fail-on need the code of {}, so leave out --no-compile", sweep.experiment->name));
  const auto params = [&](size_t position) {
    return Json::parse(params_json(sweep.space, sweep.points[position].index));
  };
  if (options.format == Format::json) {
    return print_json_with_points(header_fields(sweep, device), sweep.points.size(),
                                  [&](size_t position) { return Json{{"params", params(position)}}; });
  }
  if (options.format != Format::csv) return print(render_line(count_text(sweep) + ", not compiled", options.format));
  Table table;
  for (size_t position = 0; position < sweep.points.size(); ++position)
    add_row(table, parameter_fields(sweep, position));
  print(render(table, Format::csv));
}

void print_as_json(const Sweep& sweep, const DeviceInfo& device, bool list_steps, PlanFindings& plan_findings) {
  print_json_with_points(header_fields(sweep, device), sweep.points.size(), [&](size_t position) {
    const Plan plan = sweep.plan(position);
    Json fields{{"params", Json::parse(params_json(sweep.space, sweep.points[position].index))}};
    fields.update(point_fields(plan, device));
    Json& kernels = fields["kernels"] = Json::array();
    for (const CodeUse& use : code_uses(plan, device)) kernels.push_back(kernel_fields(kernel_record(use)));
    Json& findings = fields["findings"] = Json::array();
    for (const FindingRecord& finding : plan_findings.of(position, plan)) findings.push_back(finding_fields(finding));
    if (list_steps) fields["steps"] = step_lines(plan);
    return fields;
  });
}

void print_as_csv(const Sweep& sweep, const DeviceInfo& device, const Options& options, PlanFindings& plan_findings) {
  Table table;
  for (size_t position = 0; position < sweep.points.size(); ++position) {
    const Plan plan = sweep.plan(position);
    Json fields = point_fields(plan, device);
    // CSV has no findings, so only --fail-on needs them.
    if (!options.fail_on.empty()) plan_findings.of(position, plan);
    if (options.list_steps) fields["steps"] = joined(step_lines(plan), "; ");
    // Parameters go first, and win over a field of the same name.
    Json row = parameter_fields(sweep, position);
    for (const auto& field : fields.items()) row.emplace(field.key(), Json(field.value()));
    add_row(table, row);
  }
  print(render(table, Format::csv));
}

void print_summary(const Sweep& sweep, const DeviceInfo& device, const Options& options, PlanFindings& plan_findings) {
  constexpr size_t most_causes = 10;
  const auto line = [&](std::string_view text) { print(render_line(text, options.format)); };
  const auto point_text = [&](size_t position) { return sweep.space.describe(sweep.points[position].index); };
  size_t to_measure = 0;
  std::map<std::pair<Status, std::string>, int64_t> obstacles;
  FindingList findings;
  CodeTable code;
  for (size_t position = 0; position < sweep.points.size(); ++position) {
    const Plan plan = sweep.plan(position);
    if (const auto obstacle = obstacle_to(plan, device)) {
      std::pair cause(obstacle->status, obstacle->error);
      if (obstacles.size() >= most_causes && !obstacles.contains(cause)) cause.second = "other causes";
      ++obstacles[cause];
    } else if (sweep.points[position].measured_at == position) {
      ++to_measure;
    }
    findings.add_point(plan_findings.of(position, plan), [&] { return point_text(position); });
    if (!plan.code.empty()) code.add(code_uses(plan, device), point_text(position));
  }
  const std::string needs = fmt::format("; needs up to {} of device memory and {} of host memory",
                                        format_bytes(sweep.most_device_bytes), format_bytes(sweep.most_host_bytes));
  line(fmt::format("{}, {} to measure{}", count_text(sweep), to_measure, sweep.experiment->program ? "" : needs));
  for (size_t position = 0; options.list_steps && position < sweep.points.size(); ++position) {
    if (const std::string point = point_text(position); !point.empty()) line(point);
    for (const std::string& step : step_lines(sweep.plan(position))) line("  " + step);
  }
  for (const auto& [cause, count] : obstacles) {
    print_problem(
        fmt::format("would {} ({})", cause.first == Status::skipped ? "be skipped" : "fail", counted(count, "point")),
        cause.second, options.format);
  }
  code.print_as(options.format);
  findings.print_for_sweep(options.format);
}

}  // namespace

int check_command(const Options& options, const Gpus& gpus) {
  const std::vector<ExperimentFile> files = read_files(options.files);
  const DeviceInfo device = device_to_check_against(options.device, gpus);
  // With a fixed seed, the same few points of a search are checked every time.
  Filters filters = options.filters;
  filters.seed = 0;
  const auto sweeps = prepare_sweeps(files, filters, device);
  if (!sweeps) return bad_input;
  note_unseen_by_check(options.fail_on);
  bool anything_failed = false;
  for (const Sweep& sweep : *sweeps) {
    if (&sweep != sweeps->data() && options.format == Format::csv) print("\n");
    if (sweep.lacks_code) {
      print_uncompiled(sweep, device, options);
      continue;
    }
    FailOn fail_on(options.fail_on);
    PlanFindings findings(sweep, device, fail_on);
    switch (options.format) {
      case Format::json: print_as_json(sweep, device, options.list_steps, findings); break;
      case Format::csv: print_as_csv(sweep, device, options, findings); break;
      default: print_summary(sweep, device, options, findings);
    }
    print_hints(sweep);
    if (fail_on.report(sweep.experiment->name) || sweep.any_plan_fails) anything_failed = true;
  }
  return anything_failed ? something_failed : success;
}

}  // namespace runner
