# yaml-language-server: $schema=../schema/experiment.schema.json

# Tunes a single-precision matrix product. Each shape has over 50,000 variants, and the search tries 128.
question: Which variant of my matrix product is fastest for each shape, and how near is it to cuBLAS?

sweep:
  shape:
    - {m: 2048, n: 2048, k: 2048}
    - {m: 512, n: 1024, k: 4096}  # too few large tiles to fill the GPU
    - {m: 4096, n: 2048, k: 256}  # a short loop, so its start and the stores count
  threads_x: [8, 16, 32]  # the block
  threads_y: [8, 16, 32]
  tm: [2, 4, 8, 16]       # the rows and columns of C that one thread computes
  tn: [2, 4, 8, 16]
  bk: [8, 16, 32]         # the step along k
  width: [1, 2, 4]        # floats in one load or store
  warp_x: [4, 8, 16]      # a warp covers warp_x by 32 / warp_x threads' places
  transposed: [0, 1]      # whether A's tile is transposed in shared memory
  pad: [0, 4]             # floats after each row of that tile, against bank conflicts
  stages: [1, 2]          # copies of the tiles in shared memory; the second saves a barrier
  unroll: [2, 4, 8, 16]   # of the loop over one step
  registers: [128, 256]   # the launch bounds leave room for this many in each thread

let:
  work: 2 * m * n * k
  threads: threads_x * threads_y
  bm: threads_y * tm      # the rows and columns of C that one block computes
  bn: threads_x * tn
  prefetched: (bm + bn) * bk // threads
  a_floats: bm * bk + pad * (bk if transposed == 1 else bm)

where:
  # The tiles divide the matrices, and the threads share each tile evenly, in whole vectors and whole rows.
  - m % bm == 0 and n % bn == 0 and k % bk == 0
  - width <= tm and width <= tn
  - threads * width <= bm * bk and bn <= threads * width <= bn * bk
  - warp_x <= threads_x
  - unroll <= bk
  # The block fits into the registers and into static shared memory.
  - threads * registers <= 65536
  - tm * tn + prefetched + 32 <= registers
  - 4 * stages * (a_floats + bk * bn) <= 48 * 1024
  # The unrolled code is short, since a round of the search waits for its slowest compilation.
  - tm * tn * unroll <= 512
  - prefetched <= 16 * width

kernels:
  gemm:
    file: tune_gemm/gemm.cu
    # NVRTC addresses shared memory differently from nvcc, so `auto` would choose nvcc, which is much slower. If your
    # program is built with nvcc, remove this line to tune exactly the code that it gets.
    compiler: nvrtc
    template: [threads_x, threads_y, tm, tn, bk, width, warp_x, transposed, pad, stages, unroll, registers]
functions:
  gemm_cublas: {file: tune_gemm/reference.cpp, libraries: [cublas]}

buffers:
  a: {type: f32, count: m * k, fill: {random: [-1, 1]}}
  b: {type: f32, count: k * n, fill: {random: [-1, 1]}}
  c: {type: f32, count: m * n}

cases:
  mine:
    - {launch: gemm, grid: [n / bn, m / bm], block: [threads_x, threads_y], args: [a, b, c, n, k], flops: work}
  # This case uses no tuning parameter, so it is measured once for each shape.
  cublas:
    - {call: gemm_cublas, args: [a, b, c, m, n, k, default], flops: work}

measure: {clock: gpu}
baseline: {case: cublas}
# The kernel and cuBLAS may add in different orders, and the rounding error grows with k. A typical term is 0.25, so
# one that is missing or wrong is far outside this tolerance.
verify: {buffer: c, atol: k * 3e-7}

best:
  over: [threads_x, threads_y, tm, tn, bk, width, warp_x, transposed, pad, stages, unroll, registers]
  if: case == 'mine'
search: {max_points: 128}

expect:
  # A thread with at most 8 elements of C waits for shared memory, and stays well behind cuBLAS.
  - that: speedup < 0.7
    if: case == 'mine' and m == 2048 and tm * tn <= 8
  # Nothing beats the GPU's peak without tensor cores, so cuBLAS isn't using them.
  - gflop_per_s < gpu.peak_gflop_per_s
