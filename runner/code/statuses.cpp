#include "runner/code/statuses.hpp"

#include <algorithm>
#include <array>

#include "runner/support/text.hpp"

namespace runner {

const StatusType* find_status_type(std::string_view type) {
  static constexpr auto types = std::to_array<StatusType>({
      {"cudaError_enum", "the CUDA driver"},
      {"cudaError", "CUDA"},
      {"cublas", "cuBLAS", "cublasGetStatusString"},
      {"cudnn", "cuDNN", "cudnnGetErrorString"},
      {"cudss", "cuDSS"},
      {"cudensitymat", "cuQuantum"},
      {"cufft", "cuFFT"},
      {"CUfile", "cuFile"},
      {"CUpti", "CUPTI"},
      {"curand", "cuRAND"},
      {"cusolver", "cuSOLVER"},
      {"cusparse", "cuSPARSE", "cusparseGetErrorString"},
      {"custatevec", "cuStateVec", "custatevecGetErrorString"},
      {"cutensornet", "cuTensorNet", "cutensornetGetErrorString"},
      {"cutensor", "cuTENSOR", "cutensorGetErrorString"},
      {"cutlass::", "CUTLASS"},
      {"nccl", "NCCL", "ncclGetErrorString"},
      {"Npp", "NPP"},
      {"nvcomp", "nvCOMP"},
      {"nvFatbin", "nvFatbin"},
      {"nvJitLink", "nvJitLink"},
      {"nvjpeg", "nvJPEG"},
      {"nvml", "NVML", "nvmlErrorString"},
      {"nvPTXCompile", "the PTX compiler"},
      {"nvrtc", "NVRTC", "nvrtcGetErrorString"},
      {"nvtiff", "nvTIFF"},
      {"nvvm", "NVVM", "nvvmGetErrorString"},
      {"Optix", "OptiX"},
  });
  // The libraries have other enumerations too, such as cublasMath_t.
  const std::string lower = lowercase(type);
  const auto has = [&](const char* word) { return lower.find(word) != std::string::npos; };
  if (std::ranges::none_of(std::array{"status", "result", "error", "return"}, has)) return nullptr;
  const auto* found =
      std::ranges::find_if(types, [&](const StatusType& known) { return type.starts_with(known.prefix); });
  return found != types.end() ? found : nullptr;
}

}  // namespace runner
