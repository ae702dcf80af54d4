// C = A * B in single precision, where A is m x k, B is k x n, and all three are row-major. Every design choice is a
// template parameter; tune_gemm.yaml explains them, and its `where` lists what they must satisfy. There is no code for
// partial tiles, and indices have 32 bits. The file includes no header, so that NVRTC compiles it quickly.

// Floats that one instruction loads or stores.
template <int Width>
struct alignas(Width * sizeof(float)) Vector {
  float at[Width];
};

template <int Width>
__device__ Vector<Width> load(const float* from) {
  return *reinterpret_cast<const Vector<Width>*>(from);
}

template <int Width>
__device__ void store(float* to, Vector<Width> value) {
  *reinterpret_cast<Vector<Width>*>(to) = value;
}

// The threads of a block copy a tile together, several whole rows at a time. Each thread holds Count vectors on their
// way from global to shared memory, and these are Step rows apart.
template <int Step, int Width, int Count>
__device__ void fetch(Vector<Width> (&held)[Count], const float* from, int pitch) {
#pragma unroll
  for (int i = 0; i < Count; ++i) held[i] = load<Width>(from + i * Step * pitch);
}

template <int Step, int Pitch, bool Transposed, int Width, int Count>
__device__ void put(const Vector<Width> (&held)[Count], float* tile, int row, int column) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if constexpr (Transposed) {
#pragma unroll
      for (int w = 0; w < Width; ++w) tile[(column + w) * Pitch + row + i * Step] = held[i].at[w];
    } else {
      store(tile + (row + i * Step) * Pitch + column, held[i]);
    }
  }
}

// A block computes one tile of C, and each of its threads TM x TN elements of that tile. The block walks along k in
// steps of BK, and fetches the next tiles of A and B into registers while it multiplies those in shared memory.
template <int ThreadsX, int ThreadsY, int TM, int TN, int BK, int Width, int WarpX, bool Transposed, int Pad,
          int Stages, int Unroll, int Registers>
__global__ void __launch_bounds__((ThreadsX * ThreadsY), 65536 / (ThreadsX * ThreadsY * Registers))
    gemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n, int k) {
  constexpr int threads = ThreadsX * ThreadsY;
  constexpr int bm = ThreadsY * TM;
  constexpr int bn = ThreadsX * TN;
  constexpr int a_pitch = (Transposed ? bm : BK) + Pad;
  __shared__ alignas(16) float a_tiles[Stages][(Transposed ? BK : bm) * a_pitch];
  __shared__ alignas(16) float b_tiles[Stages][BK * bn];

  // A warp covers WarpX x 32 / WarpX threads' places. A thread's rows and columns come in groups of Width, and
  // neighbouring threads have neighbouring groups, so that they read different banks of shared memory.
  const unsigned thread = threadIdx.y * ThreadsX + threadIdx.x;
  const unsigned warp = thread / 32;
  const unsigned lane = thread % 32;
  const int first_column = (warp % (ThreadsX / WarpX) * WarpX + lane % WarpX) * Width;
  const int first_row = (warp / (ThreadsX / WarpX) * (32 / WarpX) + lane / WarpX) * Width;

  // This thread's part in copying the tiles.
  constexpr int a_step = threads * Width / BK;
  constexpr int b_step = threads * Width / bn;
  const int a_row = thread * Width / BK;
  const int a_column = thread * Width % BK;
  const int b_row = thread * Width / bn;
  const int b_column = thread * Width % bn;
  Vector<Width> a_held[bm / a_step];
  Vector<Width> b_held[BK / b_step];
  a += (blockIdx.y * bm + a_row) * k + a_column;
  b += b_row * n + blockIdx.x * bn + b_column;
  fetch<a_step>(a_held, a, k);
  fetch<b_step>(b_held, b, n);

  Vector<Width> sums[TM][TN / Width] = {};
#pragma unroll 1
  for (int left = k, stage = 0; left > 0; left -= BK, stage = (stage + 1) % Stages) {
    put<a_step, a_pitch, Transposed>(a_held, a_tiles[stage], a_row, a_column);
    put<b_step, bn, false>(b_held, b_tiles[stage], b_row, b_column);
    __syncthreads();
    if (left > BK) {
      a += BK;
      b += BK * n;
      fetch<a_step>(a_held, a, k);
      fetch<b_step>(b_held, b, n);
    }

#pragma unroll Unroll
    for (int p = 0; p < BK; ++p) {
      Vector<Width> from_b[TN / Width];
#pragma unroll
      for (int j = 0; j < TN / Width; ++j)
        from_b[j] = load<Width>(&b_tiles[stage][p * bn + first_column + j * ThreadsX * Width]);
#pragma unroll
      for (int i = 0; i < TM; ++i) {
        // The compiler merges these loads: along the rows if the tile is transposed, and otherwise along k.
        const int row = first_row + i / Width * ThreadsY * Width + i % Width;
        const float from_a = a_tiles[stage][Transposed ? p * a_pitch + row : row * a_pitch + p];
#pragma unroll
        for (int j = 0; j < TN; ++j) sums[i][j / Width].at[j % Width] += from_a * from_b[j / Width].at[j % Width];
      }
    }
    // With one stage, the next step overwrites the tiles that slower warps may still be reading.
    if constexpr (Stages == 1) __syncthreads();
  }

  c += (blockIdx.y * bm + first_row) * n + blockIdx.x * bn + first_column;
#pragma unroll
  for (int i = 0; i < TM; ++i) {
    const int row = i / Width * ThreadsY * Width + i % Width;
#pragma unroll
    for (int j = 0; j < TN / Width; ++j) store(c + row * n + j * ThreadsX * Width, sums[i][j]);
  }
}
