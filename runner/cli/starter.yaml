question: Which block size scales an array fastest?

# Every combination of these values is a point, and is measured.
sweep:
  n: [2^20, 2^24]
  block: [32, 128, 512]

# Buffers are in device memory, unless you add `memory: pinned`, `pageable`, `managed` or another kind.
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}

# `scale` is built in. To launch a kernel of yours, declare it, and put its name after `launch`:
#   kernels:
#     mine: {file: my_kernels.cu, name: my_kernel}

# The steps to time. `bytes` is what the kernel reads and writes, and adds a column of GB/s to the table.
steps:
  - {launch: scale, threads: n, block: block, args: [x, y, n, 0.5], bytes: 8 * n}

# Time the kernel alone. Without this line, the time includes launching and waiting, as it would in a program.
measure: {clock: gpu}

# Speed-ups are against the point with the same n and a block of 32. Every point must compute the same y as that one.
baseline: {block: 32}
verify: {buffer: y}
