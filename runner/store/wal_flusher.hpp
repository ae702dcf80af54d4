// SQLite commits to the store's -wal file, and copies that into the store only after 1,000 pages or when it closes.
// After `kill -9`, a copy of the store alone could lack a whole run. So a thread copies new commits every two seconds,
// also while the supervisor waits for a long point.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "runner/store/store_file.hpp"

namespace runner {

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
