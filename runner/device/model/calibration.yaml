# What `runner calibrate` runs. Each case isolates a figure of the model, and the metrics work the figures out.
# No size here is one that the shipped experiments use, so that they can test the model.
sweep:
  warps: [1, 2, 4, 8, 16, 32, 64]  # on every SM
  trial: [1, 2, 3]                 # copies drift, so each figure is the median of three
let:
  size: 96MiB
  n: size / 4
  calls: 500
  threads: gpu.sms * warps * 32
  block: 32 * min(warps, 4)
  some: 50_000
buffers:
  a: {type: f32, count: n}
  b: {type: f32, count: n}
  locked: {type: f32, count: n, memory: pinned}
  locked_too: {type: f32, count: n, memory: pinned}
  paged: {type: f32, count: n, memory: pageable}
  managed: {type: f32, count: n, memory: managed, reset: true}
  fresh: {bytes: 12MiB}
  fresh_locked: {bytes: 12MiB, memory: pinned}
  next: {type: u32, count: threads, fill: permutation}
  out: {type: u32, count: threads}
  x: {type: i32, count: threads}
  y: {type: i32, count: threads}
  z: {type: i32, count: threads}
  u: {type: i32, count: some, memory: pageable}
  v: {type: i32, count: some, memory: pageable}
  w: {type: i32, count: some, memory: pageable}
streams: [up, down]
events: {plain: {}, start: {}, stop: {}, sleeper: {blocking: true}}

cases:
  nothing: []
  launches: {repeat: calls, do: &small {launch: scale, grid: 1, block: 32, args: [a, b, 32, 1]}}
  launch_and_wait: {repeat: calls, do: [*small, sync: device]}
  records: {repeat: calls, do: {record: plain}}
  spinning_wait: [&spin {launch: spin, grid: 1, block: 1, args: [4ms]}, {record: plain}, {sync: plain}]
  blocking_wait: [*spin, {record: sleeper}, {sync: sleeper}]
  # Queued behind a long kernel, calls show their cost to the device in `between`.
  queued_nothing: [*spin, {record: start}, &stop [{record: stop}, {elapsed: between, from: start, to: stop}]]
  queued_launches: [*spin, {record: start}, {repeat: calls, do: *small}, *stop]
  queued_copies: [*spin, {record: start}, {repeat: calls, do: {copy: locked, to: a, count: 1}}, *stop]
  graph: {graph: {repeat: 4 * calls, do: *small}}
  callbacks: {repeat: 50, do: [*small, {callback: add_cpu, args: [u, v, w, 0, 0]}]}
  blocks: {launch: empty, grid: 1e6, block: 32}
  allocation: [alloc: fresh, free: fresh]
  pinning: [alloc: fresh_locked, free: fresh_locked]
  migration: {prefetch: managed}
  pinned_upload: &upload {copy: locked, to: a, stream: up}
  pinned_download: &download {copy: b, to: locked_too, stream: down}
  duplex: [*upload, *download]
  pageable_upload: {copy: paged, to: a}
  pageable_download: {copy: a, to: paged}
  host_copy: {copy: paged, to: locked}
  device_copy: {repeat: 10, do: {copy: a, to: b}}
  streaming: {repeat: 10, do: {launch: scale, threads: n, block: 256, args: [a, b, n, 1]}}
  add_on_cpu: {call: add_cpu, args: [u, v, w, some, 200]}
  trig_rounds: {launch: trig, threads: threads, block: block, args: [a, 12_000]}
  chase_rounds: {launch: chase, threads: threads, block: block, args: [next, out, threads, 6000]}
  iterate_rounds: {launch: iterate, threads: threads, block: block, args: [a, b, threads, 400_000]}
  add_rounds: {launch: add, threads: threads, block: block, args: [x, y, z, threads, 40_000]}
measure: {max_time: 60ms, min_samples: 10, trace: false}

metrics:
  call_us: at(issue, case='launches') / calls / 1us
  event_call_us: at(issue, case='records') / calls / 1us
  start_us: max(at(time, case='launch_and_wait') / calls / 1us - call_us - kernel_us - sync_us, 0.01)
  sync_us: at(time, case='nothing') / 1us
  blocking_sync_us: max((at(time, case='blocking_wait') - at(time, case='spinning_wait')) / 1us, sync_us)
  gpu_clock_us: max(at(between, case='queued_nothing') / 1us, 0.01)
  kernel_us: at(between, case='queued_launches') / calls / 1us
  copy_us: at(between, case='queued_copies') / calls / 1us
  blocks_per_us: 1e6 / (at(time, case='blocks') / 1us)
  graph_node_us: at(time, case='graph') / (4 * calls) / 1us
  callback_us: at(time, case='callbacks') / 50 / 1us
  alloc_us: at(time, case='allocation') / 2 / 1us
  pin_gb_per_s: 12MiB / at(time, case='pinning') / 1GB
  migrate_gb_per_s: size / at(time, case='migration') / 1GB
  pinned_upload_gb_per_s: size / at(time, case='pinned_upload') / 1GB
  pinned_download_gb_per_s: size / at(time, case='pinned_download') / 1GB
  duplex_gb_per_s: 2 * size / at(time, case='duplex') / 1GB
  pageable_upload_gb_per_s: size / at(time, case='pageable_upload') / 1GB
  pageable_download_gb_per_s: size / at(time, case='pageable_download') / 1GB
  host_copy_gb_per_s: size / at(time, case='host_copy') / 1GB
  memory_gb_per_s: 20 * size / at(time, case='device_copy') / 1GB
  kernel_gb_per_s: 20 * size / at(time, case='streaming') / 1GB
  cpu_adds_per_ns: some * 200 / (at(time, case='add_on_cpu') / 1ns)
  trig_round_ns: at(time, case='trig_rounds') / 12_000 / 1ns
  chase_round_ns: at(time, case='chase_rounds') / 6000 / 1ns
  iterate_round_ns: at(time, case='iterate_rounds') / 400_000 / 1ns
  add_round_ns: at(time, case='add_rounds') / 40_000 / 1ns
