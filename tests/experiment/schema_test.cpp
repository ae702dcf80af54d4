#include <algorithm>
#include <fstream>

#include "runner/experiment/keys.hpp"
#include "runner/expression/element_type.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/plan/vocabulary.hpp"
#include "runner/support/json.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

const Json& schema() {
  static const Json file = Json::parse(std::ifstream(source_path("schema/experiment.schema.json")));
  return file;
}

TEST_CASE("the schema has the loader's keys and describes each") {
  for (const auto& entry : format_keys()) {
    const Json& definition = entry.first == "experiment" ? schema() : schema().at("definitions").at(entry.first);
    Words keys;
    for (const auto& property : definition.at("properties").items()) {
      keys.push_back(property.key());
      CHECK_MESSAGE(!property.value().value("description", "").empty(), property.key());
    }
    CHECK(joined(keys) == joined(entry.second));
    CHECK(definition.at("additionalProperties") == false);
  }
  for (const auto& definition : schema().at("definitions").items()) {
    CHECK(definition.value().contains("properties") == format_keys().contains(definition.key()));
  }
}

TEST_CASE("the schema offers the loader's words") {
  const auto offered = [](const char* definition, const char* key) {
    return schema().at("definitions").at(definition).at("properties").at(key).at("anyOf").at(0).at("enum").get<Words>();
  };
  CHECK(offered("buffer", "memory") == memory_words());
  CHECK(offered("buffer", "type") == element_type_names());
  CHECK(offered("buffer", "fill") == fill_words());
  CHECK(offered("stream", "priority") == priority_words());
  CHECK(offered("process", "schedule") == schedule_words());
  CHECK(offered("measure", "cache") == cache_words());
  CHECK(offered("prefetch", "to") == place_words());
  CHECK(offered("launch", "stream") == builtin_stream_words());
  CHECK(offered("launch", "launch") == builtin_names(false));
  CHECK(offered("call", "call") == builtin_names(true));
}

}  // namespace
}  // namespace runner::test
