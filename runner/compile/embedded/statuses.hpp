// Compiled after a user's host functions, whose includes tell whether they use the CUDA runtime. They have a runtime of
// their own, so the runner's doesn't know of a launch that failed in them.
extern "C" const char* runner_problem() {
#ifdef __CUDA_RUNTIME_API_H__
  const cudaError_t runner_status = cudaGetLastError();
  if (runner_status != cudaSuccess) runner_probe::report("CUDA gave an error: ", cudaGetErrorString(runner_status));
#endif
  return runner_probe::take_problem();
}

#ifdef __CUDACC__
// Any kernel leads the runner to the device code that it is part of, and so to that code's variables.
static __global__ void runner_anchor() {}
extern "C" void* runner_any_kernel() { return runner_probe::handle_of(runner_anchor); }
#endif
