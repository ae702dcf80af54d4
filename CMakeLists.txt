# Builds the runner: finds the CUDA toolkit, sets the options for every target, and adds the source folders.

# Not 3.25: asked for that, the FindCUDAToolkit of Debian 12 fails where nvToolsExt is missing, as it is from CUDA 13.
cmake_minimum_required(VERSION 3.24)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The toolkit is the first with an nvcc among $CUDACXX, $CUDA_HOME, $CUDA_PATH, the PATH, the one that scripts/setup
# installs, and /usr/local/cuda. scripts/setup and runner/support/toolkit.cpp search in the same order.
if(DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER $ENV{CUDACXX} CACHE FILEPATH "nvcc")
endif()
find_program(CMAKE_CUDA_COMPILER nvcc REQUIRED HINTS ENV CUDA_HOME ENV CUDA_PATH
             PATHS ${CMAKE_CURRENT_SOURCE_DIR}/.cuda/toolkit /usr/local/cuda PATH_SUFFIXES bin NO_CMAKE_SYSTEM_PATH)

# Machine code for each GPU from Volta on that the toolkit knows, and PTX for later ones. An sm_86 would run the code of
# sm_80 too, but that leaves half of its floating-point units idle.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" CMAKE_CUDA_ARCHITECTURES ${known})
  list(FILTER CMAKE_CUDA_ARCHITECTURES EXCLUDE REGEX "^[3-6].$")
  list(SORT CMAKE_CUDA_ARCHITECTURES COMPARE NATURAL)
  list(POP_BACK CMAKE_CUDA_ARCHITECTURES newest)
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES APPEND -real)
  list(APPEND CMAKE_CUDA_ARCHITECTURES ${newest})
endif()

project(runner VERSION 0.2.0 LANGUAGES CXX CUDA)

option(RUNNER_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(RUNNER_TESTS "Build the tests and benchmarks" ON)
# Most of a file's time goes into library headers, so this builds three times as fast. The price: the files of one
# folder can't have private names that clash.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# CMake 3.25 can't ask nvcc for C++20.
set(CMAKE_CUDA_STANDARD 17)
# The worker is also built as a library, for Python to load.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RUNNER_WARNINGS_AS_ERRORS})

# ccache is used if it is installed. With CCACHE_BASEDIR, a copy of the sources in another folder gets the same objects
# from the cache, which spares tests/install/check a full build.
find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/sanitizers.cmake)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-fno-semantic-interposition>")
# With the static libraries, this makes one binary that can be copied to any machine with a GPU. AddressSanitizer
# has to step in between the program and these two.
if(NOT RUNNER_SANITIZE AND NOT RUNNER_FUZZ)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

add_subdirectory(kernels)
add_subdirectory(runner)
include(cmake/install.cmake)
if(RUNNER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
