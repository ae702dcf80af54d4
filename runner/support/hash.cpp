#include "runner/support/hash.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace runner {

std::string hash_text(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace runner
