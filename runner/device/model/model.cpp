#include "runner/device/model/model.hpp"

#include <cmath>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/support/failure.hpp"

namespace runner {
namespace {

constexpr std::string_view h100_json =
#include "runner/device/model/h100.json.inc"
    ;

constexpr std::string_view calibration_yaml =
#include "runner/device/model/calibration.yaml.inc"
    ;

double positive(const nlohmann::json& value, std::string_view key) {
  if (value.is_number() && value >= 1e-9 && value <= 1e15) return value.get<double>();
  throw std::invalid_argument(fmt::format("'{}' must be a number from 1e-9 to 1e15", key));
}

// The upper limits keep products of these counts from overflowing.
int64_t whole_property(const nlohmann::json& value, std::string_view key) {
  const double most = key.ends_with("_bytes") ? 1e15 : 1e9;
  const double number = value.is_number() ? value.get<double>() : 0;
  if (value == 0 && key == "peak_gb_per_s") return 0;
  if (number >= 1 && number <= most && std::trunc(number) == number) return static_cast<int64_t>(number);
  throw std::invalid_argument(fmt::format("'{}' must be a whole number from 1 to {:g}", key, most));
}

Model from_json(const nlohmann::json& file) {
  Model model;
  for (const auto& [key, member] : device_properties)
    model.device.*member = whole_property(file.at("gpu").at(std::string(key)), key);
  model.device.can_prefetch = file.at("figures").at("migrate_gb_per_s") != 0;
  for (const auto& [key, member] : model_figures) {
    if (model.needs(member)) model.*member = positive(file.at("figures").at(std::string(key)), key);
  }
  for (const char* kernel : kernels_with_rounds) {
    for (size_t i = 0; i < calibrated_warps.size(); ++i)
      model.round_ns[kernel].at(i) = positive(file.at("round_ns").at(kernel).at(i), kernel);
  }
  model.device.name = "model of " + file.at("name").get<std::string>();
  model.device.predicted = true;
  return model;
}

}  // namespace

std::string_view calibration_text() { return calibration_yaml; }

std::string model_file_text(const Model& model) {
  Words gpu;
  Words figures;
  Words rounds;
  for (const auto& [key, member] : device_properties)
    gpu.push_back(fmt::format("\"{}\": {}", key, model.device.*member));
  for (const auto& [key, member] : model_figures) figures.push_back(fmt::format("\"{}\": {:.4g}", key, model.*member));
  for (const auto& [kernel, times] : model.round_ns)
    rounds.push_back(fmt::format("\"{}\": [{:.4g}]", kernel, fmt::join(times, ", ")));
  const auto object = [](const Words& fields) { return fmt::format("{{\n    {}\n  }}", joined(fields, ",\n    ")); };
  return fmt::format("{{\n  \"name\": {},\n  \"gpu\": {},\n  \"figures\": {},\n  \"round_ns\": {}\n}}\n",
                     nlohmann::json(model.device.name).dump(), object(gpu), object(figures), object(rounds));
}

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
