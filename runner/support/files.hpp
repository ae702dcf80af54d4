#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace runner {

// Nothing if it can't be read, or is no regular file.
std::optional<std::string> read_file(const std::filesystem::path& path);
// Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view bytes);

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
