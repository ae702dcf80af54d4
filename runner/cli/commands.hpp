#pragma once

#include <memory>
#include <vector>

#include "runner/cli/options.hpp"
#include "runner/device/device.hpp"
#include "runner/store/read.hpp"

namespace runner {

// How the program reaches GPUs. Tests put a scripted one in CUDA's place. Both throw DeviceUnavailable.
struct Gpus {
  std::vector<DeviceInfo> (*list)();
  std::unique_ptr<Device> (*open)(const std::string& selector, Schedule schedule);
};

enum ExitCode : uint8_t { success = 0, something_failed = 1, bad_input = 2, unusable = 3, signal_base = 128 };

// All of main(), given the arguments after the program's name.
int run_program(const Words& arguments, const Gpus& gpus);

int run_command(const Options& options);
// Starts a runner for each GPU of a list.
int run_on_several(const Options& options, const Gpus& gpus);
// `runner FILE --once`: a pass of each point, for a profiler or a sanitizer to look at.
int once_command(const Options& options);
int check_command(const Options& options, const Gpus& gpus);

void explain_command(const Options& options);
int calibrate_command(const Options& options);
void init_command(const Options& options);

void merge_command(const Options& options);
void prune_command(const Options& options);
void accept_command(const Options& options);

// Replaces this process by the Python package.
[[noreturn]] void start_script(const Words& arguments);

// RUN, or the latest. Throws UsageError.
StoredRun chosen_run(Store& store, const Options& options);

struct ExperimentFile {
  std::string path;
  std::string text;
};

// Throws UsageError.
std::vector<ExperimentFile> read_files(const Words& paths);

// Prints the errors and warnings of all files. Nothing if any has an error. A file of which --points lists nothing is
// left out.
std::optional<std::vector<Sweep>> prepare_sweeps(const std::vector<ExperimentFile>& files, const Filters& filters,
                                                 const DeviceInfo& device);

// Notes on standard error about what is valid, but probably not what the user meant.
void print_hints(const Sweep& sweep);

}  // namespace runner
