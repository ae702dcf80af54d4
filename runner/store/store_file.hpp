// Watches the store's file at the level of the operating system, outside SQLite: which runs are alive, which hosts have
// it open, and whether it is still there.
//
// Processes announce themselves by locking single bytes, far past those that SQLite locks. The kernel drops such a lock
// however its process ends, and a network file system shows it to other hosts.
#pragma once

#include <cstdint>
#include <string>

namespace runner {

// A descriptor of the store's file. It must outlive the SQLite connections, since closing any descriptor of a file
// drops SQLite's locks on it.
class StoreFile {
 public:
  // Opens the file for writing, and locks this host's byte. Throws CannotWrite.
  StoreFile(std::string path, bool create);
  StoreFile(const StoreFile&) = delete;
  StoreFile& operator=(const StoreFile&) = delete;
  ~StoreFile();

  // Whether another host has the store open. That is unsafe: WAL mode keeps its index in shared memory, which two hosts
  // don't share, so each would overwrite the other's pages.
  [[nodiscard]] bool is_open_on_another_host() const;

  // False once the file has been deleted, moved or replaced.
  [[nodiscard]] bool is_in_place() const;

  // Locks a run's byte, to show other processes that the run is alive. Returns false if another process holds it.
  [[nodiscard]] bool claim(int64_t run_id) const;
  [[nodiscard]] bool is_claimed(int64_t run_id) const;

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace runner
