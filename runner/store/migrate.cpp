#include "runner/store/migrate.hpp"

#include <array>

#include <fmt/format.h>
#include <sqlite3.h>

#include "runner/store/sql.hpp"
#include "runner/store/views.hpp"

namespace runner {
namespace {

constexpr int application_id = 0x52554E52;  // "RUNR"

// The migrations in order. The store's `user_version` is the number that have been applied.
constexpr std::array<const char*, 12> migrations{
#include "schema/001_results.sql.inc"
    ,
#include "schema/002_code.sql.inc"
    ,
#include "schema/003_findings.sql.inc"
    ,
#include "schema/004_batches.sql.inc"
    ,
#include "schema/005_trust.sql.inc"
    ,
#include "schema/006_steps.sql.inc"
    ,
#include "schema/007_references.sql.inc"
    ,
#include "schema/008_answers.sql.inc"
    ,
#include "schema/009_counters.sql.inc"
    ,
#include "schema/010_programs.sql.inc"
    ,
#include "schema/011_machines.sql.inc"
    ,
#include "schema/012_gaps.sql.inc"
};

void valid_utf8_in_sql(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(values[0]));
  if (bytes == nullptr) return sqlite3_result_value(context, values[0]);
  const std::string text = valid_utf8({bytes, static_cast<size_t>(sqlite3_value_bytes(values[0]))});
  sqlite3_result_text64(context, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

// Repairs invalid UTF-8, which stores before version 5 may hold. A migration in plain SQL can't do that.
void make_text_valid(Store& store) {
  SQLite::Database& database = store.database();
  database.createFunction("valid_utf8", 1, true, nullptr, valid_utf8_in_sql);
  SQLite::Statement columns(database, "SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'");
  for (const std::string table : {"runs", "runner_points", "runner_texts", "runner_sources", "operations", "findings",
                                  "kernels", "expectations", "acceptances"}) {
    Words changes;
    Words tests;
    sql::with(columns, table);
    for (std::string name; sql::next_row(columns, name);) {
      changes.push_back(fmt::format(R"("{0}" = valid_utf8("{0}"))", name));
      tests.push_back(fmt::format(R"("{0}" != valid_utf8("{0}"))", name));
    }
    database.exec(fmt::format("UPDATE OR REPLACE {} SET {} WHERE {}", table, joined(changes), joined(tests, " OR ")));
  }
}

}  // namespace

// This is a single statement, so that it can't see half of another runner's migration.
size_t version_of(const Store& store) {
  SQLite::Statement query(store.database(),
                          "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                          " FROM pragma_application_id, pragma_user_version");
  int64_t owner = 0;
  size_t version = 0;
  int64_t objects = 0;
  sql::next_row(query, owner, version, objects);
  if (owner == 0 && version == 0 && objects == 0) return 0;
  if (owner != application_id) {
    throw StoreError(
        fmt::format("{} is a database, but not a store of runner's; choose another with --db", store.path()));
  }
  if (version > migrations.size()) {
    throw StoreError(fmt::format("{} was written by a newer runner: its version is {}, and this one knows up to {}",
                                 store.path(), version, migrations.size()));
  }
  return version;
}

size_t current_version() { return migrations.size(); }

void migrate(Store& store) {
  Transaction transaction(store);
  // Read the version with the write lock held, since another runner may have just migrated the store.
  const size_t first = version_of(store);
  for (size_t version = first; version < migrations.size(); ++version) store.database().exec(migrations.at(version));
  if (first > 0 && first < 5) make_text_valid(store);
  refresh_existing_views(store);
  store.database().exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, migrations.size()));
  transaction.commit();
}

}  // namespace runner
