#include "runner/sweep/serve.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <sys/prctl.h>

#include "runner/measure/trace.hpp"
#include "runner/measure/verify.hpp"
#include "runner/sweep/channel.hpp"

namespace runner {
namespace {

Reply answer(Device& device, const Request& request) {
  Reply reply;
  try {
    if (request.task == Request::Task::trace) {
      reply.traced = trace_plan(device, request.plan);
      return reply;
    }
    device.stop_tracing();
    if (request.task == Request::Task::measure) reply.measurement = measure(device, request.plan);
    if (request.task == Request::Task::save_output) save_output(device, request.plan, request.output, request.path);
  } catch (const PointError& error) {
    reply.measurement = unmeasured(error.status, error.what());
  } catch (const TraceUnavailable& error) {
    reply.measurement = unmeasured(Status::failed, error.what());
    reply.tracing_unavailable = true;
  } catch (const std::runtime_error& error) {
    reply.measurement = unmeasured(Status::failed, error.what());
  }
  // What the user's code printed.
  static_cast<void>(std::fflush(stdout));
  return reply;
}

Hello start(const std::function<std::unique_ptr<Device>()>& open_device, std::unique_ptr<Device>& device) {
  try {
    device = open_device();
    if (!device->info().predicted) warm_up_device(*device);
    return {device->info(), ""};
  } catch (const std::runtime_error& error) {
    return {{}, error.what()};
  }
}

}  // namespace

void serve(const std::function<std::unique_ptr<Device>()>& open_device) {
  // Ctrl-C reaches the whole process group. If it ended the worker, the point in hand would look crashed.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(number, SIG_IGN));
  // If the supervisor died before this call, the socket is closed, and that ends the loop below.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "runner-worker");

  const Channel channel(worker_descriptor);
  std::unique_ptr<Device> device;
  try {
    channel.send(start(open_device, device));
    while (device) channel.send(answer(*device, channel.receive<Request>()));
  } catch (const ChannelClosed&) {
    std::_Exit(0);
  }
  std::_Exit(0);
}

}  // namespace runner
