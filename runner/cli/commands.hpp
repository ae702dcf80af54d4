// The entry point of each command, and the helpers that several commands share. A command that returns an int returns
// its exit code.
#pragma once

#include <memory>
#include <vector>

#include "runner/cli/options.hpp"
#include "runner/device/device.hpp"
#include "runner/store/read.hpp"
#include "runner/support/process.hpp"
#include "runner/worker/serve.hpp"

namespace runner {

// The program's exit codes. After a signal, the code is `signal_base` plus the signal's number.
enum ExitCode : uint8_t { success = 0, something_failed = 1, bad_input = 2, unusable = 3, signal_base = 128 };

// The whole of main(). `arguments` doesn't include the program's name.
int run_program(const Words& arguments, const Gpus& gpus);

// `runner FILE...` on one device: measures, stores and prints each file.
int run_command(const Options& options);
// `runner FILE...` with several GPUs in --device: starts a runner for each.
int run_on_several(const Options& options, const Gpus& gpus);
// `runner FILE --once`: runs one pass of each point, for a profiler or a sanitizer to observe.
int once_command(const Options& options);
// `runner trace -- COMMAND`: runs a program once under the tracer, and stores and explains that.
int trace_command(const Options& options);
int check_command(const Options& options, const Gpus& gpus);

void best_command(const Options& options);
int show_run_command(const Options& options);
// Prints a line of JSON for each sweep, with its answer or an error. A sweep is the numbers of its shards' runs: "4,5".
void answer_command(const std::string& store_path, const Words& sweeps);
void explain_command(const Options& options);
int calibrate_command(const Options& options);
int doctor_command(const Options& options, const Gpus& gpus);
void init_command(const Options& options);

void merge_command(const Options& options);
void prune_command(const Options& options);
void accept_command(const Options& options);

// Replaces this process with the Python package, which implements `script_commands`.
[[noreturn]] void start_script(const Words& arguments);

// The command that starts that package, and the variables that it needs.
std::pair<Words, Environment> script_command(const Words& arguments);

// Starts a worker on the device or, if that fails, one without a GPU. `problem` then gets the cause.
std::unique_ptr<Worker> start_worker(const std::string& device, std::string& problem);

// The run that the command line names, or the latest. Throws UsageError if there is none.
StoredRun chosen_run(Store& store, const Options& options);

// Adds the points and problems of another shard of the same sweep to a run.
void join_shard(StoredRun& whole, StoredRun shard);

struct ExperimentFile {
  std::string path;
  std::string text;
};

// Reads experiment files. Throws UsageError.
std::vector<ExperimentFile> read_files(const Words& paths);

// Prepares a sweep for each file, and prints all their errors and warnings. Empty if any file has an error. With
// --points, a file that has no listed points is left out.
std::optional<std::vector<Sweep>> prepare_sweeps(const std::vector<ExperimentFile>& files, const Filters& filters,
                                                 const DeviceInfo& device);

// Prints notes to standard error about things that are valid, but probably not what the user meant.
void print_hints(const Sweep& sweep);

}  // namespace runner
