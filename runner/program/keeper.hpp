// Runs a user's command once, and leaves none of its processes behind.
//
// The command is the child of a keeper, which is this binary again. The keeper times it, reads its output, and adopts
// its orphans. It kills them all when the command ends, when its time is up, and when the runner stops or dies.
#pragma once

#include "runner/program/output_reader.hpp"
#include "runner/support/process.hpp"

namespace runner {

// The hidden option that starts this binary as a keeper.
constexpr std::string_view keeper_command = "--keeper";

struct Launching {
  Words command;
  std::string folder;
  Environment environment;
  double timeout_s = 0;
  Words patterns;
  bool is_shown = false;  // it gets our standard input, and its output goes to our standard error unread
};

struct Ended {
  std::string problem;  // why it didn't start, or was stopped
  bool is_timed_out = false;
  int status = 0;         // as waitpid gives it
  uint64_t start_ns = 0;  // since 1970
  double wall_us = 0, cpu_us = 0;
  std::vector<LastMatches> matches;
  std::string tail;  // of its output
};

// After an interrupt, it stops the command and returns.
Ended run_kept(const Launching& launching);

// The whole of a keeper's life.
[[noreturn]] void keep();

}  // namespace runner
