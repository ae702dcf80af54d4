// Kernel Tuner and the runner both compile this, with block_size_x, ITEMS and UNROLL as macros.
extern "C" __global__ void tuned(const float* in, float* out, int rounds) {
  constexpr int depth = UNROLL;
  for (int item = 0; item < ITEMS; ++item) {
    const unsigned i = (blockIdx.x * ITEMS + item) * block_size_x + threadIdx.x;
    float value = in[i];
#pragma unroll depth
    for (int round = 0; round < rounds; ++round) value = value * 0.999F + 0.001F;
    out[i] = value;
  }
}
