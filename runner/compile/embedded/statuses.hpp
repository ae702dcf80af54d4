// Compiled after a user's host functions, whose includes tell which libraries they use. A call that failed returns
// early, and that time must not be taken for a result.
#ifdef __CUDA_RUNTIME_API_H__
namespace runner_probe {
inline void operator,(cudaError_t runner_status, Result) {
  if (runner_status != cudaSuccess) report("CUDA gave an error: ", cudaGetErrorString(runner_status));
}
}  // namespace runner_probe
#endif

#ifdef CUBLAS_API_H_
namespace runner_probe {
inline void operator,(cublasStatus_t runner_status, Result) {
  if (runner_status != CUBLAS_STATUS_SUCCESS) report("cuBLAS gave an error: ", cublasGetStatusString(runner_status));
}
}  // namespace runner_probe
#endif

extern "C" const char* runner_problem() {
#ifdef __CUDA_RUNTIME_API_H__
  // The functions have a CUDA runtime of their own, so the runner's doesn't know of a launch that failed in them.
  cudaGetLastError(), runner_probe::Result();
#endif
  return runner_probe::take_problem();
}
