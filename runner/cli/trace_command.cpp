// `runner trace -- COMMAND`: makes an experiment of one point from the command, runs it once, and explains it.
#include <filesystem>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/cli/fail_on.hpp"
#include "runner/cli/output_file.hpp"
#include "runner/run/supervisor.hpp"
#include "runner/store/views.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/files.hpp"
#include "runner/support/interrupt.hpp"
#include "runner/support/json.hpp"

namespace runner {
namespace {

// JSON's strings are YAML's too. Loading a file would turn a no-break space into a plain one.
std::string yaml_string(const std::string& text) {
  if (valid_utf8(text) != text) throw UsageError(fmt::format("'{}' isn't UTF-8 text", printable(valid_utf8(text))));
  return replace_all(json_text(text), "\u00a0", "\\u00a0");
}

std::string experiment_text(const Options& options) {
  Words words;
  for (const std::string& word : options.files)
    words.push_back(yaml_string(replace_all(replace_all(word, "{", "{{"), "}", "}}")));
  std::string name = "trace_";
  for (const char c : std::filesystem::path(options.files[0]).filename().string())
    name += is_name_character(c) ? c : '_';
  return fmt::format("name: {}\nprogram:\n  run: [{}]\n{}measure: {{warmup: 0, samples: 1, timeout: 604800s}}\n", name,
                     joined(words),
                     options.name.empty() ? "" : fmt::format("  nvtx_range: {}\n", yaml_string(options.name)));
}

}  // namespace

int trace_command(const Options& options) {
  if (model_named_by(options.device)) throw UsageError("a model can't run a program; leave out --device");
  if (!options.output.empty()) check_output(options.output, trace_output);
  std::string missing_gpu;
  const std::unique_ptr<Worker> worker = start_worker(options.device, missing_gpu);
  if (!missing_gpu.empty()) throw DeviceUnavailable(missing_gpu);
  auto sweeps = prepare_sweeps({{"runner trace", experiment_text(options)}}, {}, worker->device());
  if (!sweeps) return bad_input;

  Invocation invocation{random_uuid(), options.arguments, options.tags, {}};
  invocation.purpose = "trace";
  invocation.chooses_gpu = !options.device.empty();
  Store store(options.store, Store::Access::write);
  check_views_are_free(store, sweeps->front().experiment->name);
  // Ctrl-C ends the program, and what it did until then is explained.
  catch_interrupts();
  const RunResult result =
      run_sweep(sweeps->front(), invocation, *worker, store, {[](const Progress&) {}, print_to_stderr}, std::nullopt);
  if (result.cut_short) std::rethrow_exception(result.cut_short);

  Options explaining = options;
  explaining.run_id = result.run_id;
  explain_command(explaining);
  throw_if_interrupted();
  const StoredRun run = chosen_run(store, explaining);
  const StoredPoint& point = run.points.at(0);
  FailOn fail_on(options.fail_on);
  fail_on.add_point(point.findings);
  return fail_on.report(options.files[0]) || point.record.status != "ok" || run.gaps.traces ? something_failed
                                                                                            : success;
}

}  // namespace runner
