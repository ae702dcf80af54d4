name: quiet_kernels
question: Do kernels keep their times from night to night?

sweep: {n: [2**20, 2**22]}
kernels:
  recur: {file: recur.cu}
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}

cases:
  own: {launch: recur, threads: n, block: 256, args: [x, y, n], flops: 4000 * n}
  memory_bound: {launch: scale, threads: n, block: 256, args: [x, y, n, 0.5]}
  few_ticks: {launch: empty, grid: 1, block: 32}

measure: {clock: gpu, max_time: 20ms, trace: false}
