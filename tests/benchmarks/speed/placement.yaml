# The same kernel on the same amount of data, at twelve places in two large buffers.
sweep:
  n: [2^16, 2^18, 2^20, 2^22, 2^24]
  place: {from: 0, to: 11}
let: {offset: place * 9 * 2^19}
buffers:
  x: {type: f32, count: 2^27, fill: {random: [0, 1]}}
  y: {type: f32, count: 2^27}
steps: {launch: scale, threads: n, block: 256, args: [x + offset, y + 2 * offset, n, 0.5]}
measure: {clock: gpu, cache: dirty}
