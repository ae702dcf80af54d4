// The SQLite file. It is in WAL mode, so people can query it during a sweep. Everything in this folder reports
// failures as StoreError.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "runner/support/phases.hpp"

namespace SQLite {
class Database;
}

namespace runner {

class Store {
 public:
  enum class Access : uint8_t { read, change, write };

  // Only `write` creates the file. A file that isn't a store of ours, or is of a later version, is refused
  // and left as it was.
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

 private:
  void open(Access access);
  [[nodiscard]] bool is_claimed(int64_t run_id) const;
  void mark_dead_runs();

  std::string path_;
  // For the claims. Closing any descriptor of the file drops SQLite's locks on it, so this one goes last.
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  std::unique_ptr<SQLite::Database> database_;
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
