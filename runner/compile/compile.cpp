#include "runner/compile/compile.hpp"

#include <fmt/format.h>

#include "runner/compile/cache.hpp"
#include "runner/compile/code_wire.hpp"
#include "runner/support/parallel.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

struct Answer {
  Compiled compiled;
  std::string cache_problem;
};
RUNNER_WIRE_FIELDS(Answer, compiled, cache_problem)

class Batch {
 public:
  Batch(const std::vector<Recipe>& recipes, int64_t compute_capability)
      : results(recipes.size()),
        recipes_(recipes),
        tools_(find_toolchain(compute_capability)),
        cache_(cache_folder(), tools_) {
    for (size_t i = 0; i < recipes.size(); ++i) {
      auto cached = cache_.find(recipes[i]);
      if (cached) results[i] = std::move(*cached);
      if (!cached) missing.push_back(i);
    }
  }

  // In processes, since NVRTC hardly scales over threads.
  void compile_missing(bool may_use_nvrtc) {
    const std::vector<size_t> jobs = std::exchange(missing, {});
    auto answers =
        run_in_children(jobs.size(), [&](size_t job) { return to_wire(answer(recipes_[jobs[job]], may_use_nvrtc)); });
    for (size_t job = 0; job < jobs.size(); ++job) {
      auto& bytes = answers[job];
      if (!bytes) {
        missing.push_back(jobs[job]);
        continue;
      }
      auto received = from_wire<Answer>(std::move(*bytes));
      results[jobs[job]] = std::move(received.compiled);
      if (cache_problem.empty()) cache_problem = received.cache_problem;
    }
  }

  std::vector<Compiled> results;
  std::vector<size_t> missing;
  std::string cache_problem;

 private:
  Answer answer(const Recipe& recipe, bool may_use_nvrtc) {
    BuildResult result = build(recipe, tools_, may_use_nvrtc);
    std::string problem;
    try {
      if (result.compiled.error.empty()) cache_.keep(recipe, result, started_);
    } catch (const std::system_error& error) {
      problem = error.code().message();
    }
    return {std::move(result.compiled), problem};
  }

  const std::vector<Recipe>& recipes_;
  // Before any file is hashed.
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  Toolchain tools_;
  CodeCache cache_;
};

}  // namespace

std::vector<Compiled> compile_all(const std::vector<Recipe>& recipes, int64_t compute_capability,
                                  const std::function<void(const std::string&)>& notice) {
  const InPhase phase(Phase::compile);
  Batch batch(recipes, compute_capability);
  if (batch.missing.empty()) return std::move(batch.results);
  const size_t cached = recipes.size() - batch.missing.size();
  notice(fmt::format("compiling {}{}\n", counted(std::ssize(batch.missing), "variant"),
                     cached > 0 ? fmt::format("; {} more came from the cache", cached) : ""));
  batch.compile_missing(true);
  // What crashes NVRTC takes its process along. nvcc's crash is an error like any other.
  batch.compile_missing(false);
  for (const size_t lost : batch.missing) batch.results[lost].error = "the process that compiled it died";
  if (!batch.cache_problem.empty()) {
    notice(fmt::format("warning: compiled code can't be kept in {}: {}; RUNNER_CACHE names another folder\n",
                       printable(cache_folder().string()), batch.cache_problem));
  }
  return std::move(batch.results);
}

}  // namespace runner
