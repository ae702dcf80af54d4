#pragma once

#include <string>

namespace runner {

struct Finding {
  std::string code, message, remedy;
};

}  // namespace runner
