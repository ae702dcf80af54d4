// What the plain CUDA programs share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include <cuda_runtime_api.h>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  static_cast<void>(std::fprintf(stderr, "%s\n", cudaGetErrorString(error)));
  std::exit(1);
}

inline void* on_device(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  check(cudaMemset(memory, 0, bytes));
  return memory;
}

inline double median_of(std::vector<double> times) {
  std::ranges::sort(times);
  return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

// Of 30 passes, or of as many as 0.3 s allow, after one that isn't counted.
inline double median_us(const std::function<void()>& steps) {
  std::vector<double> times;
  double total_us = 0;
  while (times.size() <= 30 && (total_us < 3e5 || times.size() <= 6)) {
    const auto start = std::chrono::steady_clock::now();
    steps();
    check(cudaDeviceSynchronize());
    times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    total_us += times.back();
  }
  times.erase(times.begin());
  return median_of(times);
}
