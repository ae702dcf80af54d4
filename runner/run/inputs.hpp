// The files that a sweep reads besides its experiment and its source code. Plans hold only their paths, so their hashes
// are what tells that two runs, or two parts of one, used the same data.
#pragma once

#include <filesystem>
#include <stdexcept>

#include "runner/planner/sweep.hpp"
#include "runner/store/records.hpp"

namespace runner {

// `model` is what follows `model:` in --device, or empty for a GPU.
InputHashes hash_inputs(const Sweep& sweep, const std::string& model);

// The paths that both have, with different contents.
Words rewritten_inputs(const InputHashes& before, const InputHashes& now);

// Those, and the paths that only one of them has. A file that has only moved is no change.
Words changed_inputs(const InputHashes& before, const InputHashes& now);

struct InputChanged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Notices an input that is rewritten during a run. It reads a file again only if its date or size has changed.
class InputWatch {
 public:
  explicit InputWatch(InputHashes inputs);

  // Throws InputChanged.
  void check();

 private:
  using Stamp = std::pair<std::filesystem::file_time_type, uintmax_t>;
  static Stamp stamp_of(const std::string& path);

  InputHashes inputs_;
  std::map<std::string, Stamp> stamps_;
};

}  // namespace runner
