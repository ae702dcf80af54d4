// `runner FILE...` on one device: starts a worker, then measures, stores and prints each file.
#include <algorithm>
#include <cstdio>
#include <numeric>

#include <fmt/format.h>
#include <sys/prctl.h>

#include "runner/cli/commands.hpp"
#include "runner/cli/fail_on.hpp"
#include "runner/cli/progress.hpp"
#include "runner/device/model/model.hpp"
#include "runner/render/report.hpp"
#include "runner/render/table.hpp"
#include "runner/run/resume.hpp"
#include "runner/store/views.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/interrupt.hpp"

namespace runner {
namespace {

std::string show_command(int64_t run_id, const Options& options) {
  return fmt::format("runner show {}{}", run_id,
                     options.store == Options().store ? "" : " --db " + shell_word(options.store));
}

void print_phases() {
  const PhaseSeconds seconds = take_phase_seconds();
  Words parts;
  for (size_t i = 0; i < seconds.size(); ++i)
    parts.push_back(fmt::format("{} {:.3f}", phase_names.at(i), std::max(seconds.at(i), 0.0)));
  print_note(fmt::format("seconds: {}; in all {:.3f}", joined(parts), std::reduce(seconds.begin(), seconds.end())));
}

bool has_failures(const StoredRun& run) {
  const auto failed = [](const StoredPoint& point) {
    return point.record.status != "ok" && point.record.status != "skipped";
  };
  return std::ranges::any_of(run.points, failed) ||
         std::ranges::count(run.expectations, "failed", &ExpectationRecord::outcome) > 0;
}

bool has_forbidden_findings(const StoredRun& run, const Words& codes) {
  FailOn fail_on(codes);
  for (const StoredPoint& point : run.points) fail_on.add_point(point.findings);
  return fail_on.report(run.record.experiment);
}

Invocation invocation_of(const std::vector<Sweep>& sweeps, const Options& options) {
  Invocation invocation{options.batch, options.arguments, options.tags, options.filters};
  invocation.purpose = options.purpose;
  invocation.chooses_gpu = !options.device.empty();
  invocation.model = model_named_by(options.device).value_or("");
  for (const Sweep& sweep : sweeps) invocation.experiments.push_back(sweep.experiment->name);
  std::ranges::sort(invocation.experiments);
  return invocation;
}

// Finds the earlier run of each sweep that --resume continues, and picks the batch id.
std::vector<std::optional<RunRecord>> earlier_runs(const std::vector<Sweep>& sweeps, Store& store,
                                                   const DeviceInfo& device, const Options& options,
                                                   Invocation& invocation) {
  Resumption resumption{"", std::vector<std::optional<RunRecord>>(sweeps.size())};
  if (options.resume) resumption = find_resumption(store, sweeps, invocation, device, !options.several_batch.empty());
  if (options.resume && resumption.batch.empty()) print_note("there is no run to resume, so this starts one");
  for (const std::string& batch : {resumption.batch, options.several_batch, random_uuid()}) {
    if (invocation.batch.empty()) invocation.batch = batch;
  }
  for (size_t i = 0; i < sweeps.size() && !options.batch.empty(); ++i) {
    if (!resumption.runs[i]) check_batch_has_room(store, sweeps[i], invocation, device);
  }
  return resumption.runs;
}

// Returns whether anything in the run failed.
bool print_result(Store& store, const Sweep& sweep, const RunResult& result, const Options& options) {
  const auto run = read_run(store, result.run_id);
  if (!run) return false;
  bool failed = has_failures(*run);
  const auto notes = [&] {
    failed = has_forbidden_findings(*run, options.fail_on) || failed;
    failed = report_unchecked(options.fail_on, *sweep.experiment, run->gaps) || failed;
    if (!result.cut_short && options.purpose != "confirm") print_hints(sweep);
  };
  print_run(*run, options.format, {std::nullopt, show_command(result.run_id, options), notes});
  static_cast<void>(std::fflush(stdout));
  return failed;
}

bool has_only_programs(const std::vector<Sweep>& sweeps) {
  return std::ranges::all_of(sweeps, [](const Sweep& sweep) { return sweep.experiment->program.has_value(); });
}

int run_all(std::vector<Sweep>& sweeps, Worker& worker, const Options& options) {
  Invocation invocation = invocation_of(sweeps, options);
  program_hash();  // compute and cache it while the GPU is being opened
  if (!has_only_programs(sweeps)) worker.wait_until_ready();
  Store store(options.store, Store::Access::write);
  for (const Sweep& sweep : sweeps) check_views_are_free(store, sweep.experiment->name);
  const auto earlier = earlier_runs(sweeps, store, worker.device(), options, invocation);
  if (options.filters.shard && options.batch.empty())
    print_note("note: shards count as one result only if they share a batch; give each the same --batch ID");
  catch_interrupts();
  bool anything_failed = false;
  for (size_t i = 0; i < sweeps.size(); ++i) {
    throw_if_interrupted();
    const std::optional<RunRecord>& before = earlier[i];
    RunResult result;
    if (before && before->status == "complete") {
      result.run_id = before->run_id;
      print_note(fmt::format("run {} is complete already", result.run_id));
    } else {
      result = run_with_progress(sweeps[i], invocation, worker, store, before);
    }
    if (i + 1 == sweeps.size() || result.cut_short) worker.dismiss();
    if (result.cut_short && is_too_large_to_sum_up(sweeps[i])) std::rethrow_exception(result.cut_short);
    if (i > 0 && options.format != Format::json) print("\n");
    anything_failed = print_result(store, sweeps[i], result, options) || anything_failed;
    if (result.cut_short) std::rethrow_exception(result.cut_short);
  }
  return anything_failed ? something_failed : success;
}

}  // namespace

std::unique_ptr<Worker> start_worker(const std::string& device, std::string& problem) {
  try {
    return std::make_unique<Worker>(device.empty() ? "0" : device);
  } catch (const DeviceUnavailable& error) {
    problem = error.what();
    return std::make_unique<Worker>();
  }
}

int run_command(const Options& options) {
  if (!options.several_batch.empty()) prctl(PR_SET_PDEATHSIG, stop_signal);
  const std::vector<ExperimentFile> files = read_files(options.files);
  // Load a model file here first, so that a bad one is reported as a usage error and not as a missing GPU.
  if (const auto model = model_named_by(options.device)) load_model(*model);

  std::string missing_gpu;
  std::unique_ptr<Worker> worker = start_worker(options.device, missing_gpu);
  // Without a GPU, errors in the files come first, since they would also stop the model that is suggested below.
  auto sweeps =
      prepare_sweeps(files, options.filters, missing_gpu.empty() ? worker->device() : load_model("h100").device);
  if (!sweeps) return bad_input;
  if (!missing_gpu.empty()) {
    if (!has_only_programs(*sweeps) || !options.device.empty())
      throw DeviceUnavailable(
          fmt::format("{}. To predict the times without one, add --device model:h100", missing_gpu));
    print_note(fmt::format("going on without a GPU: {}", missing_gpu));
    const auto uses_gpu = [](const ExperimentFile& file) { return file.text.find("gpu.") != std::string::npos; };
    if (std::ranges::any_of(files, uses_gpu)) sweeps = prepare_sweeps(files, options.filters, worker->device());
    if (!sweeps) return bad_input;
  }
  for (const Sweep& sweep : *sweeps) {
    if (sweep.experiment->program && worker->device().predicted)
      throw UsageError(
          fmt::format("{} has 'program', which a model can't predict; leave out --device", sweep.experiment->name));
  }
  const int code = run_all(*sweeps, *worker, options);
  worker.reset();
  if (options.verbose) print_phases();
  return code;
}

}  // namespace runner
