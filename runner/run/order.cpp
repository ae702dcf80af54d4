#include "runner/run/order.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace runner {
namespace {

// Moves the point with the most device memory to the front of each worker's points. The others then reuse its buffers,
// whose addresses are the same in every run. Otherwise the addresses would depend on the shuffle, which can change a
// short kernel's time by up to 2%.
void start_each_worker_with_its_largest(std::vector<uint32_t>& order, const Sweep& sweep, const DeviceInfo& device) {
  const auto process = [&](uint32_t position) { return sweep.points[position].process; };
  const auto fitting_bytes = [&](uint32_t position) {
    const float bytes = sweep.points[position].device_bytes;
    return bytes < static_cast<float>(device.memory_bytes) ? bytes : 0;
  };
  for (auto first = order.begin(); first != order.end();) {
    const auto last =
        std::find_if(first, order.end(), [&](uint32_t other) { return process(other) != process(*first); });
    std::iter_swap(first, std::ranges::max_element(first, last, {}, fitting_bytes));
    first = last;
  }
}

}  // namespace

std::vector<uint32_t> measuring_order(const Sweep& sweep, uint32_t first, const ProcessSettings& running,
                                      const DeviceInfo& device) {
  std::vector<uint32_t> order;
  for (uint32_t position = first; position < sweep.points.size(); ++position) {
    if (sweep.points[position].measured_at == position) order.push_back(position);
  }
  std::mt19937_64 random(static_cast<uint64_t>(sweep.seed) + first);
  std::ranges::shuffle(order, random);
  // A search can judge a point only once it has the others that the point needs.
  std::ranges::stable_partition(order, [&](uint32_t position) { return sweep.points[position].is_needed; });
  std::vector<size_t> turns(sweep.processes.size());
  std::iota(turns.begin(), turns.end(), 1);
  std::ranges::shuffle(turns, random);
  for (size_t i = 0; i < turns.size(); ++i) {
    if (sweep.processes[i] == running) turns[i] = 0;
  }
  std::ranges::stable_sort(order, {}, [&](uint32_t position) { return turns[sweep.points[position].process]; });
  start_each_worker_with_its_largest(order, sweep, device);
  return order;
}

}  // namespace runner
