#include "runner/device/model/model.hpp"

#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/support/failure.hpp"

namespace runner {
namespace {

constexpr std::string_view h100_json =
#include "runner/device/model/h100.json.inc"
    ;

constexpr std::array<std::pair<std::string_view, double Model::*>, 20> figures{{
    {"call_us", &Model::call_us},
    {"event_call_us", &Model::event_call_us},
    {"start_us", &Model::start_us},
    {"sync_us", &Model::sync_us},
    {"blocking_sync_us", &Model::blocking_sync_us},
    {"gpu_clock_us", &Model::gpu_clock_us},
    {"kernel_us", &Model::kernel_us},
    {"copy_us", &Model::copy_us},
    {"blocks_per_us", &Model::blocks_per_us},
    {"graph_node_us", &Model::graph_node_us},
    {"callback_us", &Model::callback_us},
    {"alloc_us", &Model::alloc_us},
    {"pin_gb_per_s", &Model::pin_gb_per_s},
    {"migrate_gb_per_s", &Model::migrate_gb_per_s},
    {"pinned_upload_gb_per_s", &Model::pinned_upload_gb_per_s},
    {"pinned_download_gb_per_s", &Model::pinned_download_gb_per_s},
    {"pageable_upload_gb_per_s", &Model::pageable_upload_gb_per_s},
    {"pageable_download_gb_per_s", &Model::pageable_download_gb_per_s},
    {"host_copy_gb_per_s", &Model::host_copy_gb_per_s},
    {"memory_gb_per_s", &Model::memory_gb_per_s},
}};

double positive(const nlohmann::json& object, std::string_view key, double least = 1e-9) {
  const nlohmann::json& value = object.at(key);
  if (value.is_number() && value >= least && value <= 1e15) return value.get<double>();
  throw std::invalid_argument(fmt::format("'{}' must be a number from {} to 1e15", key, least));
}

Model from_json(const nlohmann::json& file) {
  Model model;
  for (const auto& [key, member] : device_properties) {
    model.device.*member = static_cast<int64_t>(positive(file.at("gpu"), key, 1));
  }
  for (const auto& [key, member] : figures) model.*member = positive(file.at("figures"), key);
  for (const char* kernel : {"trig", "chase", "iterate", "add", "add_cpu"}) {
    const nlohmann::json& cost = file.at("rounds").at(kernel);
    model.rounds[kernel] = {positive(cost, "latency_ns"), positive(cost, "rounds_per_ns")};
  }
  model.device.name = "model of " + file.at("name").get<std::string>();
  model.device.predicted = true;
  return model;
}

}  // namespace

Model load_model(const std::string& name) {
  if (equal_ignoring_case(name, "h100")) return from_json(nlohmann::json::parse(h100_json));
  std::ifstream file(name);
  if (!file) throw UsageError(fmt::format("no model named '{}': give model:h100 or the path of a model file", name));
  try {
    return from_json(nlohmann::json::parse(file));
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("{} isn't a model file: {}", name, error.what()));
  }
}

}  // namespace runner
