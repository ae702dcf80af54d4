// The commands that change a store without measuring: `merge`, `prune` and `accept`.
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/render/table.hpp"
#include "runner/store/merge.hpp"
#include "runner/store/upkeep.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/json.hpp"

namespace runner {
namespace {

// Rejects merging repeats of one sweep into a single batch. A batch counts as one result, so one that held many nights
// would hide their history.
void check_fit_one_batch(const std::vector<RunSummary>& runs, std::set<Words>& sweeps) {
  for (const RunSummary& summary : runs) {
    const RunRecord& run = summary.record;
    if (run.status != "complete" || run.filtered || !sweeps.insert({run.run_uuid}).second) continue;
    if (sweeps.insert({lowercase(run.experiment), run.shard, run.gpu, run.gpu_uuid}).second) continue;
    throw UsageError(fmt::format(
        "these stores have the same points of '{}' more than once, so they can't be one --batch", run.experiment));
  }
}

}  // namespace

void merge_command(const Options& options) {
  // Skip the target if it is among the sources, as it may be with a pattern such as *.db.
  const auto is_target = [&](const std::string& path) {
    std::error_code missing;
    return std::filesystem::equivalent(path, options.store, missing);
  };
  Words sources = options.files;
  std::erase_if(sources, is_target);
  // Open all the sources first, so that a bad one doesn't leave half a batch merged.
  std::set<Words> sweeps;
  for (const std::string& path : sources) {
    Store source(path, Store::Access::read);
    if (!options.batch.empty()) check_fit_one_batch(list_runs(source), sweeps);
  }
  Store target(options.store, Store::Access::write);
  Merger merger(target, options.batch);
  for (const std::string& path : sources) {
    Store source(path, Store::Access::read);
    const Merged merged = merger.add(source);
    std::string line = fmt::format("{}: {} added", path, counted(merged.added, "run"));
    if (merged.replaced > 0) line += fmt::format(", {} brought up to date", merged.replaced);
    if (merged.known > 0) line += fmt::format(", {} there already", merged.known);
    print(render_line(line, Format::table));
  }
  merger.finish();
}

void prune_command(const Options& options) {
  Store store(options.store, Store::Access::change);
  const Pruned pruned = prune(store, options.older_than_days);
  print(fmt::format("Dropped {} and {} of {}.\n", counted(pruned.samples, "sample"),
                    counted(pruned.operations, "traced operation"), counted(pruned.runs, "run")));
}

void accept_command(const Options& options) {
  for (const std::string& params : options.params) {
    if (!Json::parse(params, nullptr, false).is_object())
      throw UsageError(fmt::format(R"(--params takes a JSON object, such as '{{"n": 1024}}', not '{}')", params));
  }
  Store store(options.store, Store::Access::change);
  const Accepted accepted = accept(store, {options.name, options.run_id, options.params, options.reason, options.kind});
  print(render_line(
      fmt::format("Accepted {} of {}, as of run {}{}.",
                  accepted.params.empty() ? "every point" : counted(std::ssize(accepted.params), "point"), options.name,
                  accepted.run_id, options.kind.empty() ? "" : ", for the kind " + options.kind),
      Format::table));
}

}  // namespace runner
