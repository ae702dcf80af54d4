#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace runner {

// Nothing if it can't be read, or is no regular file.
std::optional<std::string> read_file(const std::filesystem::path& path);
// For scratch files. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view bytes);
// For a user's files: it is written whole or not at all, so on a full disk the old one stays. A link is followed, the
// old file's permissions are kept, and a pipe or device is simply written to. Throws std::system_error.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

// Failures are ignored: a run must not end because nobody can read its progress or its warnings.
void print_to_stderr(std::string_view text) noexcept;

// Removed with its contents when its owner goes.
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
