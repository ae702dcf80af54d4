// The store's file as the operating system sees it, apart from SQLite: who else has it open, and whether it is still
// there.
//
// Processes tell each other about themselves by locking single bytes, far past those that SQLite locks. The kernel
// drops such a lock however its process ends, and a network file system shows it to other hosts.
#pragma once

#include <cstdint>
#include <string>

namespace runner {

// Closing any descriptor of a file drops SQLite's locks on it, so this must outlive the connections to the store.
class StoreFile {
 public:
  // Opens the file for writing, and announces this host. Throws CannotWrite.
  StoreFile(std::string path, bool create);
  StoreFile(const StoreFile&) = delete;
  StoreFile& operator=(const StoreFile&) = delete;
  ~StoreFile();

  // SQLite's WAL mode keeps its index in shared memory, which two hosts don't share. If both used the store, each
  // would overwrite the other's pages.
  [[nodiscard]] bool is_open_on_another_host() const;

  // False once the file has been deleted, moved or replaced.
  [[nodiscard]] bool is_in_place() const;

  // Shows other processes that this run is alive. Returns false if one of them has claimed it.
  [[nodiscard]] bool claim(int64_t run_id) const;
  [[nodiscard]] bool is_claimed(int64_t run_id) const;

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace runner
