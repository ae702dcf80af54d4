# One launch on a cold or a dirty cache, beside one of many launches over ever new data.
sweep:
  kind: [{reads: true, writes: false}, {reads: true, writes: true}, {reads: false, writes: true}]
  size: [16MiB, 64MiB]
  start: [warm, cold, dirty]
let: {laps: 1GiB // size if start == 'warm' else 1}
kernels:
  move:
    template: [reads, writes]
    source: |
      template <bool Reads, bool Writes>
      __global__ void move(const uint4* from, uint4* to, int count) {
        unsigned bits = 0;
        for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) {
          const uint4 value = Reads ? from[i] : uint4{unsigned(i), 2, 3, 4};
          if (Writes) to[i] = value;
          bits |= value.x | value.y | value.z | value.w;
        }
        if (bits == 0) to->x = bits;
      }
buffers:
  from: {type: u8, count: laps * size, fill: {random: [1, 256]}}
  to: {bytes: laps * size}
steps:
  for: i
  in: laps
  do: {launch: move, grid: 16 * gpu.sms, block: 256, args: [from + i * size, to + i * size, size // 16]}
measure: {clock: gpu, cache: start, max_time: 100ms}
metrics: {each_us: 1e6 * time / laps}
