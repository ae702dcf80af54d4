// SQLiteCpp with our types. For this folder only.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <type_traits>

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include "runner/store/records.hpp"
#include "runner/store/store.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The store can't be written, as on a full disk, but it may still be readable.
struct CannotWrite : StoreError {
  using StoreError::StoreError;
};

}  // namespace runner

namespace runner::sql {

// Binds as a BLOB. All other strings bind as valid UTF-8 text, since many readers of SQLite fail on anything else.
struct Bytes {
  std::string_view data;
};

// In the order of Column::Kind.
constexpr std::array<std::string_view, 4> column_kinds{"parameter", "metric", "timer", "clock"};

template <class Work>
auto guarded(const Store& store, const Work& work) {
  try {
    return work();
  } catch (const SQLite::Exception& error) {
    store.fail(error);
  }
}

template <class Field>
void bind(SQLite::Statement& statement, int index, const Field& field) {
  if constexpr (std::is_same_v<Field, std::string>) {
    field.empty() ? statement.bind(index) : statement.bind(index, valid_utf8(field));
  } else if constexpr (std::is_same_v<Field, Bytes>) {
    statement.bind(index, field.data.data(), static_cast<int>(field.data.size()));
  } else if constexpr (std::is_integral_v<Field>) {
    statement.bind(index, static_cast<int64_t>(field));
  } else if constexpr (std::is_floating_point_v<Field>) {
    statement.bind(index, field);
  } else {
    field ? bind(statement, index, *field) : statement.bind(index);
  }
}

template <class... Fields>
SQLite::Statement& with(SQLite::Statement& statement, const Fields&... fields) {
  statement.reset();
  if constexpr (sizeof...(fields) > 0) {
    int index = 0;
    (sql::bind(statement, ++index, fields), ...);
  }
  return statement;
}

// Returns how many rows it changed.
template <class... Fields>
int execute(const Store& store, const std::string& text, const Fields&... fields) {
  return guarded(store, [&] {
    SQLite::Statement statement(store.database(), text);
    return with(statement, fields...).exec();
  });
}

// From a table that has a `point_id`.
inline int delete_of_run(const Store& store, const std::string& table, int64_t run_id) {
  return execute(store,
                 "DELETE FROM " + table + " WHERE point_id IN (SELECT point_id FROM runner_points WHERE run_id = ?)",
                 run_id);
}

template <class Field>
void read_column(const SQLite::Column& column, Field& field) {
  if constexpr (std::is_same_v<Field, std::string>) {
    field = column.getString();
  } else if constexpr (std::is_integral_v<Field>) {
    field = static_cast<Field>(column.getInt64());
  } else if constexpr (std::is_floating_point_v<Field>) {
    field = column.getDouble();
  } else if (column.isNull()) {
    field.reset();
  } else {
    read_column(column, field.emplace());
  }
}

// Steps to the next row, if there is one.
template <class... Fields>
bool next_row(SQLite::Statement& statement, Fields&... fields) {
  if (!statement.executeStep()) return false;
  [[maybe_unused]] int index = 0;
  (read_column(statement.getColumn(index++), fields), ...);
  return true;
}

}  // namespace runner::sql
