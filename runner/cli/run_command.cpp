#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/cli/progress.hpp"
#include "runner/cli/report.hpp"
#include "runner/cli/table.hpp"
#include "runner/device/model/model.hpp"
#include "runner/store/views.hpp"
#include "runner/support/failure.hpp"
#include "runner/sweep/interrupt.hpp"

namespace runner {
namespace {

std::string shell_word(const std::string& word) {
  const auto plain = [](char c) { return is_name_character(c) || c == '/' || c == '.' || c == '-'; };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string show_command(int64_t run_id, const Options& options) {
  return fmt::format("runner show {}{}", run_id,
                     options.store == Options().store ? "" : " --db " + shell_word(options.store));
}

int run_all(const std::vector<Sweep>& sweeps, Worker& worker, const Options& options) {
  Store store(options.store, Store::Access::write);
  for (const Sweep& sweep : sweeps) check_views_are_free(store, sweep.experiment->name);
  const Invocation invocation{random_uuid(), options.arguments, options.tags};
  catch_interrupts();
  bool anything_failed = false;
  for (const Sweep& sweep : sweeps) {
    throw_if_interrupted();
    const RunResult result = run_with_progress(sweep, invocation, worker, store);
    if (&sweep != sweeps.data() && options.format != Format::json) print("\n");
    if (const auto run = read_run(store, result.run_id))
      print_run(*run, options.format, show_command(result.run_id, options));
    static_cast<void>(std::fflush(stdout));
    if (result.cut_short) std::rethrow_exception(result.cut_short);
    print_hints(sweep);
    anything_failed = anything_failed || result.anything_failed;
  }
  return anything_failed ? something_failed : success;
}

}  // namespace

int run_command(const Options& options) {
  const std::vector<ExperimentFile> files = read_files(options.files);
  // A bad model file is a mistake in the command, not a missing GPU.
  if (const auto model = model_named_by(options.device)) load_model(*model);

  std::optional<Worker> worker;
  try {
    worker.emplace(options.device.empty() ? "0" : options.device);
  } catch (const DeviceUnavailable& error) {
    // The files' errors come first, since they would stop the model too.
    if (!prepare_sweeps(files, options.filters, load_model("h100").device)) return bad_input;
    throw DeviceUnavailable(fmt::format("{}. To predict the times without one, add --device model:h100", error.what()));
  }
  const auto sweeps = prepare_sweeps(files, options.filters, worker->device());
  return sweeps ? run_all(*sweeps, *worker, options) : bad_input;
}

}  // namespace runner
