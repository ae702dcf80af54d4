// The figures from which times are predicted. h100.json shows the file format.
#pragma once

#include <map>
#include <string>

#include "runner/device/device_info.hpp"

namespace runner {

// A round is one turn of a built-in kernel's loop, in one thread.
struct RoundCost {
  double latency_ns = 0;     // when nothing else runs
  double rounds_per_ns = 0;  // of all threads together, on a full device
};

struct Model {
  DeviceInfo device;

  double call_us = 0;           // the host's time in a launch, copy or set
  double event_call_us = 0;     // and in a record or wait
  double start_us = 0;          // from a call until an idle device starts it
  double sync_us = 0;           // from the end of work until a spinning wait returns
  double blocking_sync_us = 0;  // and a blocking one
  double gpu_clock_us = 0;      // what `clock: gpu` reads around no work
  double kernel_us = 0;         // an empty kernel
  double copy_us = 0;           // a copy of no size
  double blocks_per_us = 0;     // how fast the device starts blocks

  double graph_node_us = 0;     // an empty kernel in a graph
  double callback_us = 0;       // an empty callback
  double alloc_us = 0;          // cudaMalloc, or cudaFree
  double pin_gb_per_s = 0;      // allocating and freeing page-locked memory
  double migrate_gb_per_s = 0;  // prefetching managed memory
  double pinned_upload_gb_per_s = 0;
  double pinned_download_gb_per_s = 0;
  double pageable_upload_gb_per_s = 0;
  double pageable_download_gb_per_s = 0;
  double host_copy_gb_per_s = 0;
  double memory_gb_per_s = 0;  // bytes read plus bytes written

  std::map<std::string, RoundCost> rounds;
};

// "h100", or the path of a model file. Throws UsageError.
Model load_model(const std::string& name);

}  // namespace runner
