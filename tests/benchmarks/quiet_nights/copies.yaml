name: quiet_copies
question: Do copies, which drift between processes, stay clear of alerts?

sweep: {memory: [pinned, pageable]}
buffers:
  host: {bytes: 16MB, memory: memory}
  device: {bytes: 16MB}
streams: [compute, transfer]

cases:
  upload: {copy: host, to: device, stream: transfer}
  download: &download {copy: device, to: host, stream: transfer}
  with_kernel:
    - {launch: spin, grid: 1, block: 32, args: [200us], stream: compute}
    - *download

measure: {max_time: 30ms}
