#include "runner/support/hash.hpp"

#include <filesystem>
#include <fstream>
#include <memory>

#include <fmt/format.h>
#include <xxhash.h>

namespace runner {

std::string hash_text(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::optional<std::string> hash_file(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return std::nullopt;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  std::ifstream file(path, std::ios::binary);
  for (std::string piece(1 << 20, '\0'); file;) {
    file.read(piece.data(), std::ssize(piece));
    XXH3_64bits_update(state.get(), piece.data(), static_cast<size_t>(file.gcount()));
  }
  if (!file.eof()) return std::nullopt;
  return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

}  // namespace runner
