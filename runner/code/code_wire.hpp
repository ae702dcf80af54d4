// Serialization of the types in code.hpp and signature.hpp, for the compile cache, the worker and plan hashes.
#pragma once

#include "runner/code/code.hpp"
#include "runner/support/wire.hpp"

namespace runner {

RUNNER_WIRE_FIELDS(FormalParameter, name, form, type, size, alignment, read_only, extent, fields, field_alignments,
                   to_pointers)
RUNNER_WIRE_FIELDS(PythonParameters, text, positional, by_keyword, required, takes_more_positional, takes_more_keywords)
RUNNER_WIRE_FIELDS(Signature, name, parameters, python)
RUNNER_WIRE_FIELDS(CodeFile, on_host, folder, path, inline_source, first_line, defines, include, options, libraries,
                   compiler, other_paths, interpreter)
RUNNER_WIRE_FIELDS(Recipe, file, routines, variables, kernels)
RUNNER_WIRE_FIELDS(SourceLine, file, line, text)
RUNNER_WIRE_FIELDS(LineTable, lines, functions)
RUNNER_WIRE_FIELDS(PointerUse, reads, writes, escapes)
RUNNER_WIRE_FIELDS(CodeFacts, hash, registers, shared_bytes, local_bytes, spill_bytes, max_threads, cluster,
                   needs_cluster, ignores_thread_index, ignores_block_index, only_plain_arithmetic, computes_in_f32,
                   computes_in_f64, may_write_variables, uses_dynamic_shared, launches_kernels, uses_heap, pointer_uses,
                   local_memory, widens_to_f64, debug_build)
RUNNER_WIRE_FIELDS(Routine, symbol, signature, facts, returns)
RUNNER_WIRE_FIELDS(Variable, symbol, bytes, element)
RUNNER_WIRE_FIELDS(SharedLibrary, path, soname)
RUNNER_WIRE_FIELDS(Compiled, error, log, unfit, lost_macro, compiler, binary, code_hash, lines, routines, variables,
                   has_state, writable_variables, has_device_variables, uses_cuda, warnings, libraries, sources,
                   binaries)

}  // namespace runner
