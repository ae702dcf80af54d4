// `runner FILE...` on several GPUs. Each GPU gets a separate runner process, so that none waits for another's store
// writes or tracing.
#include <algorithm>
#include <future>
#include <list>
#include <set>

#include <fmt/format.h>
#include <sys/wait.h>

#include "runner/cli/commands.hpp"
#include "runner/render/table.hpp"
#include "runner/run/provenance.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/interrupt.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

std::set<size_t> chosen_gpus(const std::string& list, const std::vector<DeviceInfo>& gpus) {
  std::set<size_t> chosen;
  if (equal_ignoring_case(list, "all")) {
    while (chosen.size() < gpus.size()) chosen.insert(chosen.size());
    return chosen;
  }
  for (const std::string& device : split(list, ", ")) {
    if (model_named_by(device)) throw UsageError("a list in --device takes GPUs, not models");
    // Two sweeps on one GPU would disturb each other's timings.
    if (!chosen.insert(find_gpu(gpus, device)).second)
      throw UsageError(fmt::format("--device names GPU {} twice", find_gpu(gpus, device)));
  }
  return chosen;
}

Words command_for(size_t gpu, const std::string& batch, const Words& arguments) {
  Words command{"/proc/self/exe", one_of_several, batch, std::to_string(gpu)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

struct GpuRunner {
  // TERM=dumb makes the children print plain progress lines, which don't overwrite each other on a terminal. Their
  // output goes to a socket, so COLUMNS tells them the terminal's width.
  GpuRunner(size_t index, const Words& command)
      : gpu(index),
        process(command,
                {1, ChildSetup::Errors::shown, {{"TERM", "dumb"}, {"COLUMNS", std::to_string(output_width())}}}),
        output(std::async(std::launch::async, [this] { return process.read_all(); })) {}

  size_t gpu;
  Process process;
  std::future<std::string> output;
};

void wait_for_all(const std::list<GpuRunner>& runners) {
  bool stopping = false;
  for (const GpuRunner& runner : runners) {
    while (runner.output.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (!is_interrupted() || std::exchange(stopping, true)) continue;
      for (const GpuRunner& other : runners) kill(other.process.id(), stop_signal);
    }
  }
}

}  // namespace

int run_on_several(const Options& options, const Gpus& gpus) {
  const std::vector<ExperimentFile> files = read_files(options.files);
  const std::vector<DeviceInfo> all = gpus.list();
  const std::set<size_t> chosen = chosen_gpus(options.device, all);
  // Prepare the sweeps here first, so that errors are printed once, and code is compiled once, before any GPU is being
  // timed.
  const auto sweeps = prepare_sweeps(files, options.filters, all.at(*chosen.begin()));
  if (!sweeps) return bad_input;
  // A search compiles as it goes, which would disturb the times that another GPU's runner takes on the host.
  const auto any = [&](const auto& test) { return std::ranges::any_of(*sweeps, test); };
  const bool takes_turns =
      any([](const Sweep& sweep) { return sweep.experiment->search && !sweep.experiment->code.empty(); }) &&
      any([](const Sweep& sweep) { return sweep.experiment->measure.clock != "gpu"; });

  const std::string batch = random_uuid();
  catch_interrupts();
  std::list<GpuRunner> runners;
  for (const size_t gpu : chosen) {
    if (takes_turns) wait_for_all(runners);
    if (!is_interrupted()) runners.emplace_back(gpu, command_for(gpu, batch, options.arguments));
  }
  wait_for_all(runners);
  int code = success;
  for (GpuRunner& runner : runners) {
    if (&runner != &runners.front() && options.format != Format::json) print("\n");
    if (options.format == Format::table || options.format == Format::markdown)
      print(render_line(fmt::format("GPU {} ({})", runner.gpu, all[runner.gpu].uuid), options.format));
    print(runner.output.get());
    const int status = runner.process.wait();
    if (!WIFEXITED(status) && !is_interrupted())
      print_note(fmt::format("runner: the runner for GPU {} {}", runner.gpu, describe_exit(status)));
    code = std::max<int>(code, WIFEXITED(status) ? WEXITSTATUS(status) : unusable);
  }
  throw_if_interrupted();
  return code;
}

}  // namespace runner
