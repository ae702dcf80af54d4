#pragma once

#include "runner/compile/code.hpp"
#include "runner/support/wire.hpp"

namespace runner {

RUNNER_WIRE_FIELDS(Formal, name, form, type, size, alignment, read_only, extent, fields, field_alignments)
RUNNER_WIRE_FIELDS(Signature, name, parameters)
RUNNER_WIRE_FIELDS(CodeFile, on_host, folder, path, inline_source, first_line, defines, include, options, libraries)
RUNNER_WIRE_FIELDS(Recipe, file, routines, variables)
RUNNER_WIRE_FIELDS(CodeFacts, hash, registers, shared_bytes, local_bytes, spill_bytes, max_threads,
                   ignores_thread_index, ignores_block_index, only_plain_arithmetic, may_write_variables)
RUNNER_WIRE_FIELDS(Routine, symbol, signature, facts)
RUNNER_WIRE_FIELDS(Variable, symbol, bytes, element)
RUNNER_WIRE_FIELDS(Compiled, error, log, compiler, binary, routines, variables, has_state, uses_cuda, sources)

}  // namespace runner
