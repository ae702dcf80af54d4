#include "runner/store/wal_flusher.hpp"

#include <condition_variable>
#include <filesystem>
#include <mutex>

#include <fcntl.h>
#include <unistd.h>

#include "runner/store/sql.hpp"

namespace runner {
namespace {

// A checkpoint begins by writing the -wal file to the disk, which is most of its time. Doing that beforehand needs no
// lock, so commits go on meanwhile. SQLite has no locks on this file that closing it could release.
void sync_wal(const std::string& path) {
  std::error_code missing;
  const std::string wal = std::filesystem::canonical(path, missing).string() + "-wal";
  const int descriptor = missing ? -1 : open(wal.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fdatasync(descriptor);
  close(descriptor);
}

// Checkpoints the store, and returns whether the whole -wal file was copied. A reader with an older snapshot can
// prevent that.
bool flush_wal(const std::string& path) {
  constexpr int busy_timeout_ms = 200;
  sync_wal(path);
  try {
    // Before SQLite 3.51.3, a checkpoint that races with another connection's commit can damage the file. So one
    // connection holds the write lock, until it is closed, while the other copies.
    SQLite::Database guard(path, SQLite::OPEN_READWRITE, busy_timeout_ms);
    guard.exec("BEGIN IMMEDIATE");
    const SQLite::Database copier(path, SQLite::OPEN_READWRITE);
    SQLite::Statement checkpoint(copier, "PRAGMA wal_checkpoint(PASSIVE)");
    bool busy = false;
    int64_t pages = 0;
    int64_t copied = 0;
    return sql::next_row(checkpoint, busy, pages, copied) && !busy && copied == pages;
  } catch (const SQLite::Exception&) {
    // The commits are safe in the -wal file. If the problem persists, the next write reports it.
    return false;
  }
}

}  // namespace

WalFlusher::WalFlusher(std::string path, const StoreFile& file)
    : path_(std::move(path)), file_(file), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void WalFlusher::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  while (!timer.wait_for(lock, stop, std::chrono::seconds(2), [&] { return stop.stop_requested(); })) {
    if (has_new_commits_.exchange(false) && file_.is_in_place() && !flush_wal(path_)) has_new_commits_ = true;
  }
}

}  // namespace runner
