# Each case isolates one figure of runner/device/model/h100.json; docs/model.md says how they follow from the times.
question: What do a model's figures measure on this GPU?

let:
  size: 256MiB
  n: size / 4
  full: gpu.sms * gpu.max_threads_per_sm * 8
buffers:
  a: {type: f32, count: n}
  b: {type: f32, count: n}
  locked: {type: f32, count: n, memory: pinned}
  paged: {type: f32, count: n, memory: pageable}
  next: {type: u32, count: 100_000, fill: permutation}
  out: {type: u32, count: 100_000}
  wide: {type: u32, count: full, fill: permutation}
  wide_out: {type: u32, count: full}
  x: {type: i32, count: full}
  y: {type: i32, count: full}
  z: {type: i32, count: full}
events:
  e:
  sleeper: {blocking: true}

cases:
  nothing: []
  one_launch: &empty {launch: empty, grid: 1, block: 1}
  launches: {repeat: 500, do: *empty}
  records: {repeat: 500, do: {record: e}}
  spinning_wait: [&spin {launch: spin, grid: 1, block: 1, args: [1ms]}, {record: e}, {sync: e}]
  blocking_wait: [*spin, {record: sleeper}, {sync: sleeper}]
  small_copy: {copy: locked, to: a, count: 1}
  blocks: {launch: empty, grid: 1e6, block: 32}
  pinned_upload: {copy: locked, to: a}
  pinned_download: {copy: a, to: locked}
  pageable_upload: {copy: paged, to: a}
  pageable_download: {copy: a, to: paged}
  host_copy: {copy: paged, to: locked}
  memory: {copy: a, to: b}
  trig_alone: {launch: trig, grid: 1, block: 64, args: [a, 10_000]}
  trig_full: {launch: trig, threads: full, block: 256, args: [a, 1000]}
  chase_alone: {launch: chase, threads: 100_000, block: 256, args: [next, out, 100_000, 10_000]}
  chase_full: {launch: chase, threads: full, block: 256, args: [wide, wide_out, full, 1000]}
  iterate_alone: {launch: iterate, grid: 1, block: 32, args: [a, b, 32, 1e6]}
  iterate_full: {launch: iterate, threads: full, block: 256, args: [a, b, full, 10_000]}
  add_alone: {launch: add, grid: 1, block: 32, args: [x, y, z, 32, 10_000]}
  add_full: {launch: add, threads: full, block: 256, args: [x, y, z, full, 1000]}
measure: {max_time: 300ms}
