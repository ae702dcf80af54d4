#include "runner/sweep/worker.hpp"

#include <csignal>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "runner/support/failure.hpp"
#include "runner/support/units.hpp"
#include "runner/sweep/interrupt.hpp"

namespace runner {

Worker::Worker(std::string device) : selector_(std::move(device)) { start(); }

Process& Worker::start() {
  ready_ = false;
  try {
    // Through /proc, this is the same code even if the file has been rebuilt meanwhile.
    const Words command{"/proc/self/exe", std::string(worker_command), selector_,
                        std::to_string(static_cast<int>(settings_.schedule))};
    Process& process =
        process_.emplace(command, Wiring{worker_descriptor, Wiring::Errors::shown, settings_.environment});
    receive_hello(process);
    return process;
  } catch (const std::system_error& error) {
    throw DeviceUnavailable(error.what());
  }
}

void Worker::receive_hello(Process& process) {
  constexpr double start_timeout_s = 120;
  const InPhase phase(Phase::start);
  std::string problem;
  try {
    const auto hello = Channel(process.socket(), start_timeout_s).receive<Hello>();
    if (hello.error.empty()) {
      info_ = hello.device;
      return;
    }
    problem = hello.error;
  } catch (const ChannelClosed&) {
    problem = "the process that opens it " + describe_exit(process.wait());
  } catch (const ChannelTimedOut&) {
    problem = fmt::format("it didn't start within {} s", start_timeout_s);
  }
  process_.reset();
  throw DeviceUnavailable(problem);
}

void Worker::wait_until_ready() {
  Process& process = process_ ? *process_ : start();
  if (!std::exchange(ready_, true)) receive_hello(process);
}

void Worker::dismiss() {
  if (process_ && process_->id() != 0) kill(process_->id(), SIGKILL);
}

Reply Worker::ask(const Request& request, const std::function<void()>& meanwhile) {
  if (request.plan.process != settings_ && !info_.predicted) {
    process_.reset();
    settings_ = request.plan.process;
  }
  Process& process = process_ ? *process_ : start();
  wait_until_ready();
  const double timeout_s = request.plan.method.timeout_s;
  Reply reply;
  try {
    const Channel channel(process.socket(), info_.predicted ? std::numeric_limits<double>::infinity() : timeout_s);
    channel.send(request);
    if (meanwhile) meanwhile();
    const Stopwatch waited;
    reply = channel.receive<Reply>();
    attribute_wait(waited.seconds(), reply.seconds);
  } catch (const ChannelClosed&) {
    // A scheduler that ends the job may reach the worker first.
    throw_if_interrupted();
    reply.measurement = unmeasured(Status::crashed, "the worker " + describe_exit(process.wait()));
  } catch (const ChannelTimedOut&) {
    reply.measurement = unmeasured(
        Status::timeout,
        fmt::format("not finished within {}; 'timeout' under 'measure' sets that limit", format_time(timeout_s * 1e6)));
  }
  if (reply.measurement.status == Status::crashed || reply.measurement.status == Status::timeout) process_.reset();
  return reply;
}

}  // namespace runner
