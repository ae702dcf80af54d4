#include "runner/program/keeper.hpp"

#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/program/descendants.hpp"
#include "runner/support/interrupt.hpp"
#include "runner/support/wire.hpp"
#include "runner/worker/channel.hpp"

namespace runner {

// NOLINTBEGIN(misc-use-internal-linkage, misc-const-correctness): cereal finds these by argument-dependent lookup
RUNNER_WIRE_FIELDS(Launching, command, folder, environment, timeout_s, patterns, is_shown)
RUNNER_WIRE_FIELDS(Ended, problem, is_timed_out, status, start_ns, wall_us, cpu_us, matches, tail)
// NOLINTEND(misc-use-internal-linkage, misc-const-correctness)

namespace {

constexpr size_t most_output_bytes = size_t{1} << 30U;

class Keeper {
 public:
  // `signals` is where blocked signals arrive.
  Keeper(const Launching& launching, int signals) : launching_(launching), output_(launching.patterns) {
    watched_ = {{{-1, POLLIN, 0}, {-1, POLLIN, 0}, {signals, POLLIN, 0}, {worker_descriptor, POLLIN, 0}}};
  }

  Ended run() {
    try {
      start();
      while (!has_ended() && !must_stop()) wait_a_little();
      stop_descendants();
      for (size_t stream = 0; stream < 2 && ended_.problem.empty(); ++stream) {
        while (read_from(stream)) {
        }
      }
      output_.finish();
    } catch (const std::system_error& error) {
      ended_.problem = error.what();
    } catch (const std::runtime_error& error) {
      ended_.problem = fmt::format("has output that a pattern of 'read' can't be matched with: {}", error.what());
    }
    stop_descendants();
    ended_.matches = output_.matches();
    ended_.tail = output_.tail();
    return ended_;
  }

 private:
  void start() {
    const auto fail = [](int error) { throw std::system_error(error, std::generic_category(), "can't be started"); };
    if (chdir(launching_.folder.c_str()) != 0) fail(errno);
    // The command is looked for on its own PATH.
    setenv("PWD", launching_.folder.c_str(), 1);
    for (const auto& [name, value] : launching_.environment) setenv(name.c_str(), value.c_str(), 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    std::array<int, 2> their_ends{-1, -1};
    for (size_t stream = 0; stream < 2 && !launching_.is_shown; ++stream) {
      std::array<int, 2> ends{};
      if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(errno);
      fcntl(ends[0], F_SETFL, O_NONBLOCK);
      watched_.at(stream).fd = ends[0];
      their_ends.at(stream) = ends[1];
      posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO + static_cast<int>(stream));
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    // In a process group of its own, its `kill 0` can't reach the runner. To use the terminal, it must stay in ours.
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (launching_.is_shown ? 0 : POSIX_SPAWN_SETPGROUP));
    std::vector<const char*> words = c_strings(launching_.command);
    words.push_back(nullptr);
    ended_.start_ns =
        static_cast<uint64_t>(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
    stopwatch_ = Stopwatch();
    const int error = posix_spawnp(&child_, words[0], &actions, &attributes, const_cast<char**>(words.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    for (const int end : their_ends) close(end);
    if (error == ENOENT && access(words[0], F_OK) == 0) {
      throw std::system_error(error, std::generic_category(),
                              launching_.command[0].find('/') == std::string::npos
                                  ? "isn't on the PATH; for the file in this folder, put ./ in front"
                                  : "names an interpreter that can't be found, perhaps for its Windows line ends");
    }
    if (error != 0) fail(error);
  }

  bool has_ended() {
    ended_.wall_us = stopwatch_.microseconds();
    rusage usage{};
    int status = 0;
    for (pid_t id = 0; (id = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
      if (id != child_) continue;
      ended_.status = status;
      for (const timeval& time : {usage.ru_utime, usage.ru_stime})
        ended_.cpu_us += static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec);
      return true;
    }
    return false;
  }

  bool must_stop() {
    ended_.is_timed_out = stopwatch_.seconds() > launching_.timeout_s;
    if (ended_.is_timed_out) ended_.problem = "didn't end in time";
    if (watched_[3].revents != 0) ended_.problem = "was interrupted";
    if (output_.bytes() > most_output_bytes) ended_.problem = "printed more than the limit of 1 GiB";
    return !ended_.problem.empty();
  }

  void wait_a_little() {
    poll(watched_.data(), watched_.size(), 50);
    signalfd_siginfo signal{};
    while (read(watched_[2].fd, &signal, sizeof signal) > 0) {
    }
    read_from(0);
    read_from(1);
  }

  bool read_from(size_t stream) {
    int& pipe = watched_.at(stream).fd;
    const ssize_t size = pipe >= 0 ? read(pipe, block_.data(), block_.size()) : -1;
    if (size == 0) pipe = -1;
    if (size > 0) output_.add(stream, {block_.data(), static_cast<size_t>(size)});
    return size > 0;
  }

  const Launching& launching_;
  OutputReader output_;
  std::array<pollfd, 4> watched_{};  // its output and error, our signals, and the runner's socket
  std::array<char, 1 << 16> block_{};
  pid_t child_ = 0;
  Stopwatch stopwatch_;
  Ended ended_;
};

}  // namespace

Ended run_kept(const Launching& launching) {
  Process keeper({"/proc/self/exe", std::string(keeper_command)},
                 {worker_descriptor, ChildSetup::Errors::shown, {}, launching.is_shown});
  Channel(keeper.socket()).send(to_wire(launching));
  for (pollfd watched{keeper.socket(), POLLIN, 0}; poll(&watched, 1, 50) <= 0;) {
    if (is_interrupted()) shutdown(keeper.socket(), SHUT_WR);
  }
  const std::string reply = keeper.read_all();
  if (const int status = keeper.wait(); status != 0) {
    Ended lost;
    lost.problem = "was lost, since the process that watched it " + describe_exit(status);
    return lost;
  }
  return from_wire<Ended>(reply);
}

void keep() {
  prctl(PR_SET_NAME, "runner-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(worker_descriptor, F_SETFD, FD_CLOEXEC);
  static_cast<void>(std::signal(SIGXFSZ, SIG_DFL));
  // Ctrl-C reaches the whole process group, and the keeper must outlive the command.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  const auto launching = from_wire<Launching>(Channel(worker_descriptor).receive<std::string>());
  const std::string reply = to_wire(Keeper(launching, signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)).run());
  std::_Exit(send(worker_descriptor, reply.data(), reply.size(), 0) == std::ssize(reply) ? 0 : 1);
}

}  // namespace runner
