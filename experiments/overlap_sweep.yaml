# yaml-language-server: $schema=../schema/experiment.schema.json

# A pointer-chasing kernel runs in one stream while a download runs in another.
question: Does a download overlap a kernel, and does it matter how the host waits?

sweep:
  size: [50MB, 200MB]
  hops: [2_000, 20_000]
  memory: [pinned, pageable]
  schedule: [spin, yield, blocking]  # what the host's thread does in every wait
where: >-
  schedule == 'spin' or (size == 200MB and hops == 20_000 and memory == 'pinned'
                         and case in ['kernel_alone', 'copy_alone', 'one_stream', 'stream_sync'])
let:
  threads: 100_000
  two_streams: case in ['device_sync', 'stream_sync', 'event_sync', 'blocking_event']

buffers:
  next:   {type: u32, count: threads, fill: permutation}
  out:    {type: u32, count: threads}
  source: {bytes: size}
  target: {bytes: size, memory: memory, portable: true}
streams: [compute, transfer]
events:
  # A wait for a blocking event puts the thread to sleep; the other waits follow the schedule.
  copied: {blocking: case == 'blocking_event'}
  chased: {blocking: case == 'blocking_event'}
process: {schedule: schedule}

cases:
  kernel_alone:
    - &kernel {launch: chase, threads: threads, block: 256, args: [next, out, threads, hops], stream: compute}
  copy_alone:
    - &copy {copy: source, to: target, stream: transfer}
  one_stream:
    - {<<: *copy, stream: compute}
    - *kernel

  # Each mark records the time at which the wait before it returned.
  device_sync:
    - *copy
    - *kernel
    - sync: device
    - mark: copy_done
    - mark: kernel_done
  stream_sync:
    - *copy
    - *kernel
    - &wait_for_streams
      - sync: transfer
      - mark: copy_done
      - sync: compute
      - mark: kernel_done
  event_sync: &with_events
    - *copy
    - {record: copied, stream: transfer}
    - *kernel
    - {record: chased, stream: compute}
    - sync: copied
    - mark: copy_done
    - sync: chased
    - mark: kernel_done
  blocking_event: *with_events

  # A copy into pageable memory blocks the host, so only kernels that were launched before the copy can overlap it.
  kernel_first:
    - *kernel
    - *copy
    - *wait_for_streams

measure: {max_time: 200ms}
baseline: {case: one_stream}
metrics:
  # 1 means that the kernel and the copy together take as long as the longer of the two alone.
  vs_longer: time / max(at(time, case='kernel_alone'), at(time, case='copy_alone'))
  cpu_share: cpu / wall

expect:
  # With pinned memory, kernel and copy together take about as long as the longer of the two, however the host waits.
  - that: vs_longer < 1.15 and overlap > 1.02
    if: memory == 'pinned' and two_streams and case != 'blocking_event'
  # They also overlap with a blocking event, which frees the CPU core but takes time to wake the thread.
  - that: cpu_share < 0.3 and vs_longer < 1.3 and overlap > 1.02
    if: memory == 'pinned' and case == 'blocking_event' and size >= 200MB
  # Spinning uses a core, as does yielding if no other thread wants it.
  - that: cpu_share > 0.9
    if: memory == 'pinned' and case == 'stream_sync' and schedule != 'blocking'
  # Blocking frees the core, but returns later.
  - that: cpu_share < 0.3 and at(time, schedule='spin') < time < at(time, schedule='spin') + 2ms
    if: schedule == 'blocking' and case == 'stream_sync'
  # A pageable copy that is issued first loses the overlap.
  - that: overlap < 1.01
    if: memory == 'pageable' and two_streams
  # Launching the kernel first restores the overlap.
  - that: min(overlap, speedup) > (1.1 if gpu.peak_gb_per_s > 2500 else 1.03)  # a small GPU's kernel hides the gain
    if: memory == 'pageable' and case == 'kernel_first' and hops >= 20_000
