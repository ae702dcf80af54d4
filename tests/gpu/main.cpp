#include <iostream>

#include <doctest/doctest.h>

#include "runner/device/cuda/discovery.hpp"
#include "runner/support/failure.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    std::cout << "on " << runner::list_gpus().at(0).name << '\n';
  } catch (const runner::DeviceUnavailable& error) {
    std::cout << "skipped: " << error.what() << '\n';
    return skipped;
  }
  return doctest::Context(argc, argv).run();
}
