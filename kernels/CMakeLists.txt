add_library(kernels STATIC builtin.cu fill.cu gate.cu memory.cu host.cpp)
target_link_libraries(kernels PUBLIC CUDA::cudart_static)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS builtin.cu)
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/builtin.cu source_hash)
string(SUBSTRING ${source_hash} 0 16 source_hash)
# -O3, so that the CPU has its vector instructions when it is compared with the GPU.
set_source_files_properties(host.cpp PROPERTIES COMPILE_OPTIONS -O3 COMPILE_DEFINITIONS
  "KERNELS_HASH=\"${source_hash}\";KERNELS_COMPILER=\"nvcc ${CMAKE_CUDA_COMPILER_VERSION}\"")
