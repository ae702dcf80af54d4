# yaml-language-server: $schema=../schema/experiment.schema.json

# 10 ms of background work fills the GPU, and then a small, urgent kernel arrives. The clock is that kernel's latency.
question: How soon does an urgent kernel run on a busy GPU?

sweep:
  block_time: [20us, 200us, 2ms]  # how long each background block runs
  priority: [low, high]
let:
  wave: gpu.sms * gpu.max_threads_per_sm // 256

streams:
  background: {priority: low}
  urgent: {priority: priority}
events: [arrived, done]

cases:
  idle: &urgent
    - {record: arrived, stream: urgent}
    - {launch: spin, grid: 1, block: 256, args: [5us], stream: urgent}
    - {record: done, stream: urgent}
    - {elapsed: latency, from: arrived, to: done}
  busy:
    - {launch: spin, grid: wave * ceil(10ms / block_time), block: 256, args: [block_time], stream: background}
    - *urgent

measure: {clock: latency, max_time: 300ms}
baseline: {priority: low}

expect:
  # At the same priority, the urgent kernel waits until all the background blocks have started.
  - that: latency > 7ms
    if: case == 'busy' and priority == 'low'
  # At a higher priority, it starts as soon as a block ends. Running blocks aren't stopped, so keep them short.
  - that: 0.5 * block_time < latency < block_time + 50us
    if: case == 'busy' and priority == 'high'
