#include "runner/store/views.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <sqlite3.h>

#include "runner/store/names.hpp"
#include "runner/store/sql.hpp"

namespace runner {
namespace {

// Marks the views that are ours to replace. SQLite keeps a view's text, comments included.
constexpr std::string_view signature = "/* made by runner */";

// A view can't have bound parameters, so names are put into its text with SQLite's own quoting.
std::string quoted(const char* format, const std::string& text) {
  const std::unique_ptr<char, decltype(&sqlite3_free)> result(sqlite3_mprintf(format, text.c_str()), sqlite3_free);
  return result.get();
}
std::string sql_text(const std::string& text) { return quoted("%Q", text); }
std::string sql_name(const std::string& name) { return quoted("\"%w\"", name); }

std::string all_runs(const std::string& experiment) { return "r.experiment = " + sql_text(experiment); }

struct OwnColumn {
  std::string title;
  Words sources;
};

// The columns for the parameters and metrics of some runs. A name whose letter case or kind changed between runs
// becomes one column with several sources.
std::vector<OwnColumn> own_columns(Store& store, const std::string& which_runs) {
  SQLite::Statement query(
      store.database(),
      fmt::format("SELECT c.name, c.kind = 'parameter' FROM runs AS r JOIN runner_columns AS c USING (run_id)"
                  " WHERE {} GROUP BY 1, 2 ORDER BY 2 DESC, min(c.position), 1",
                  which_runs));
  std::vector<OwnColumn> columns;
  std::string name;
  for (bool is_parameter = false; sql::next_row(query, name, is_parameter);) {
    const std::string title = is_parameter ? column_name(name) : name;
    auto column =
        std::ranges::find_if(columns, [&](const auto& known) { return equal_ignoring_case(known.title, title); });
    if (column == columns.end()) column = columns.insert(column, {title, {}});
    column->sources.push_back(
        is_parameter
            ? fmt::format("json_extract(p.params, {})", sql_text("$." + name))
            : fmt::format("(SELECT value FROM metrics WHERE point_id = p.point_id AND name = {})", sql_text(name)));
  }
  return columns;
}

// The columns of `runs` that a view shows. A `yielding` one is left out if the experiment uses its name.
struct RunColumns {
  Words fixed, yielding;
};

void replace_view(Store& store, const std::string& name, const RunColumns& run_columns, const std::string& which_runs) {
  Words columns;
  for (const std::string& column : result_columns()) {
    columns.push_back(fmt::format("{}.{}", column == "experiment" || column == "predicted" ? "r" : "p", column));
  }
  for (const std::string& column : run_columns.fixed) columns.push_back("r." + column);
  Words taken;
  for (const auto& [title, sources] : own_columns(store, which_runs)) {
    const std::string value = sources.size() == 1 ? sources[0] : fmt::format("coalesce({})", joined(sources));
    columns.push_back(fmt::format("{} AS {}", value, sql_name(title)));
    taken.push_back(lowercase(title));
  }
  for (const auto& [table, yielding] : {std::pair("p.", yielding_result_columns()), {"r.", run_columns.yielding}}) {
    for (const std::string& column : yielding) {
      if (!contains(taken, column)) columns.push_back(table + column);
    }
  }
  store.database().exec(
      fmt::format("DROP VIEW IF EXISTS {0}; CREATE VIEW {0} AS {1}\nSELECT {2}\nFROM runs AS r JOIN runner_points AS p "
                  "USING (run_id)\n"
                  "WHERE {3}\nORDER BY r.run_id, p.position",
                  sql_name(name), signature, joined(columns, ",\n  "), which_runs));
}

void replace_latest_view(Store& store, const std::string& experiment) {
  // Within a batch, a complete run hides unfinished attempts at the same shard, or on the same GPU.
  const std::string standing = all_runs(experiment) + R"( AND r.purpose IN ('sweep', 'nightly')
  AND (r.status = 'complete' OR NOT EXISTS (SELECT 1 FROM runs AS o
  WHERE (o.experiment, o.batch, o.status, o.filtered) = (r.experiment, r.batch, 'complete', r.filtered)
    AND coalesce(o.shard, o.gpu_uuid, o.gpu) = coalesce(r.shard, r.gpu_uuid, r.gpu))))";
  const std::string latest_batch = fmt::format(R"({0} AND r.batch = (
  SELECT batch FROM runs AS r WHERE {0} GROUP BY batch
  ORDER BY min(status = 'complete' AND NOT filtered AND NOT predicted) AND count(DISTINCT source) = 1
    AND count(DISTINCT shard) = coalesce(max(substr(shard, instr(shard, '/') + 1) + 0), 0) DESC,
    max(started_at) DESC, max(run_id) DESC
  LIMIT 1))",
                                               standing);
  replace_view(store, experiment, {{"gpu"}, {}}, latest_batch);
}

