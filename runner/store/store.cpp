#include "runner/store/store.hpp"

#include <array>
#include <filesystem>
#include <thread>

#include <fmt/format.h>
#include <sqlite3.h>

#include "runner/store/sql.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

constexpr int application_id = 0x52554E52;  // "RUNR"
constexpr int busy_timeout_s = 60;

// The store's `user_version` counts those applied.
constexpr std::array<const char*, 3> migrations{
#include "schema/001_results.sql.inc"
    ,
#include "schema/002_code.sql.inc"
    ,
#include "schema/003_findings.sql.inc"
};

// 0 for a database with nothing in it. One statement, so that it can't see half of another runner's migration.
size_t version_of(const Store& store) {
  SQLite::Statement query(store.database(),
                          "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                          " FROM pragma_application_id, pragma_user_version");
  int64_t owner = 0;
  size_t version = 0;
  int64_t objects = 0;
  sql::next_row(query, owner, version, objects);
  if (owner == 0 && version == 0 && objects == 0) return 0;
  if (owner != application_id) {
    throw StoreError(
        fmt::format("{} is a database, but not a store of runner's; choose another with --db", store.path()));
  }
  if (version > migrations.size()) {
    throw StoreError(fmt::format("{} was written by a newer runner: its version is {}, and this one knows up to {}",
                                 store.path(), version, migrations.size()));
  }
  return version;
}

// This one statement ignores the busy timeout when two processes try it together.
void switch_to_wal(SQLite::Database& database) {
  const Stopwatch waited;
  int result = SQLITE_OK;
  while ((result = database.tryExec("PRAGMA journal_mode = WAL")) == SQLITE_BUSY && waited.seconds() < busy_timeout_s) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  database.check(result);
}

void migrate(Store& store) {
  Transaction transaction(store);
  for (size_t version = version_of(store); version < migrations.size(); ++version) {
    store.database().exec(migrations.at(version));
  }
  store.database().exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, migrations.size()));
  transaction.commit();
}

void check_path(const std::string& path, Store::Access access) {
  std::error_code ignored;
  const auto folder = std::filesystem::path(path).parent_path();
  if (std::filesystem::is_directory(path, ignored)) throw StoreError(fmt::format("the store {} is a folder", path));
  if (access == Store::Access::read && !std::filesystem::exists(path, ignored)) {
    throw StoreError(fmt::format("there is no store at {}; run an experiment first, or name one with --db", path));
  }
  if (!folder.empty() && !std::filesystem::is_directory(folder, ignored)) {
    throw StoreError(fmt::format("the store {} can't be made: there is no folder {}", path, folder.string()));
  }
}

}  // namespace

Store::Store(std::string path, Access access) : path_(std::move(path)) {
  check_path(path_, access);
  sql::guarded(*this, [&] {
    // A reader opens for writing too, if it may: otherwise SQLite leaves its -wal and -shm files behind.
    // The leading ./ keeps names such as ":memory:" ordinary files.
    const int flags = SQLite::OPEN_READWRITE | (access == Access::write ? SQLite::OPEN_CREATE : 0);
    database_ =
        std::make_unique<SQLite::Database>((std::filesystem::path(".") / path_).string(), flags, busy_timeout_s * 1000);
    const size_t version = version_of(*this);
    if (version == 0 && access == Access::read) throw StoreError(fmt::format("the store {} is empty", path_));
    if (access == Access::write) switch_to_wal(*database_);
    // With WAL, a power cut can lose the last commits but not damage the file.
    database_->exec("PRAGMA synchronous = NORMAL");
    if (version < migrations.size()) migrate(*this);
  });
}

Store::~Store() = default;

Transaction::Transaction(Store& store) : store_(store) {
  sql::guarded(store_, [&] { store_.database().exec("BEGIN IMMEDIATE"); });
}

Transaction::~Transaction() {
  if (!committed_) store_.database().tryExec("ROLLBACK");
}

void Transaction::commit() {
  sql::guarded(store_, [&] { store_.database().exec("COMMIT"); });
  committed_ = true;
}

}  // namespace runner
