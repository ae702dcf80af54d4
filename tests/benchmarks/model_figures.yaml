# Each case isolates one figure of a model file, and the metrics work the figures out. Every point has all of them:
#   runner tests/benchmarks/model_figures.yaml --format json
question: What are this GPU's figures for a model file?

let:
  size: 256MiB
  n: size / 4
  calls: 500
  nodes: 100_000
  full: gpu.sms * gpu.max_threads_per_sm * 8
buffers:
  a: {type: f32, count: n}
  b: {type: f32, count: n}
  locked: {type: f32, count: n, memory: pinned}
  paged: {type: f32, count: n, memory: pageable}
  next: {type: u32, count: nodes, fill: permutation}
  out: {type: u32, count: nodes}
  x: {type: i32, count: full}
  y: {type: i32, count: full}
  z: {type: i32, count: full}
  fresh: {bytes: 16MiB}
  fresh_locked: {bytes: 16MiB, memory: pinned}
  managed: {type: f32, count: n, memory: managed, reset: true}
  u: {type: i32, count: nodes, memory: pageable}
  v: {type: i32, count: nodes, memory: pageable}
events: {plain: {}, start: {}, stop: {}, sleeper: {blocking: true}}

cases:
  nothing: []
  one_launch: &empty {launch: empty, grid: 1, block: 1}
  records: {repeat: calls, do: {record: plain}}
  spinning_wait: [&spin {launch: spin, grid: 1, block: 1, args: [5ms]}, {record: plain}, {sync: plain}]
  blocking_wait: [*spin, {record: sleeper}, {sync: sleeper}]
  # Queued behind a long kernel, calls show their cost to the host in `issue` and to the device in `between`.
  queued_nothing: [*spin, {record: start}, &stop [{record: stop}, {elapsed: between, from: start, to: stop}]]
  queued_launches: [*spin, {record: start}, {repeat: calls, do: *empty}, *stop]
  queued_copies: [*spin, {record: start}, {repeat: calls, do: {copy: locked, to: a, count: 1}}, *stop]
  blocks: {launch: empty, grid: 1e6, block: 32}
  pinned_upload: {copy: locked, to: a}
  pinned_download: {copy: a, to: locked}
  pageable_upload: {copy: paged, to: a}
  pageable_download: {copy: a, to: paged}
  host_copy: {copy: paged, to: locked}
  device_copy: {copy: a, to: b}
  trig_alone: {launch: trig, grid: 1, block: 32, args: [a, 1e5]}
  trig_full: {launch: trig, threads: full, block: 256, args: [a, 1000]}
  chase_alone: {launch: chase, grid: 1, block: 32, args: [next, out, 32, 1e5]}
  chase_full: {launch: chase, threads: nodes, block: 256, args: [next, out, nodes, 10_000]}
  iterate_alone: {launch: iterate, grid: 1, block: 32, args: [a, b, 32, 1e6]}
  iterate_full: {launch: iterate, threads: full, block: 256, args: [a, b, full, 1e5]}
  add_alone: {launch: add, grid: 1, block: 32, args: [x, y, z, 32, 1e5]}
  add_full: {launch: add, threads: full, block: 256, args: [x, y, z, full, 1000]}
  add_on_cpu: {call: add_cpu, args: [u, u, v, nodes, 100]}
  graph: {graph: {repeat: calls, do: *empty}}
  callbacks: {repeat: calls, do: [*empty, {callback: add_cpu, args: [u, u, v, 0, 0]}]}
  allocation: [alloc: fresh, free: fresh]
  pinning: [alloc: fresh_locked, free: fresh_locked]
  migration: {prefetch: managed}
measure: {max_time: 300ms, trace: false}

metrics:
  call_us: at(issue, case='queued_launches') / calls / 1us
  event_call_us: at(issue, case='records') / calls / 1us
  start_us: at(time, case='one_launch') / 1us - call_us - kernel_us - sync_us
  sync_us: at(time, case='nothing') / 1us
  blocking_sync_us: (at(time, case='blocking_wait') - at(time, case='spinning_wait')) / 1us
  gpu_clock_us: at(between, case='queued_nothing') / 1us
  kernel_us: at(between, case='queued_launches') / calls / 1us
  copy_us: at(between, case='queued_copies') / calls / 1us
  blocks_per_us: 1e6 / (at(time, case='blocks') / 1us)
  graph_node_us: at(time, case='graph') / calls / 1us
  callback_us: at(time, case='callbacks') / calls / 1us - kernel_us
  alloc_us: at(time, case='allocation') / 2 / 1us
  pin_gb_per_s: 16MiB / at(time, case='pinning') / 1GB
  migrate_gb_per_s: size / at(time, case='migration') / 1GB
  pinned_upload_gb_per_s: size / at(time, case='pinned_upload') / 1GB
  pinned_download_gb_per_s: size / at(time, case='pinned_download') / 1GB
  pageable_upload_gb_per_s: size / at(time, case='pageable_upload') / 1GB
  pageable_download_gb_per_s: size / at(time, case='pageable_download') / 1GB
  host_copy_gb_per_s: size / at(time, case='host_copy') / 1GB
  memory_gb_per_s: 2 * size / at(time, case='device_copy') / 1GB
  trig_latency_ns: at(time, case='trig_alone') / 1e5 / 1ns
  trig_rounds_per_ns: full * 1000 / (at(time, case='trig_full') / 1ns)
  chase_latency_ns: at(time, case='chase_alone') / 1e5 / 1ns
  chase_rounds_per_ns: nodes * 10_000 / (at(time, case='chase_full') / 1ns)
  iterate_latency_ns: at(time, case='iterate_alone') / 1e6 / 1ns
  iterate_rounds_per_ns: full * 1e5 / (at(time, case='iterate_full') / 1ns)
  add_latency_ns: at(time, case='add_alone') / 1e5 / 1ns
  add_rounds_per_ns: full * 1000 / (at(time, case='add_full') / 1ns)
  add_cpu_latency_ns: at(time, case='add_on_cpu') / (nodes * 100) / 1ns
  add_cpu_rounds_per_ns: 1 / add_cpu_latency_ns
