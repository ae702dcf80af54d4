# yaml-language-server: $schema=../schema/experiment.schema.json

# matmul.cu is an ordinary program, with a main() and a static template in a namespace. It is used as it is.
question: Which tile suits my matrix product, and how far is it from cuBLAS?

sweep:
  n: [500, 2048]
  tile: [8, 16, 32]

kernels:
  tiled:
    file: own_kernel/matmul.cu
    name: demo::matmul
    template: [float, tile]
functions:
  matmul_cublas: {file: own_kernel/reference.cpp, libraries: [cublas]}

buffers:
  a: {type: f32, count: n * n, fill: {random: [0, 1]}}
  b: {type: f32, count: n * n, fill: {random: [0, 1]}}
  c: {type: f32, count: n * n}

cases:
  mine:
    - {launch: tiled, threads: [n, n], block: [tile, tile], args: [a, b, c, n], flops: 2 * n**3}
  cublas:
    - {call: matmul_cublas, args: [a, b, c, n, default], flops: 2 * n**3}

measure: {clock: gpu}
baseline: {case: cublas}
# The kernel and cuBLAS add in different orders, so their results are rounded differently.
verify: {buffer: c, rtol: 1e-4}

expect:
  # A larger tile reads each element from memory fewer times.
  - that: time < 0.8 * at(time, tile=8)
    if: case == 'mine' and n == 2048 and tile >= 16
  # Even so, cuBLAS is more than twice as fast.
  - that: speedup < 0.5
    if: case == 'mine' and n == 2048
