#pragma once

#include <map>
#include <optional>
#include <string>

#include "runner/render/table.hpp"
#include "runner/run/prepare.hpp"

namespace runner {

struct Options {
  enum class Command : uint8_t { run, check, show, explain, runs, devices, calibrate, init, merge, prune, accept };
  Command command = Command::run;
  Words arguments;   // as typed
  Words files;       // experiment files, or the stores to merge
  std::string name;  // the example for `init`, or the experiment for `accept`
  std::string store = "results.db";
  std::string output;  // --trace or -o; empty if not given
  std::string device;  // empty if not given
  Filters filters;
  std::map<std::string, std::string> tags;
  Format format = Format::table;
  bool list_steps = false;
  bool verbose = false;
  bool resume = false;
  Words fail_on;  // codes of findings
  std::string purpose = "sweep";
  std::string batch;
  std::string several_batch;  // given to a runner that is one of several, each with a GPU
  double older_than_days = 0;
  Words params;
  std::string reason;
  std::optional<int64_t> run_id;
};

// The hidden command that starts the runner of one GPU of a list. A batch, that GPU and the user's arguments follow it.
constexpr const char* one_of_several = "--one-of-several";

// Nothing after --help or --version, which it prints. Throws UsageError.
std::optional<Options> parse_options(const Words& arguments);

// The same for the command line of a stored run, whose files may be gone.
Options parse_stored_options(const Words& arguments);

bool names_several(const std::string& device);

// "h100" for "model:h100"; nothing for a real GPU.
std::optional<std::string> model_named_by(const std::string& device);

}  // namespace runner
