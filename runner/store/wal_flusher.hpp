// Keeps the store's main file up to date during a sweep. SQLite commits to the -wal file, and copies that into the main
// file only after many pages or on closing. So after `kill -9`, a copy of the main file alone could lack a whole run.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "runner/store/store_file.hpp"

namespace runner {

// A thread that checkpoints new commits every two seconds, even while the supervisor waits for a long point.
class WalFlusher {
 public:
  WalFlusher(std::string path, const StoreFile& file);

  void note_commit() { has_new_commits_ = true; }

 private:
  void run(const std::stop_token& stop);

  std::string path_;
  const StoreFile& file_;
  std::atomic<bool> has_new_commits_ = false;
  std::jthread thread_;
};

}  // namespace runner
