sweep:
  n: [2^16, 2^20, 2^24, 2^26]
  block: [64, 256, 1024]
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}
steps: {launch: scale, threads: n, block: block, args: [x, y, n, 0.5]}
measure: {clock: gpu, cache: dirty}
