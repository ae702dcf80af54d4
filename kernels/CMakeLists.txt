add_library(kernels STATIC builtin.cu fill.cu gate.cu)
target_link_libraries(kernels PUBLIC CUDA::cudart_static)
