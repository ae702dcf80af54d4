// `runner best`: prints the winners of a stored run, together with those of its other shards.
#include <algorithm>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/render/axes.hpp"
#include "runner/render/best.hpp"
#include "runner/render/header.hpp"
#include "runner/render/report.hpp"
#include "runner/run/rerank.hpp"
#include "runner/support/failure.hpp"

namespace runner {
namespace {

// The run that is named, or else the latest that wasn't made to measure points again.
StoredRun tuning_run(Store& store, Options options) {
  std::vector<RunSummary> all = options.run_id ? std::vector<RunSummary>() : list_runs(store);
  std::erase_if(all, [](const RunSummary& summary) { return is_repeat(summary.record); });
  const auto age = [](const RunSummary& summary) {
    return std::pair(summary.record.started_at, summary.record.run_id);
  };
  if (!all.empty()) options.run_id = std::ranges::max_element(all, {}, age)->record.run_id;
  return chosen_run(store, options);
}

// The chosen run joined with the other shards of its batch, followed by the same for each other kind of GPU. One that
// lacks a shard gets a status that says so.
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
  for (StoredRun& run : runs) {
    const auto found = std::ranges::count(taken, run.record.gpu, [](const auto& key) { return key.first; });
    if (!wanted.shard.empty() && std::to_string(found) != shard_count(wanted))
      run.record.status =
          fmt::format("incomplete, with only {} of its batch's {} shards here", found, shard_count(wanted));
  }
  return runs;
}

// Replaces the name of a lockstep axis with that of its first parameter.
Words parameters_named(Words names, const StoredRun& run) {
  for (std::string& name : names) {
    const auto first = std::ranges::find_if(run.columns, [&](const Column& column) {
      return column.kind == Column::Kind::parameter && lockstep_key(run.record.source, column.name) == name;
    });
    if (first != run.columns.end()) name = first->name;
  }
  return names;
}

// A winner across values, or one for a build, can't rest on a part of a run.
void check_is_complete(const StoredRun& run, const Options& options) {
  if (run.record.status == "complete") return;
  const std::string state = fmt::format("run {} is {}", run.record.run_id, run.record.status);
  if (options.prints_header) throw UsageError(fmt::format("no header is written, since {}; finish it first", state));
  if (!options.across.empty()) throw UsageError(fmt::format("--across needs every point, but {}", state));
  print_note(fmt::format("note: {}, so these are the best so far", state));
}

void check_has_problems(const StoredRun& run) {
  if (!run.problems.empty()) return;
  if (is_repeat(run.record))
    throw UsageError(fmt::format("run {} only measured some points again, so it has no winners", run.record.run_id));
  if (std::ranges::count(run.columns, "over", &Column::role) == 0) {
    throw UsageError(fmt::format("the file of run {} has no 'best'; say what to choose among with --over AXIS,...",
                                 run.record.run_id));
  }
  throw UsageError(fmt::format("run {} has no winners{}", run.record.run_id,
                               run.record.status == "complete" ? ", since none of its points may win"
                                                               : " yet, since it is " + run.record.status));
}

}  // namespace

void join_shard(StoredRun& whole, StoredRun shard) {
  const int64_t earlier = std::ssize(whole.problems);
  for (ProblemRecord& problem : shard.problems) problem.number += earlier;
  for (StoredPoint& point : shard.points) {
    if (point.objective) point.objective->problem += earlier;
  }
  std::ranges::move(shard.problems, std::back_inserter(whole.problems));
  std::ranges::move(shard.points, std::back_inserter(whole.points));
  std::map<int64_t, int64_t> first_position;
  for (const StoredPoint& point : whole.points) {
    if (!point.objective) continue;
    int64_t& first = first_position.try_emplace(point.objective->problem, INT64_MAX).first->second;
    first = std::min(first, point.record.position);
  }
  std::ranges::stable_sort(whole.problems, {},
                           [&](const ProblemRecord& problem) { return first_position[problem.number]; });
  if (shard.record.status != "complete") whole.record.status = shard.record.status;
  whole.record.planned_points += shard.record.planned_points;
  whole.record.shard.clear();
}

void best_command(const Options& options) {
  Store store(options.store, Store::Access::read);
  std::vector<StoredRun> runs = runs_by_gpu(store, tuning_run(store, options));
  if (!options.prints_header) runs.resize(1);
  for (StoredRun& run : runs) {
    if (!options.over.empty() || !options.across.empty())
      rerank(run, parameters_named(options.over, run), parameters_named(options.across, run));
    check_has_problems(run);
    check_is_complete(run, options);
  }
  if (options.prints_header) return print(header_text(runs));
  if (options.format == Format::json) return print_run(runs[0], Format::json);
  if (options.format != Format::csv)
    print_prose(fmt::format("{}, run {}, on {}", runs[0].record.experiment, runs[0].record.run_id, runs[0].record.gpu),
                options.format);
  print_winners(runs[0], options.format);
}

}  // namespace runner
