#include "runner/sweep/resume.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/store/read.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/json.hpp"

namespace runner {
namespace {

std::string obstacle_to_resuming(const ResumableRun& run, const Sweep& sweep, const Origin& origin,
                                 const DeviceInfo& device) {
  const RunRecord& record = run.record;
  if (record.status == "running") return "it is still running";
  if (run.origin.selection != origin.selection)
    return "it had other options; this finishes it: " + resume_command(Json::parse(record.arguments).get<Words>());
  std::string change;
  if (run.origin.plans != origin.plans) change = "the code or the data that it uses has changed";
  if (run.origin.program != origin.program) change = "the runner itself has changed";
  if (record.source != sweep.experiment->file().text()) change = sweep.experiment->file().name() + " has changed";
  if (record.driver != device.driver)
    change = fmt::format("the driver has changed from {} to {}", record.driver, device.driver);
  if (record.gpu_uuid != device.uuid)
    change = fmt::format("the GPU has changed from {} to {}", record.gpu_uuid, device.uuid);
  if (record.gpu != device.name) change = fmt::format("the GPU has changed from a {} to a {}", record.gpu, device.name);
  return change.empty() ? "" : change + "; to start anew, leave out --resume";
}

}  // namespace

Resumption find_resumption(Store& store, const std::vector<Sweep>& sweeps, const Invocation& invocation,
                           const DeviceInfo& device, bool among_several) {
  const std::string selection = origin_of(sweeps.front(), invocation).selection;
  const auto is_on_this_gpu = [&](const RunRecord& run) {
    return run.gpu == device.name && run.gpu_uuid == device.uuid;
  };
  const auto is_unrelated = [&](const ResumableRun& run) {
    return run.record.shard != shard_text(invocation.filters) || (among_several && !is_on_this_gpu(run.record)) ||
           (!invocation.batch.empty() && run.record.batch != invocation.batch) ||
           (run.record.status == "complete" && (run.origin.selection != selection || !is_on_this_gpu(run.record)));
  };
  // One with other options is taken only to say that it has them.
  const auto rank = [&](const ResumableRun& run) {
    return std::pair(run.origin.selection == selection || !run.record.filtered, run.record.run_id);
  };
  std::vector<std::vector<ResumableRun>> candidates;
  std::optional<ResumableRun> last;
  for (const Sweep& sweep : sweeps) {
    std::erase_if(candidates.emplace_back(runs_made_here(store, sweep.experiment->name)), is_unrelated);
    for (const ResumableRun& run : candidates.back()) {
      if (!last || rank(run) > rank(*last)) last = run;
    }
  }

  Resumption resumption{last ? last->record.batch : "", std::vector<std::optional<RunRecord>>(sweeps.size())};
  for (size_t i = 0; i < sweeps.size(); ++i) {
    std::erase_if(candidates[i], [&](const ResumableRun& run) { return run.record.batch != resumption.batch; });
    if (candidates[i].empty()) continue;
    const ResumableRun& run = *std::ranges::max_element(candidates[i], {}, [&](const ResumableRun& other) {
      return std::pair(is_on_this_gpu(other.record), rank(other));
    });
    resumption.runs[i] = run.record;
    if (run.record.status == "complete") continue;
    const std::string obstacle = obstacle_to_resuming(run, sweeps[i], origin_of(sweeps[i], invocation), device);
    if (!obstacle.empty()) throw UsageError(fmt::format("run {} can't be resumed: {}", run.record.run_id, obstacle));
  }
  return resumption;
}

std::string resume_command(Words arguments) {
  if (!contains(arguments, "--resume")) arguments.insert(std::ranges::find(arguments, "--"), "--resume");
  std::ranges::transform(arguments, arguments.begin(), shell_word);
  return "runner " + joined(arguments, " ");
}

}  // namespace runner
