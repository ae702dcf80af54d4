#include "runner/device/cuda/memory.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>

#include <fmt/format.h>

#include "kernels/kernels.hpp"
#include "runner/device/device.hpp"
#include "runner/support/units.hpp"

namespace runner::cuda {
namespace {

double available_host_bytes() {
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && meminfo >> kibibytes) return kibibytes * 1024;
  }
  return std::numeric_limits<double>::infinity();
}

// Linux grants host memory that it doesn't have, and kills a process when it is touched. So that is asked first.
OwnedMemory allocate(const Buffer& buffer) {
  const auto bytes = static_cast<size_t>(buffer.bytes);
  if (buffer.memory == Memory::device) return make_device_memory(bytes);
  if (static_cast<double>(bytes) > 0.95 * available_host_bytes())
    throw PointError(Status::skipped, "out of host memory");
  if (buffer.memory == Memory::pinned) {
    return make_pinned_memory(bytes, buffer.portable ? cudaHostAllocPortable : cudaHostAllocDefault);
  }
  OwnedMemory memory(std::malloc(bytes), std::free);
  if (!memory) throw PointError(Status::skipped, "out of host memory");
  // Touched now, so that the next buffer's question counts it.
  explicit_bzero(memory.get(), bytes);
  return memory;
}

PointError shortage(const Plan& plan) {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
  return {
      Status::skipped,
      fmt::format(
          "out of memory: the buffers need {} on the device, where {} is free, and {} on the host, where {} is free",
          format_bytes(device_bytes(plan)), format_bytes(static_cast<double>(free_bytes)),
          format_bytes(host_bytes(plan)), format_bytes(available_host_bytes()))};
}

}  // namespace

void* MemoryPool::take(const Buffer& buffer) {
  const auto spare = [&](const Block& block) {
    return !block.taken && block.memory == buffer.memory && block.portable == buffer.portable;
  };
  const auto bytes = static_cast<size_t>(buffer.bytes);
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (spare(block) && block.bytes >= bytes && (best == nullptr || block.bytes < best->bytes)) best = &block;
  }
  if (best == nullptr) best = &blocks_.emplace_back(Block{buffer.memory, buffer.portable, bytes, allocate(buffer)});
  best->taken = true;
  return best->pointer.get();
}

std::vector<void*> MemoryPool::assign(const Plan& plan) {
  for (Block& block : blocks_) block.taken = false;
  const size_t kept = blocks_.size();
  std::vector<size_t> largest_first(plan.buffers.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(), [&](size_t i) { return plan.buffers[i].bytes; });
  std::vector<void*> pointers(plan.buffers.size());
  for (const size_t i : largest_first) pointers[i] = take(plan.buffers[i]);

  // What a new block has outgrown is let go, or a rising sweep would keep one of every size.
  for (size_t added = kept; added < blocks_.size(); ++added) {
    for (Block& block : blocks_) {
      if (!block.taken && block.memory == blocks_[added].memory) block.pointer.reset();
    }
  }
  std::erase_if(blocks_, [](const Block& block) { return !block.pointer; });
  return pointers;
}

// What the pool holds may be what is missing, so the second try starts from nothing.
std::vector<void*> MemoryPool::provide(const Plan& plan) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      return assign(plan);
    } catch (const PointError& error) {
      if (error.status != Status::skipped) throw;
      blocks_.clear();
    }
  }
  throw shortage(plan);
}

Scratch::Scratch(const DeviceInfo& device)
    : bytes_(static_cast<size_t>(device.l2_bytes)),
      blocks_(static_cast<unsigned>(device.sms * 8)),
      memory_(make_device_memory(bytes_)) {}

void Scratch::overwrite_cache() {
  check(cudaMemsetAsync(memory_.get(), 0, bytes_, cudaStreamLegacy), "cudaMemsetAsync");
}

void Scratch::launch_fill(const Buffer& buffer, void* out, uint64_t first, uint64_t count) const {
  kernels::FillPattern pattern = buffer.fill;
  auto total = static_cast<uint64_t>(buffer.bytes / pattern.element_bytes);
  std::array<void*, 5> arguments{static_cast<void*>(&out), &first, &count, &total, &pattern};
  check(cudaLaunchKernel(kernels::fill(), blocks_, 256, arguments.data(), 0, cudaStreamLegacy), "cudaLaunchKernel");
}

void Scratch::fill(const Buffer& buffer, void* pointer) {
  const kernels::FillPattern& pattern = buffer.fill;
  const auto bytes = static_cast<size_t>(buffer.bytes);
  const auto element_bytes = static_cast<size_t>(pattern.element_bytes);
  const bool zero =
      pattern.kind == kernels::FillPattern::Kind::constant && pattern.whole_low == 0 && pattern.real_low == 0;
  if (buffer.memory == Memory::device) {
    if (zero) return check(cudaMemsetAsync(pointer, 0, bytes, cudaStreamLegacy), "cudaMemsetAsync");
    return launch_fill(buffer, pointer, 0, bytes / element_bytes);
  }
  if (zero) {
    std::memset(pointer, 0, bytes);
    return;
  }
  const size_t piece = bytes_ / element_bytes * element_bytes;
  for (size_t done = 0; done < bytes; done += piece) {
    const size_t size = std::min(piece, bytes - done);
    launch_fill(buffer, memory_.get(), done / element_bytes, size / element_bytes);
    check(cudaMemcpy(static_cast<char*>(pointer) + done, memory_.get(), size, cudaMemcpyDeviceToHost), "cudaMemcpy");
  }
}

}  // namespace runner::cuda
