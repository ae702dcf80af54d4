// `runner show`: prints a stored run. The hidden option that gives the HTML report its answer is here too.
#include "runner/cli/commands.hpp"
#include "runner/cli/row_expressions.hpp"
#include "runner/render/answer.hpp"
#include "runner/render/report.hpp"

namespace runner {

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

void answer_command(const std::string& store_path, const Words& sweeps) {
  Options options;
  options.store = store_path;
  Store store(store_path, Store::Access::read);
  const auto run_of = [&](const std::string& id) {
    options.run_id = std::stoll(id);
    return chosen_run(store, options);
  };
  for (const std::string& sweep : sweeps) {
    const Words run_ids = split(sweep, ",");
    Json fields;
    try {
      StoredRun whole = run_of(run_ids.at(0));
      for (size_t shard = 1; shard < run_ids.size(); ++shard) join_shard(whole, run_of(run_ids[shard]));
      fields = answer_fields(whole);
    } catch (const std::exception& error) {
      fields = {{"error", error.what()}};
    }
    print(json_text(fields) + '\n');
  }
}

}  // namespace runner
