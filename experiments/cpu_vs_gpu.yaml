# yaml-language-server: $schema=../schema/experiment.schema.json

# 65,530 integers are added on the CPU and on the GPU, and the addition is repeated `rounds` times to add work.
question: Why does the GPU barely beat the CPU, and where does it start to win?

sweep:
  rounds: [1, 10, 100, 1000, 65_000]
  block: [1, 32, 128, 1024]  # 1 is the mistake: <<<n, 1>>> uses one of a warp's 32 lanes
where: block in [1, 128] or (rounds == 65_000 and case != 'gpu_with_copies')
let:
  n: 65_530

functions:
  # The other mistake. Every round writes the same sums, so the optimiser keeps just one.
  add_folded:
    source: |
      void add_folded(const int* __restrict__ a, const int* __restrict__ b, int* __restrict__ c, int n, int rounds) {
        for (int i = 0; i < n; ++i)
          for (int round = 0; round < rounds; ++round) c[i] = a[i] + b[i];
      }
    options: [-O3]

buffers:
  a:   {type: i32, count: n, memory: pinned, fill: {each: -i}}
  b:   {type: i32, count: n, memory: pinned, fill: {random: [0, 1e6]}}
  sum: {type: i32, count: n, memory: pinned}
  gpu_a:   {type: i32, count: n}
  gpu_b:   {type: i32, count: n}
  gpu_sum: {type: i32, count: n}

setup: &upload [{copy: a, to: gpu_a}, {copy: b, to: gpu_b}]
cases:
  cpu:
    - {call: add_cpu, args: [a, b, sum, n, rounds]}
  cpu_folded:
    - {call: add_folded, args: [a, b, sum, n, rounds], estimate: 10us}
  gpu:
    - &kernel {launch: add, threads: n, block: block, args: [gpu_a, gpu_b, gpu_sum, n, rounds]}
  gpu_with_copies:
    - *upload
    - *kernel
    - &download {copy: gpu_sum, to: sum}
before_verify: {<<: *download, if: case == 'gpu'}

measure: {max_time: 200ms, trace: "case in ['gpu', 'gpu_with_copies']"}
baseline: {case: cpu}
verify: {buffer: sum}

expect:
  # One round is too little work to pay for the copies.
  - that: speedup < 1
    if: case == 'gpu_with_copies' and rounds == 1
  # From 100 rounds on, full warps win even counting the copies.
  - that: speedup > 3
    if: case == 'gpu_with_copies' and rounds >= 100 and block == 128
  # Blocks of one thread are over ten times as slow as full warps.
  - that: time > 10 * at(time, block=128)
    if: case == 'gpu' and block == 1 and rounds >= 1000
  # 65,000 rounds in the time of one: a CPU that seems to beat the GPU may not be doing the work.
  - that: time < 3 * at(time, rounds=1) and time < at(time, case='gpu')
    if: case == 'cpu_folded' and rounds == 65_000 and block == 128
