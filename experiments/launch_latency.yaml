# yaml-language-server: $schema=../schema/experiment.schema.json

# Each case does one thing 100 times, with a kernel that does nothing. `each_us` is the cost of one repetition.
question: What do a launch, a wait, a callback and an allocation cost?

functions:
  nothing: {source: "void nothing() {}"}
buffers:
  scratch: {bytes: 16MiB}
streams: [s]
events:
  done: {blocking: case == 'blocking_event'}
process:
  # By default the pool gives its memory back at every sync, and has to get it again.
  pool_release_threshold: 1GiB if case == 'pool_kept' else 0

cases:
  launch: &launches
    {repeat: 100, do: &empty {launch: empty, grid: 1, block: 32, stream: s}}
  graph: {graph: *launches, stream: s}

  device_sync: {repeat: 100, do: [*empty, sync: device]}
  stream_sync: {repeat: 100, do: [*empty, sync: s]}
  stream_poll: {repeat: 100, do: [*empty, {sync: s, poll: true}]}
  event_sync: &event {repeat: 100, do: [*empty, {record: done, stream: s}, sync: done]}
  blocking_event: *event
  callback: {repeat: 100, do: [*empty, {callback: nothing, stream: s, estimate: 0}]}

  malloc: {repeat: 100, do: [alloc: scratch, *empty, free: scratch, sync: s]}
  pool: &pool {repeat: 100, do: [{alloc: scratch, stream: s}, *empty, {free: scratch, stream: s}, sync: s]}
  pool_kept: *pool

measure: {max_time: 300ms}
metrics:
  each_us: time / 100 / 1us

expect:
  # A launch costs less in a graph.
  - that: time < 0.75 * at(time, case='launch')
    if: case == 'graph'
  # Waiting after a launch costs more than the launch alone.
  - that: time > 1.3 * at(time, case='launch')
    if: case in ['device_sync', 'stream_sync', 'stream_poll', 'event_sync']
  # A wait that wakes a thread costs more than a spinning wait.
  - that: time > at(time, case='stream_sync')
    if: case in ['blocking_event', 'callback']
  # A pool is quick only if it may keep its memory.
  - that: 3 * time < min(at(time, case='malloc'), at(time, case='pool'))
    if: case == 'pool_kept'
