# yaml-language-server: $schema=../schema/experiment.schema.json

# Upload, compute, download. In chunks, one chunk's copies can overlap the other chunks' copies and kernels.
question: Do chunks on streams beat one big launch, or chunks with blocking copies?

sweep:
  memory: [pinned, pageable]
  chunks: [2, 8, 32]
where: memory == 'pinned' or chunks == 8
let:
  n: 256MiB / sizeof(f32)
  m: n / chunks

buffers:
  input:  {type: f32, count: n, memory: memory, fill: {random: [0, 1]}}
  output: {type: f32, count: n, memory: memory}
  x: {type: f32, count: n}
  y: {type: f32, count: n}
streams:
  pool: {count: chunks}
events: [start, stop]

cases:
  one_launch:
    - &start {record: start}
    - {copy: input, to: x, blocking: true}
    - {launch: iterate, threads: n, block: 256, args: [x, y, n, 1000]}
    - {copy: y, to: output, blocking: true}
    # A host timer that stops without a sync times only the calls. Events in the default stream time all the work.
    - &stop [mark: host_no_sync, record: stop, {elapsed: events, from: start, to: stop}]
  blocking_chunks:
    - *start
    - for: i
      in: chunks
      do:
        - {copy: input + i*m, to: x + i*m, count: m, blocking: true}
        - &kernel {launch: iterate, threads: m, block: 256, args: [x + i*m, y + i*m, m, 1000]}
        - {copy: y + i*m, to: output + i*m, count: m, blocking: true}
    - *stop
  # The mistake: the copies have streams, but the kernel is in the default stream, which waits for all other streams.
  default_kernel:
    - *start
    - for: i
      in: chunks
      do:
        - &upload {copy: input + i*m, to: x + i*m, count: m, stream: "pool[i]"}
        - *kernel
        - &download {copy: y + i*m, to: output + i*m, count: m, stream: "pool[i]"}
    - *stop
  chunk_by_chunk:
    - *start
    - {for: i, in: chunks, do: [*upload, &in_stream {<<: *kernel, stream: "pool[i]"}, *download]}
    - *stop
  stage_by_stage:
    - *start
    - {for: i, in: chunks, do: *upload}
    - {for: i, in: chunks, do: *in_stream}
    - {for: i, in: chunks, do: *download}
    - *stop

measure: {max_time: 300ms}
baseline: {case: one_launch}
verify: {buffer: output}

expect:
  # With pinned memory, chunks on streams overlap, and beat one big launch.
  - that: speedup > 1.15 and overlap > 1.3
    if: memory == 'pinned' and chunks == 8 and case in ['chunk_by_chunk', 'stage_by_stage']
  # Blocking copies overlap nothing.
  - that: overlap < 1.01
    if: case == 'blocking_chunks' and memory == 'pinned'
  # A kernel in the default stream loses some of that gain.
  - that: time > 1.05 * at(time, case='chunk_by_chunk')
    if: case == 'default_kernel' and memory == 'pinned' and chunks >= 8
  # Streams can't make up for pageable memory.
  - that: time > 1.1 * at(time, memory='pinned', case='chunk_by_chunk')
    if: memory == 'pageable'
  # If the GPU is fast, so that the copies take most of the time, pinning gains more than streams do.
  - that: gpu.peak_gb_per_s <= 2500 or time > 1.5 * at(time, memory='pinned', case='one_launch')
    if: memory == 'pageable'
  # The two timers agree, once the host waits.
  - that: 0.95 < events / wall < 1.01
  # A host timer that doesn't wait misses most of the time.
  - that: host_no_sync < 0.2 * wall
    if: memory == 'pinned' and case in ['chunk_by_chunk', 'stage_by_stage']
