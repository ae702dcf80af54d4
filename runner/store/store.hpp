// The SQLite file. It is in WAL mode, so people can query it during a sweep. Everything in this folder reports
// failures as StoreError.
#pragma once

#include <memory>
#include <string>

namespace SQLite {
class Database;
}

namespace runner {

class Store {
 public:
  enum class Access : uint8_t { read, write };

  // Writing creates the file and migrates it. A file that isn't a store of ours, or is of a later version, is refused
  // and left as it was.
  Store(std::string path, Access access);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] SQLite::Database& database() const { return *database_; }

 private:
  std::string path_;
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
  Store& store_;
  bool committed_ = false;
};

}  // namespace runner