void replace_history_view(Store& store, const std::string& experiment) {
  replace_view(store, experiment + "_history", {{"gpu", "started_at", "driver", "git_commit"}, {"purpose"}},
               all_runs(experiment));
}

}  // namespace

void check_views_are_free(Store& store, const std::string& experiment) {
  sql::guarded(store, [&] {
    SQLite::Statement query(store.database(),
                            "SELECT type, name FROM sqlite_schema WHERE name COLLATE NOCASE IN (?1, ?1 || '_history')"
                            " AND type != 'trigger' AND NOT instr(sql, ?2)");
    std::string type;
    std::string name;
    if (!sql::next_row(sql::with(query, experiment, std::string(signature)), type, name)) return;
    throw StoreError(fmt::format("the store {} has a {} '{}' that isn't runner's; rename it, or the experiment",
                                 store.path(), type, name));
  });
}

bool views_suit(Store& store, const std::string& experiment, int64_t new_run_id) {
  return sql::guarded(store, [&] {
    SQLite::Statement query(store.database(), R"(
WITH shapes AS (
  SELECT experiment || runner_version ||
    (SELECT json_group_array(json_array(position, name, kind)) FROM runner_columns WHERE run_id = r.run_id) AS shape
  FROM runs AS r
  WHERE run_id IN (?2, (SELECT run_id FROM runs NOT INDEXED WHERE experiment = ?1 AND run_id < ?2 ORDER BY 1 DESC)))
SELECT count(*) = 2 AND count(DISTINCT shape) = 1
  AND (SELECT count(*) FROM sqlite_schema WHERE name IN (?1, ?1 || '_history') AND instr(sql, ?3)) = 2
FROM shapes)");
    bool suit = false;
    sql::next_row(sql::with(query, experiment, new_run_id, std::string(signature)), suit);
    return suit;
  });
}

void refresh_latest_view(Store& store, const std::string& experiment) {
  check_views_are_free(store, experiment);
  sql::guarded(store, [&] { replace_latest_view(store, experiment); });
}

void refresh_views(Store& store, const std::string& experiment) {
  refresh_latest_view(store, experiment);
  sql::guarded(store, [&] { replace_history_view(store, experiment); });
}

void refresh_existing_views(Store& store) {
  constexpr std::string_view suffix = "_history";
  sql::guarded(store, [&] {
    SQLite::Statement query(store.database(), R"(
SELECT name FROM sqlite_schema WHERE type = 'view' AND instr(sql, ?)
  AND name COLLATE NOCASE IN (SELECT experiment FROM runs UNION SELECT experiment || '_history' FROM runs))");
    sql::with(query, std::string(signature));
    Words views;
    for (std::string name; sql::next_row(query, name);) views.push_back(name);
    for (const std::string& name : views) {
      if (name.ends_with(suffix)) {
        replace_history_view(store, name.substr(0, name.size() - suffix.size()));
      } else {
        replace_latest_view(store, name);
      }
    }
  });
}

}  // namespace runner
