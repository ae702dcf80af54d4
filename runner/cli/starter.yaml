question: Which block size scales an array fastest?

# Every combination of these values is a point, and is measured.
sweep:
  n: [2^20, 2^24]
  block: [32, 128, 512]

# They are on the device, unless `memory` says pinned, pageable, managed...
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}

# `scale` is built in. To launch a kernel of yours, declare it, and put its name after `launch`:
#   kernels:
#     mine: {file: my_kernels.cu, name: my_kernel}

# What is timed. With `bytes`, the table has GB/s.
steps:
  - {launch: scale, threads: n, block: block, args: [x, y, n, 0.5], bytes: 8 * n}

# The kernel's own time. Leave this out for the time that a program would see.
measure: {clock: gpu}

# Speed-ups are against the same point with this block size, whose result must also be the same.
baseline: {block: 32}
verify: {buffer: y}
