// The SQLite file. It is in WAL mode, so people can query it during a sweep. Everything in this folder reports
// failures as StoreError.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runner/support/phases.hpp"
#include "runner/support/stopwatch.hpp"

namespace SQLite {
class Database;
class Exception;
}  // namespace SQLite

namespace runner {

class StoreFile;
class WalFlusher;

class Store {
 public:
  enum class Access : uint8_t { read, change, write };

  // Only `write` creates the file. A file that isn't a store of ours, or is of a later version, is refused
  // and left as it was. `read` also works where nothing can be written, as on a full disk.
  Store(std::string path, Access access);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] SQLite::Database& database() const { return *database_; }
  [[nodiscard]] bool is_writable() const { return file_ != nullptr; }

  // Shows other processes that this run is alive, for as long as this Store is. Whoever opens the store marks a
  // `running` run that nobody has claimed as interrupted.
  void claim(int64_t run_id);

  // Writes a new file with everything that is committed, at this runner's version.
  void copy_to(const std::string& path) const;

  // Throws the StoreError that names the cause of an error from SQLite.
  [[noreturn]] void fail(const SQLite::Exception& error) const;

 private:
  friend class Transaction;
  static constexpr int longest_lock_wait_s = 60;

  void open_for_writing(Access access);
  void open_read_only();
  // Returns the store's version.
  size_t connect(const std::string& name, int flags, Access access);
  // Pauses before the next try at a lock that another program holds. Returns false when it is time to give up.
  bool wait_for_lock(int tries);
  void switch_to_wal();
  // The runs whose status is `running`: those that a live process has claimed, or the others.
  [[nodiscard]] std::vector<int64_t> running_runs(bool claimed) const;
  void check_no_older_runner_writes() const;
  void mark_dead_runs();
  void check_in_place() const;

  std::string path_;
  Stopwatch lock_wait_;
  bool told_of_wait_ = false;
  // They are closed from the last to the first, which StoreFile needs.
  std::unique_ptr<StoreFile> file_;  // null if the store is read-only
  std::unique_ptr<SQLite::Database> database_;
  std::unique_ptr<WalFlusher> flusher_;
};

// Takes the write lock at once, since SQLite won't wait for it in the middle of a transaction. Rolls back unless
// committed.
class Transaction {
 public:
  explicit Transaction(Store& store);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  InPhase phase_{Phase::store};
  Store& store_;
  bool committed_ = false;
};

}  // namespace runner
