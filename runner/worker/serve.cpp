#include "runner/worker/serve.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <sys/prctl.h>

#include "runner/measure/count.hpp"
#include "runner/measure/trace.hpp"
#include "runner/measure/verify.hpp"
#include "runner/python/bridge.hpp"
#include "runner/worker/channel.hpp"

namespace runner {
namespace {

// Makes a pass that nothing is kept of, so that Python's libraries compile and tune before the samples. That can't
// happen while a graph is captured, so a graph's steps are issued one by one.
void prime(Device& device, Plan plan) {
  for (Operations* operations : {&plan.setup, &plan.before_each, &plan.steps, &plan.before_verify}) {
    for (const Operation& operation : std::exchange(*operations, {})) {
      const auto* launch = std::get_if<GraphLaunch>(&operation.action);
      if (launch == nullptr) {
        operations->push_back(operation);
        continue;
      }
      const Operations& inner = plan.graphs[launch->graph].operations;
      const Operation wait{Sync{}, operation.id, operation.line, operation.span};
      operations->push_back(wait);
      operations->insert(operations->end(), inner.begin(), inner.end());
      operations->push_back(wait);
    }
  }
  plan.graphs.clear();
  plan.method.cache = Cache::warm;
  if (plan.checks.empty()) plan.before_verify.clear();
  device.prepare(plan)->run_for_outputs();
}

void prepare_python(Device& device, const Request& request, Reply& reply) {
  const InPhase phase(Phase::compile);
  if (request.task == Request::Task::finish_compiles) return finish_compiles();
  load_python(request.plan);
  if (request.task == Request::Task::load) return;
  reply.has_compiled =
      watch_compiles(request.task == Request::Task::compile_ahead, [&] { prime(device, request.plan); });
}

// Sets `is_final` if an error has nothing to do with earlier points.
Reply answer(Device& device, const Request& request, bool& is_final) {
  Reply reply;
  try {
    if (request.task >= Request::Task::load) {
      prepare_python(device, request, reply);
      return reply;
    }
    if (request.task == Request::Task::trace) {
      reply.traced = trace_plan(device, request.plan, request.usual_us);
      return reply;
    }
    device.stop_tracing();
    if (request.task == Request::Task::measure) reply.measurement = measure(device, request.plan);
    if (request.task == Request::Task::count) reply.counted = count_plan(device, request.plan);
    if (request.task == Request::Task::save_output) save_output(device, request.plan, request.output, request.path);
    if (request.task == Request::Task::once) device.prepare(request.plan)->run_once();
  } catch (const PointError& error) {
    device.stop_tracing();
    reply.measurement = unmeasured(error.status, error.what());
    is_final = dynamic_cast<const FinalError*>(&error) != nullptr;
  } catch (const TraceUnavailable& error) {
    reply.measurement = unmeasured(Status::failed, error.what());
    reply.is_unavailable = true;
  } catch (const CountersUnavailable& error) {
    reply.measurement = unmeasured(Status::failed, error.what());
    reply.is_unavailable = true;
  } catch (const std::runtime_error& error) {
    reply.measurement = unmeasured(Status::failed, error.what());
  }
  // Flush whatever the user's code printed.
  static_cast<void>(std::fflush(stdout));
  return reply;
}

// Opens the device, and tells the supervisor how that went. Returns null if it can't be opened, or if other GPUs are
// visible too; the supervisor then starts a worker that sees only this one.
std::unique_ptr<Device> start(const Channel& channel, const std::function<Hello()>& find_device,
                              const std::function<std::unique_ptr<Device>()>& open_device, Worker::Use use) {
  try {
    const Hello found = find_device();
    channel.send(found);
    if (found.index_among_several) return nullptr;
    std::unique_ptr<Device> device = open_device();
    if (!device->info().predicted && use == Worker::Use::timing) warm_up_device(*device);
    channel.send(Hello{device->info(), ""});
    return device;
  } catch (const std::runtime_error& error) {
    channel.send(Hello{{}, error.what()});
    return nullptr;
  }
}

// A GPU that has been idle, as during a long compile, has lowered its clocks, so it is warmed up again.
void answer_all(const Channel& channel, Device& device) {
  constexpr double longest_idle_s = 1;
  for (Stopwatch idle;;) {
    channel.spin_until_readable();
    const auto request = channel.receive<Request>();
    take_phase_seconds();
    const bool only_prepares = request.task >= Request::Task::load;
    if (idle.seconds() > longest_idle_s && !only_prepares && !device.info().predicted && !request.plan.method.once)
      warm_up_device(device);
    const Wear before = device.wear();
    bool is_final = false;
    Reply reply = answer(device, request, is_final);
    const Status status = reply.measurement.status;
    // After an error, the profiler may be in the middle of a pass.
    reply.is_last = device.wear() == Wear::spent || (request.task == Request::Task::count && status != Status::ok);
    reply.deserves_new_worker = before != Wear::none && !reply.is_unavailable && !is_final &&
                                (status == Status::skipped || status == Status::failed);
    reply.seconds = take_phase_seconds();
    channel.send(reply);
    if (!only_prepares) idle = Stopwatch();
  }
}

}  // namespace

void serve(const std::function<Hello()>& find_device, const std::function<std::unique_ptr<Device>()>& open_device,
           Worker::Use use) {
  // Ctrl-C reaches the whole process group. If it killed the worker, the current point would look like a crash.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(number, SIG_IGN));
  // If the supervisor died before this call, the socket is closed, and that ends the loop below.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "runner-worker");

  const Channel channel(worker_descriptor);
  std::unique_ptr<Device> device;
  try {
    device = start(channel, find_device, open_device, use);
    if (device) answer_all(channel, *device);
  } catch (const ChannelClosed&) {
    // Profilers write their results in exit handlers, which _Exit would skip.
    if (use == Worker::Use::watched) std::exit(0);
  }
  std::_Exit(0);
}

void serve_gpu(const Gpus& gpus, const std::string& selector, Worker::Use use) {
  const auto find_device = [&] {
    const std::vector<DeviceInfo> all = gpus.list();
    const size_t index = find_gpu(all, selector);
    return Hello{all[index], "", all.size() > 1 ? std::optional(index) : std::nullopt};
  };
  serve(find_device, [&] { return gpus.open(selector); }, use);
}

}  // namespace runner
