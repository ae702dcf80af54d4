#include "runner/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <system_error>

namespace runner {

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
