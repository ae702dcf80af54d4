// The runner's entry point. It only connects the commands to CUDA, so that tests can connect them to a scripted GPU.
#include "runner/cli/commands.hpp"
#include "runner/device/cuda/cuda_device.hpp"
#include "runner/device/cuda/discovery.hpp"

int main(int argc, char** argv) {
  return runner::run_program({argv + 1, argv + argc}, {runner::list_gpus, runner::open_cuda_device});
}
