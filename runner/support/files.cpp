#include "runner/support/files.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <random>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

namespace runner {
namespace {

// Follows symbolic links. Unlike std::filesystem::canonical, it works when the final target doesn't exist yet.
std::filesystem::path behind_links(std::filesystem::path path) {
  while (is_symlink(path)) path = path.parent_path() / read_symlink(path);
  return path;
}

// Creates a file with the permissions of `old`. On failure, returns false with the cause in errno. The fsync is needed
// because some file systems report a full disk only then.
bool write_new_file(const std::filesystem::path& path, std::string_view bytes,
                    const std::filesystem::file_status& old) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "wxe"), std::fclose);
  if (!file) return false;
  if (exists(old)) fchmod(fileno(file.get()), static_cast<mode_t>(old.permissions()));
  return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0 &&
         fsync(fileno(file.get())) == 0;
}

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
  std::error_code unreadable;
  const auto size = std::filesystem::file_size(path, unreadable);
  if (unreadable) return std::nullopt;
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return std::nullopt;
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  if ((std::ofstream(path, std::ios::binary) << bytes).flush()) return;
  throw std::system_error(errno, std::generic_category(), "can't write " + path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::file_status old = status(path);
  if (exists(old) && !is_regular_file(old)) return write_file(path, bytes);
  const std::filesystem::path target = behind_links(path);
  const std::filesystem::path unfinished = target.parent_path() / (".runner-" + std::to_string(std::random_device()()));
  const bool may_replace = !exists(old) || access(target.c_str(), W_OK) == 0;
  if (may_replace && write_new_file(unfinished, bytes, old) && std::rename(unfinished.c_str(), target.c_str()) == 0)
    return;
  const int cause = errno;
  unlink(unfinished.c_str());
  throw std::system_error(cause, std::generic_category(), "can't write " + path.string());
}

void print_to_stderr(std::string_view text) noexcept {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "runner-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "can't make " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace runner
