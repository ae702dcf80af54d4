// Reading and writing whole files, and temporary folders.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace runner {

// The contents of a file. Empty if it can't be read or isn't a regular file.
std::optional<std::string> read_file(const std::filesystem::path& path);
// Writes a file in place, which is good enough for scratch files. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view bytes);
// Writes a file atomically, so that the old contents survive a full disk. Use it for the user's files. It follows
// symbolic links and keeps the old file's permissions; a pipe or a device is written to directly. Throws
// std::system_error.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

// Prints to standard error and ignores failures: a run must not end just because nobody can read its progress.
void print_to_stderr(std::string_view text) noexcept;

// A new folder under the system's temporary folder. The destructor removes it with its contents.
class TemporaryFolder {
 public:
  // Throws std::system_error.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace runner
