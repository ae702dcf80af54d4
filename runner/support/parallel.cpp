#include "runner/support/parallel.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/support/interrupt.hpp"

namespace runner {
namespace {

using Counter = std::atomic<size_t>;

struct Child {
  pid_t id = 0;
  std::unique_ptr<FILE, int (*)(FILE*)> results{fdopen(memfd_create("results", MFD_CLOEXEC), "w+"), std::fclose};
};

// The body of a child: takes jobs from the shared counter, and writes each job's number, size and result to a file.
[[noreturn]] void work(Counter& next, size_t count, const std::function<std::string(size_t)>& job,
                       FILE* results) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (size_t number = next++; number < count; number = next++) {
    const std::string result = job(number);
    const std::array<size_t, 2> header{number, result.size()};
    if (std::fwrite(&header, sizeof header, 1, results) != 1 ||
        std::fwrite(result.data(), 1, result.size(), results) != result.size() || std::fflush(results) != 0) {
      break;
    }
  }
  std::_Exit(0);
}

void collect(FILE* file, std::vector<std::optional<std::string>>& results) {
  if (std::fseek(file, 0, SEEK_SET) != 0) return;
  for (std::array<size_t, 2> header{}; std::fread(&header, sizeof header, 1, file) == 1;) {
    std::string result(header[1], '\0');
    if (std::fread(result.data(), 1, result.size(), file) != result.size()) return;
    results.at(header[0]) = std::move(result);
  }
}

// Waits until every child has ended, which closes the last copy of the pipe's other end, or until a signal comes.
void wait_for_hang_up(int pipe_end) {
  pollfd watched{pipe_end, POLLIN, 0};
  while (!is_interrupted() && poll(&watched, 1, 100) <= 0) {
  }
}

}  // namespace

size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores)) : 1;
}

std::vector<std::optional<std::string>> run_in_children(size_t count, const std::function<std::string(size_t)>& job) {
  void* page = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  const std::unique_ptr<Counter, void (*)(Counter*)> next(new (page) Counter(0),
                                                          [](Counter* shared) { munmap(shared, sizeof(Counter)); });

  std::array<int, 2> alive{};
  if (pipe2(alive.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  std::vector<Child> children(std::min(count, usable_cores()));
  for (Child& child : children) {
    child.id = child.results ? fork() : -1;
    if (child.id < 0) throw std::system_error(errno, std::generic_category(), "can't start a process");
    if (child.id == 0) work(*next, count, job, child.results.get());
  }
  close(alive[1]);
  wait_for_hang_up(alive[0]);
  close(alive[0]);
  std::vector<std::optional<std::string>> results(count);
  for (const Child& child : children) {
    if (is_interrupted()) kill(child.id, SIGKILL);
    while (waitpid(child.id, nullptr, 0) < 0 && errno == EINTR) {
    }
    collect(child.results.get(), results);
  }
  throw_if_interrupted();
  return results;
}

}  // namespace runner
