question: Do copies and launches, which drift with the host, stay clear of verdicts?

sweep: {memory: [pinned, pageable], size: [1MB, 16MB]}
let: {copied: size, n: size // 4}
kernels:
  recur: {file: recur.cu}
buffers:
  host: {bytes: copied, memory: memory}
  device: {bytes: copied}
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}
streams: [compute, transfer]

cases:
  upload: {copy: host, to: device, stream: transfer}
  download: &download {copy: device, to: host, stream: transfer}
  own: &own {launch: recur, threads: n, block: 256, args: [x, y, n], flops: 4000 * n, stream: compute}
  both: [*own, *download]
  launches: {repeat: 20, do: [{launch: empty, grid: 1, block: 32}]}

measure: {max_time: 30ms}
