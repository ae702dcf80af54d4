#pragma once

#include "runner/compile/elf.hpp"

namespace runner {

// Their symbols. The probe's variables are left out, and so are the compiler's tables and strings.
Words kernels_in(const Elf& cubin);
Words variables_in(const Elf& cubin);
Words writable_variables_in(const Elf& cubin);

// Its parameters are known by their sizes alone. `log` is what ptxas said with -v, if anything.
Routine read_kernel(const Elf& cubin, const std::string& symbol, std::string_view log);

}  // namespace runner
