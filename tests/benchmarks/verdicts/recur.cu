// Each round needs the one before, and nothing else takes long, so the time follows the number of rounds.
constexpr int rounds = 2000;

__global__ void recur(const float* in, float* out, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n) return;
  float value = in[i];
#pragma unroll 40
  for (int round = 0; round < rounds; ++round) value = value * 0.999F + 0.001F;
  out[i] = value;
}
