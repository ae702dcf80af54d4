# yaml-language-server: $schema=../schema/experiment.schema.json

# One multiply for each of 32,256 elements, launched 8,000 times, comes nowhere near the GPU's GFLOP/s.
question: Why does my kernel reach so little of the GPU's peak?

sweep:
  block: [32, 64, 256, 1024]
  cohorts: [1, 15, 150, 1500]  # how many launches the 15 million threads are split into
where:
  - cohorts == 1 or (case == 'large' and block == 256)
  - block == 256 or case in ['launches', 'large']
let:
  n: 15_000_000 if case == 'large' else 126 * 256
  m: n / cohorts
  launches: cohorts if case == 'large' else 8000
  has_fast_memory: gpu.peak_gb_per_s > 2500

buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}

cases:
  # The mistake: dim3(blocks, threads) as the grid. The kernel reads no y index, so 256 threads do each multiply.
  block_in_grid:
    - {repeat: launches, do: {launch: scale, grid: [n / block, block], block: block, args: [x, y, n, 0.5]}}
  launches: &launches
    - {repeat: launches, do: &kernel {launch: scale, threads: n, block: block, args: [x, y, n, 0.5]}}
  # Another mistake: the stream already orders the launches, and each sync leaves the GPU idle until the next launch.
  sync_each:
    - {repeat: launches, do: [*kernel, sync: device]}
  # A kernel this small is done before the next launch is made. A graph submits all the launches at once.
  graph:
    - graph: *launches
  # Enough work for one launch. The GPU starts blocks as it has room, so splitting the launch gains nothing.
  large:
    - for: i
      in: cohorts
      do: {launch: scale, threads: m, block: block, args: [x + i*m, y + i*m, m, 0.5]}

measure: {max_time: 300ms}
metrics:
  launch_us: time / launches / 1us
  gflop_per_s: m * launches / time / 1e9
  gb_per_s: 8 * gflop_per_s
  flops_of_peak: gflop_per_s / gpu.peak_gflop_per_s
  bytes_of_peak: gb_per_s / gpu.peak_gb_per_s

expect:
  # Passing the block size as the grid's y makes each launch several times as slow.
  - that: time > 2.5 * at(time, case='launches')
    if: case == 'block_in_grid'
  # A sync after each launch slows them down.
  - that: time > 1.4 * at(time, case='launches')
    if: case == 'sync_each'
  # A graph speeds them up.
  - that: time < 0.75 * at(time, case='launches')
    if: case == 'graph'
  # Launching is what takes the time, so the block size hardly matters.
  - that: (not has_fast_memory or bytes_of_peak < 0.1) and 0.6 < time / at(time, block=256) < 1.6
    if: case == 'launches'
  # With 8 bytes for each multiply, the kernel can approach the peak bandwidth, but never the peak GFLOP/s.
  - that: (gpu.peak_gb_per_s == 0 or bytes_of_peak > 0.3) and flops_of_peak < (0.01 if has_fast_memory else 0.02)
    if: case == 'large' and cohorts == 1 and block == 256
  # Blocks of 32 threads are too small to fill the GPU, though slow memory may hide that.
  - that: time > (2 if has_fast_memory else 0.9) * at(time, block=256)
    if: case == 'large' and block == 32
  # Splitting the work into many launches makes it several times as slow.
  - that: time > 3 * at(time, cohorts=1)
    if: cohorts >= (150 if has_fast_memory else 1500)
