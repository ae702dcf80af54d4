option(RUNNER_SANITIZE "Build the host code with AddressSanitizer and UBSan" OFF)
option(RUNNER_FUZZ "Do that, and build the libFuzzer targets, which needs clang" OFF)

if(RUNNER_FUZZ)
  set(sanitizer_options -O1 -fsanitize=fuzzer-no-link)
elseif(RUNNER_SANITIZE)
  # These four go around every use of a pointer, and take a third of the build's time. AddressSanitizer still stops
  # at a null or wild one.
  set(sanitizer_options -Og -fno-sanitize=null,alignment,vptr,pointer-overflow)
  # Checking each memory access in a call, instead of inline, finds the same faults and compiles a quarter faster.
  list(APPEND sanitizer_options $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  # GCC's shared UBSan ignores log_path, which is how scripts/sanitize hears from child processes.
  add_link_options("$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
else()
  return()
endif()

set(sanitizers -fsanitize=address,undefined,float-cast-overflow)
list(PREPEND sanitizer_options ${sanitizers} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizer_options}>")
add_link_options(${sanitizers})
