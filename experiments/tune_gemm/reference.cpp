// The same product by cuBLAS, as the baseline. Its default math mode is plain single precision, without TF32.
#include <cublas_v2.h>

// cuBLAS is column-major, so a row-major C = A * B is B * A to it. A status other than success fails the point.
cublasStatus_t gemm_cublas(const float* a, const float* b, float* c, int m, int n, int k, cudaStream_t stream) {
  // Made in the warm-up pass, and kept.
  static cublasHandle_t handle = nullptr;
  cublasStatus_t status = handle == nullptr ? cublasCreate(&handle) : CUBLAS_STATUS_SUCCESS;
  if (status == CUBLAS_STATUS_SUCCESS) status = cublasSetStream(handle, stream);
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  const float one = 1;
  const float zero = 0;
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
}
