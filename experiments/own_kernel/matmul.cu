// C = A * B for square, row-major matrices. It runs by itself too: nvcc matmul.cu && ./a.out
#include <cstdio>
#include <vector>

namespace demo {

// A block works out one tile of C, from tiles of A and B that it passes through shared memory.
template <typename T, int Tile>
static __global__ void matmul(const T* a, const T* b, T* c, int n) {
  __shared__ T a_tile[Tile][Tile];
  __shared__ T b_tile[Tile][Tile];
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const int column = static_cast<int>(blockIdx.x) * Tile + x;
  const int row = static_cast<int>(blockIdx.y) * Tile + y;
  T sum = 0;
  for (int start = 0; start < n; start += Tile) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : T(0);
    b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : T(0);
    __syncthreads();
    for (int k = 0; k < Tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

}  // namespace demo

int main() {
  const int n = 64;
  std::vector<float> host(static_cast<size_t>(n) * n, 1);
  const size_t bytes = host.size() * sizeof(float);
  float* ones = nullptr;
  float* product = nullptr;
  cudaMalloc(&ones, bytes);
  cudaMalloc(&product, bytes);
  cudaMemcpy(ones, host.data(), bytes, cudaMemcpyHostToDevice);
  demo::matmul<float, 16><<<dim3(n / 16, n / 16), dim3(16, 16)>>>(ones, ones, product, n);
  const cudaError_t error = cudaMemcpy(host.data(), product, bytes, cudaMemcpyDeviceToHost);
  std::printf("%s: c[0] is %g, and should be %d\n", cudaGetErrorString(error), host[0], n);
  return error == cudaSuccess && host[0] == static_cast<float>(n) ? 0 : 1;
}
