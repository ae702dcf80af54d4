// `runner best`: prints the winners of a stored run, together with those of its other shards.
#include <algorithm>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/render/best.hpp"
#include "runner/render/header.hpp"
#include "runner/render/report.hpp"
#include "runner/run/rerank.hpp"
#include "runner/support/failure.hpp"

namespace runner {
namespace {

void join_shard(StoredRun& whole, StoredRun shard) {
  const int64_t earlier = std::ssize(whole.problems);
  for (ProblemRecord& problem : shard.problems) problem.number += earlier;
  for (StoredPoint& point : shard.points) {
    if (point.objective) point.objective->problem += earlier;
  }
  std::ranges::move(shard.problems, std::back_inserter(whole.problems));
  std::ranges::move(shard.points, std::back_inserter(whole.points));
  if (shard.record.status != "complete") whole.record.status = shard.record.status;
  whole.record.planned_points += shard.record.planned_points;
  whole.record.shard.clear();
}

// The chosen run joined with the other shards of its batch, followed by the same for each other kind of GPU.
std::vector<StoredRun> runs_by_gpu(Store& store, StoredRun chosen) {
  const RunRecord wanted = chosen.record;
  const auto shard_count = [](const RunRecord& run) { return run.shard.substr(run.shard.find('/') + 1); };
  std::vector<StoredRun> runs;
  runs.push_back(std::move(chosen));
  std::set<std::pair<std::string, std::string>> taken{{wanted.gpu, wanted.shard}};
  std::vector<RunSummary> all = list_runs(store);
  std::ranges::reverse(all);
  for (const RunSummary& summary : all) {
    const RunRecord& record = summary.record;
    if (record.batch != wanted.batch || record.experiment != wanted.experiment || record.purpose != wanted.purpose ||
        shard_count(record) != shard_count(wanted) || taken.contains({record.gpu, record.shard}))
      continue;
    std::optional<StoredRun> run = read_run(store, record.run_id);
    if (!run || run->record.source != wanted.source) continue;
    taken.emplace(record.gpu, record.shard);
    const auto same_gpu = std::ranges::find(runs, record.gpu, [](const StoredRun& other) { return other.record.gpu; });
    if (same_gpu != runs.end()) {
      join_shard(*same_gpu, std::move(*run));
    } else {
      runs.push_back(std::move(*run));
    }
  }
  return runs;
}

void check_has_problems(const StoredRun& run) {
  if (!run.problems.empty()) return;
  if (std::ranges::count(run.columns, "over", &Column::role) == 0) {
    throw UsageError(fmt::format("the file of run {} has no 'best'; say what to choose among with --over AXIS,...",
                                 run.record.run_id));
  }
  throw UsageError(fmt::format("run {} has no winners{}", run.record.run_id,
                               run.record.status == "complete" ? ", since none of its points may win"
                                                               : " yet, since it is " + run.record.status));
}

}  // namespace

void best_command(const Options& options) {
  Store store(options.store, Store::Access::read);
  std::vector<StoredRun> runs = runs_by_gpu(store, chosen_run(store, options));
  if (!options.prints_header) runs.resize(1);
  for (StoredRun& run : runs) {
    if (!options.over.empty() || !options.across.empty()) rerank(run, options.over, options.across);
    check_has_problems(run);
    if (run.record.status != "complete")
      print_note(fmt::format("note: run {} is {}, so these are the best so far", run.record.run_id, run.record.status));
  }
  if (options.prints_header) return print(header_text(runs));
  if (options.format == Format::json) return print_run(runs[0], options.format);
  print_winners(runs[0], options.format);
}

}  // namespace runner
