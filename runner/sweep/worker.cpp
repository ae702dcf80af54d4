#include "runner/sweep/worker.hpp"

#include <system_error>

#include <fmt/format.h>

#include "runner/support/failure.hpp"
#include "runner/support/units.hpp"
#include "runner/sweep/interrupt.hpp"

namespace runner {

Worker::Worker(std::string device) : selector_(std::move(device)) { start(); }

Process& Worker::start() {
  constexpr double start_timeout_s = 120;
  std::string problem;
  try {
    // Through /proc, this is the same code even if the file has been rebuilt meanwhile.
    Process& process = process_.emplace(Words{"/proc/self/exe", std::string(worker_command), selector_,
                                              std::to_string(static_cast<int>(settings_.schedule))},
                                        Wiring{worker_descriptor, Wiring::Errors::shown, settings_.environment});
    const auto hello = Channel(process.socket(), start_timeout_s).receive<Hello>();
    info_ = hello.device;
    if (hello.error.empty()) return process;
    problem = hello.error;
  } catch (const ChannelClosed&) {
    problem = "the process that opens it " + (process_ ? describe_exit(process_->wait()) : "is gone");
  } catch (const ChannelTimedOut&) {
    problem = fmt::format("it didn't start within {} s", start_timeout_s);
  } catch (const std::system_error& error) {
    problem = error.what();
  }
  process_.reset();
  throw DeviceUnavailable(problem);
}

Reply Worker::ask(const Request& request) {
  if (request.plan.process != settings_ && !info_.predicted) {
    process_.reset();
    settings_ = request.plan.process;
  }
  Process& process = process_ ? *process_ : start();
  const double timeout_s = request.plan.method.timeout_s;
  Reply reply;
  try {
    const Channel channel(process.socket(), info_.predicted ? std::numeric_limits<double>::infinity() : timeout_s);
    channel.send(request);
    reply = channel.receive<Reply>();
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
