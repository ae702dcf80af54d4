#include "runner/store/store_file.hpp"

#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runner/store/sql.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

// There is one lock byte for each run, and further on one for each host. runner_reports/hosts.py uses the hosts' bytes
// too.
constexpr int64_t first_run_byte = int64_t{1} << 40;
constexpr int64_t first_host_byte = int64_t{1} << 41;

// A host is identified by its kernel's boot id, not its name: containers on one machine share memory whatever their
// names, and two machines can have the same name. The name is used only in sandboxes that have no boot id.
int64_t byte_of_this_host() {
  std::string boot_id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
  uint32_t hash = 0;
  for (const unsigned char letter : boot_id.empty() ? host_name() : boot_id) hash = hash * 131 + letter;
  return first_host_byte + 1 + hash;
}

// A count of 0 means all bytes from the first on.
struct flock lock_on(int64_t first, int64_t count, short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = first;
  lock.l_len = count;
  return lock;
}

// Whether another process has a lock in this range. Empty if the file system doesn't support such locks.
std::optional<bool> is_locked_by_others(int descriptor, int64_t first, int64_t count) {
  struct flock lock = lock_on(first, count, F_WRLCK);
  if (fcntl(descriptor, F_OFD_GETLK, &lock) != 0) return std::nullopt;
  return lock.l_type != F_UNLCK;
}

}  // namespace

StoreFile::StoreFile(std::string path, bool create)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0644)) {
  if (descriptor_ < 0) throw CannotWrite(fmt::format("the store {} can't be opened: {}", path_, std::strerror(errno)));
  struct flock lock = lock_on(byte_of_this_host(), 1, F_RDLCK);
  fcntl(descriptor_, F_OFD_SETLK, &lock);
}

StoreFile::~StoreFile() { close(descriptor_); }

// Each host locks its own byte before it checks the others, so if two start together, at least one sees the other.
bool StoreFile::is_open_on_another_host() const {
  const int64_t own = byte_of_this_host();
  return is_locked_by_others(descriptor_, first_host_byte, own - first_host_byte).value_or(false) ||
         is_locked_by_others(descriptor_, own + 1, 0).value_or(false);
}

bool StoreFile::is_in_place() const {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

// Where the file system has no such locks, every claim succeeds and every run counts as claimed.
bool StoreFile::claim(int64_t run_id) const {
  struct flock lock = lock_on(first_run_byte + run_id, 1, F_WRLCK);
  return fcntl(descriptor_, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool StoreFile::is_claimed(int64_t run_id) const {
  return is_locked_by_others(descriptor_, first_run_byte + run_id, 1).value_or(true);
}

}  // namespace runner
