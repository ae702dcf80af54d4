sweep:
  block: [64, 128, 256, 512]
  items: [1, 2, 4, 8]
  unroll: {from: 1, to: 8}
let: {n: 2^22}
kernels:
  tuned: {file: tuned.cuh, defines: {block_size_x: block, ITEMS: items, UNROLL: unroll}}
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}
steps: {launch: tuned, grid: n / block / items, block: block, args: [x, y, 16]}
measure: {clock: gpu}
