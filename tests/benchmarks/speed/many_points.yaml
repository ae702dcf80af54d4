# The benchmark gives `thousand` as many values as it needs.
sweep:
  thousand: [0]
  rest: {from: 0, to: 999}
let:
  n: 200_000 + 1000 * thousand + rest
buffers:
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}
steps: {launch: scale, threads: n, block: 256, args: [x, y, n, 0.5]}
measure: {clock: gpu}
