#include "runner/store/store.hpp"

#include <array>
#include <cstring>
#include <filesystem>
#include <thread>

#include <SQLiteCpp/Backup.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include "runner/store/sql.hpp"
#include "runner/support/stopwatch.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

constexpr int application_id = 0x52554E52;  // "RUNR"
constexpr int busy_timeout_s = 60;

// The store's `user_version` counts those applied.
constexpr std::array<const char*, 4> migrations{
#include "schema/001_results.sql.inc"
    ,
#include "schema/002_code.sql.inc"
    ,
#include "schema/003_findings.sql.inc"
    ,
#include "schema/004_batches.sql.inc"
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
  if (access != Store::Access::write && !std::filesystem::exists(path, ignored)) {
    throw StoreError(fmt::format("there is no store at {}; run an experiment first, or name one with --db", path));
  }
  if (!folder.empty() && !std::filesystem::is_directory(folder, ignored)) {
    throw StoreError(fmt::format("the store {} can't be made: there is no folder {}", path, folder.string()));
  }
}

// SQLite makes files beside the store, so the folder counts too.
std::string why_not_writable(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  if (access(real.c_str(), W_OK) != 0 && errno != ENOENT) return fmt::format("the file: {}", std::strerror(errno));
  if (access(real.parent_path().c_str(), W_OK) != 0) return fmt::format("its folder: {}", std::strerror(errno));
  return "";
}

// Without its -wal file, and with no right to make one, a store opens only as immutable.
std::string read_only_uri(const std::filesystem::path& path) {
  const std::string real = std::filesystem::canonical(path).string();
  const std::string escaped = replace_all(replace_all(replace_all(real, "%", "%25"), "?", "%3f"), "#", "%23");
  return fmt::format("file:{}?{}", escaped, std::filesystem::exists(real + "-wal") ? "mode=ro" : "immutable=1");
}

// One byte for each run, far past those that SQLite locks. The kernel lets go of it however the process ends.
struct flock claim_of(int64_t run_id) {
  struct flock claim{};
  claim.l_type = F_WRLCK;
  claim.l_start = (int64_t{1} << 40) + run_id;
  claim.l_len = 1;
  return claim;
}

}  // namespace

Store::Store(std::string path, Access access) : path_(std::move(path)) {
  const InPhase phase(Phase::store);
  check_path(path_, access);
  sql::guarded(*this, [&] { open(access); });
}

void Store::open(Access access) {
  const std::string obstacle = why_not_writable(path_);
  const bool writable = obstacle.empty();
  if (!writable && access != Access::read)
    throw StoreError(fmt::format("the store {} can't be written: {}", path_, obstacle));
  // A reader opens for writing too, if it may: otherwise SQLite leaves its -wal and -shm files behind.
  // The leading ./ keeps names such as ":memory:" ordinary files.
  const int flags = SQLite::OPEN_READWRITE | (access == Access::write ? SQLite::OPEN_CREATE : 0);
  database_ = std::make_unique<SQLite::Database>(
      writable ? (std::filesystem::path(".") / path_).string() : read_only_uri(path_),
      writable ? flags : SQLite::OPEN_READONLY | SQLite::OPEN_URI, busy_timeout_s * 1000);
  const size_t version = version_of(*this);
  if (version == 0 && access != Access::write) throw StoreError(fmt::format("the store {} is empty", path_));
  if (access == Access::write) switch_to_wal(*database_);
  if (!writable && version < migrations.size()) {
    // SQLite deletes a database with no name when it is closed.
    auto copy = std::make_unique<SQLite::Database>("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    SQLite::Backup(*copy, *database_).executeStep();
    database_ = std::move(copy);
  }
  // With WAL, a power cut can lose the last commits but not damage the file.
  database_->exec("PRAGMA synchronous = NORMAL");
  if (version < migrations.size()) migrate(*this);
  if (!writable) return;
  file_.reset(std::fopen(path_.c_str(), "r+e"));
  if (!file_) throw StoreError(fmt::format("the store {} can't be opened: {}", path_, std::strerror(errno)));
  mark_dead_runs();
}

void Store::claim(int64_t run_id) {
  struct flock claim = claim_of(run_id);
  if (fcntl(fileno(file_.get()), F_OFD_SETLK, &claim) == 0) return;
  // Where there are no such locks, every run counts as claimed.
  if (errno == EAGAIN || errno == EACCES) throw UsageError(fmt::format("another runner still has run {}", run_id));
}

bool Store::is_claimed(int64_t run_id) const {
  struct flock claim = claim_of(run_id);
  return fcntl(fileno(file_.get()), F_OFD_GETLK, &claim) != 0 || claim.l_type != F_UNLCK;
}

void Store::mark_dead_runs() {
  const auto dead_runs = [&] {
    SQLite::Statement query(*database_, "SELECT run_id FROM runs WHERE status = 'running'");
    std::vector<int64_t> dead;
    for (int64_t run_id = 0; sql::next_row(query, run_id);) {
      if (!is_claimed(run_id)) dead.push_back(run_id);
    }
    return dead;
  };
  if (dead_runs().empty()) return;
  // Asked again with the write lock, since a run may have ended or been resumed meanwhile.
  Transaction transaction(*this);
  for (const int64_t run_id : dead_runs())
    sql::execute(*this, "UPDATE runs SET status = 'interrupted' WHERE run_id = ?", run_id);
  transaction.commit();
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
