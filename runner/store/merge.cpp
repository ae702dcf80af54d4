#include "runner/store/merge.hpp"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>

#include "runner/store/read.hpp"
#include "runner/store/sql.hpp"
#include "runner/store/views.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

// What --resume needs stays behind: a run goes on only in the store where it began.
constexpr std::array tables_by_point{"samples", "metrics", "operations", "findings", "kernels", "telemetry"};
constexpr std::array tables_by_run{"runner_columns", "runner_sources", "expectations", "runner_points"};

void bind_copy(SQLite::Statement& insert, int index, const SQLite::Column& value) {
  if (value.isNull()) return insert.bind(index);
  if (value.isInteger()) return insert.bind(index, value.getInt64());
  if (value.isFloat()) return insert.bind(index, value.getDouble());
  insert.bind(index, value.getString());
}

int64_t number_from(Store& store, const std::string& text) { return store.database().execAndGet(text).getInt64(); }

class RunCopier {
 public:
  RunCopier(Store& target, Store& source, int64_t from_run, int64_t to_run)
      : target_(target),
        source_(source),
        from_run_(from_run),
        to_run_(to_run),
        point_shift_(
            number_from(target, "SELECT max(point_id) FROM runner_points") + 1 -
            number_from(source, fmt::format("SELECT min(point_id) FROM runner_points WHERE run_id = {}", from_run))) {}

  void copy_run() const {
    copy("runs", "WHERE run_id = ?");
    copy("runner_texts", "WHERE hash IN (SELECT hash FROM runner_sources WHERE run_id = ?)", "INSERT OR IGNORE");
    for (const char* table : tables_by_run) copy(table, "WHERE run_id = ?");
    for (const char* table : tables_by_point)
      copy(table, "WHERE point_id IN (SELECT point_id FROM runner_points WHERE run_id = ?)");
  }

  void copy_acceptances() const {
    copy("acceptances", "WHERE run_id = ?");
    sql::execute(target_,
                 "DELETE FROM acceptances WHERE run_id = ?1 AND rowid NOT IN (SELECT min(rowid) FROM acceptances"
                 " WHERE run_id = ?1 GROUP BY params, accepted_at)",
                 to_run_);
  }

 private:
  void copy(const std::string& table, const std::string& which, const char* verb = "INSERT") const {
    SQLite::Statement columns(source_.database(), "SELECT name FROM pragma_table_info(?)");
    sql::with(columns, table);
    Words names;
    Words values;
    for (std::string name; sql::next_row(columns, name);) {
      names.push_back(name);
      const bool names_point = contains({"point_id", "baseline_id", "same_as"}, name);
      if (name == "run_id") name = std::to_string(to_run_);
      values.push_back(names_point ? fmt::format("{} + {}", name, point_shift_) : name);
    }
    SQLite::Statement rows(source_.database(), fmt::format("SELECT {} FROM {} {}", joined(values), table, which));
    SQLite::Statement insert(target_.database(), fmt::format("{} INTO {} ({}) VALUES ({})", verb, table, joined(names),
                                                             joined(Words(names.size(), "?"))));
    for (sql::with(rows, from_run_); rows.executeStep(); insert.reset()) {
      for (int i = 0; i < rows.getColumnCount(); ++i) bind_copy(insert, i + 1, rows.getColumn(i));
      insert.exec();
    }
  }

  Store& target_;
  Store& source_;
  int64_t from_run_, to_run_, point_shift_;
};

void remove_run(Store& store, int64_t run_id) {
  for (const char* table : tables_by_point) sql::delete_of_run(store, table, run_id);
  sql::delete_of_run(store, "runner_checkpoints", run_id);
  for (const char* table : tables_by_run)
    sql::execute(store, fmt::format("DELETE FROM {} WHERE run_id = ?", table), run_id);
  sql::execute(store, "DELETE FROM runner_origins WHERE run_id = ?", run_id);
  sql::execute(store, "DELETE FROM runs WHERE run_id = ?", run_id);
}

void merge_run(Store& target, Store& source, const RunSummary& run, const std::string& batch, Merged& merged) {
  Transaction transaction(target);
  SQLite::Statement query(target.database(),
                          "SELECT run_id, status, (SELECT count(*) FROM runner_points AS p WHERE"
                          " p.run_id = runs.run_id) FROM runs WHERE run_uuid = ?");
  int64_t run_id = 0;
  std::string status;
  int64_t points = 0;
  const bool known = sql::next_row(sql::with(query, run.record.run_uuid), run_id, status, points);
  query.reset();
  const bool outdated =
      known && status != "complete" && status != "running" && (run.record.status == "complete" || run.points > points);
  if (outdated) remove_run(target, run_id);
  if (!known) run_id = number_from(target, "SELECT max(seq) FROM sqlite_sequence WHERE name = 'runs'") + 1;
  const RunCopier copier(target, source, run.record.run_id, run_id);
  if (!known || outdated) {
    copier.copy_run();
    sql::execute(target, "UPDATE runs SET status = 'interrupted' WHERE status = 'running' AND run_id = ?", run_id);
    ++(known ? merged.replaced : merged.added);
  } else {
    ++merged.known;
  }
  sql::execute(target, "UPDATE runs SET batch = coalesce(?, batch) WHERE run_id = ?", batch, run_id);
  refresh_views(target, run.record.experiment);
  copier.copy_acceptances();
  transaction.commit();
}

}  // namespace

Merged merge_store(Store& target, Store& source, const std::string& batch) {
  try {
    const SQLite::Transaction snapshot(source.database());
    Merged merged;
    for (const RunSummary& run : list_runs(source)) merge_run(target, source, run, batch, merged);
    return merged;
  } catch (const SQLite::Exception& error) {
    throw StoreError(fmt::format("{} can't be merged into {}: {}", source.path(), target.path(), error.what()));
  }
}

}  // namespace runner
