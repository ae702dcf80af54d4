// `runner show`: prints a stored run. The hidden option that gives the HTML report its answer is here too.
#include <algorithm>
#include <iterator>
#include <set>

#include "runner/cli/commands.hpp"
#include "runner/cli/row_expressions.hpp"
#include "runner/render/answer.hpp"
#include "runner/render/report.hpp"

namespace runner {
namespace {

// Adds another shard to a run. A point that both have, such as a baseline, counts once. `seen` has the run's params.
void add_shard(StoredRun& whole, StoredRun shard, std::set<std::string>& seen) {
  if (shard.record.status != "complete") whole.record.status = shard.record.status;
  for (StoredPoint& point : shard.points) {
    if (seen.insert(point.record.params).second) whole.points.push_back(std::move(point));
  }
  std::ranges::move(shard.problems, std::back_inserter(whole.problems));
  std::ranges::move(shard.expectations, std::back_inserter(whole.expectations));
}

}  // namespace

int show_run_command(const Options& options) {
  Store store(options.store, Store::Access::read);
  const StoredRun run = chosen_run(store, options);
  RunView view;
  if (!options.filters.only.empty() || !options.sort.empty()) {
    view.points = picked_points(run, options.filters.only, options.sort);
    if (!view.points) return bad_input;
  }
  print_run(run, options.format, view);
  return success;
}

void answer_command(const std::string& store_path, const Words& run_ids) {
  Options options;
  options.store = store_path;
  Store store(store_path, Store::Access::read);
  StoredRun whole;
  std::set<std::string> seen;
  for (const std::string& id : run_ids) {
    options.run_id = std::stoll(id);
    StoredRun shard = chosen_run(store, options);
    if (&id == run_ids.data()) {
      whole.record = shard.record;
      whole.columns = shard.columns;
    }
    add_shard(whole, std::move(shard), seen);
  }
  std::ranges::stable_sort(whole.expectations, {}, &ExpectationRecord::number);
  std::ranges::stable_sort(whole.problems, {}, &ProblemRecord::number);
  print(json_text(answer_fields(whole)) + '\n');
}

}  // namespace runner
