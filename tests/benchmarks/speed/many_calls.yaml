let: {n: 2^26, m: n / 32}
buffers:
  input: {type: f32, count: n, memory: pinned, fill: {random: [0, 1]}}
  output: {type: f32, count: n, memory: pinned}
  x: {type: f32, count: n, fill: {random: [0, 1]}}
  y: {type: f32, count: n}
streams: {pool: {count: 32}}
cases:
  launches: {repeat: 8000, do: {launch: scale, grid: 126, block: 256, args: [x, y, 32256, 0.5]}}
  chunks:
    for: i
    in: 32
    do:
      - {copy: input + i*m, to: x + i*m, count: m, stream: "pool[i]"}
      - {launch: iterate, threads: m, block: 256, args: [x + i*m, y + i*m, m, 1000], stream: "pool[i]"}
      - {copy: y + i*m, to: output + i*m, count: m, stream: "pool[i]"}
