name: own_kernels
question: Do kernels of 2 µs to 1 ms keep their times from process to process?

sweep: {n: [2**12, 2**21, 2**22, 2**24]}
kernels:
  recur: {file: recur.cu}
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}

cases:
  own: {launch: recur, threads: n, block: 256, args: [x, y, n], flops: 4000 * n}
  memory_bound: &scale {launch: scale, threads: n, block: 256, args: [x, y, n, 0.5]}
  many: {repeat: 20, do: [*scale]}

measure: {clock: gpu, max_time: 30ms}
