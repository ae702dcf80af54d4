#include "runner/python/bridge.hpp"

#include <utility>

#include <fmt/format.h>

#include "runner/support/json.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

PythonHost& python_host() {
  static PythonHost host;
  return host;
}

Json checked(const char* text, const std::string& function) {
  Json answer = Json::parse(text);
  if (!answer.contains("error")) return answer["result"];
  const std::string message =
      (function.empty() ? "" : fmt::format("in '{}', ", function)) + answer["error"].get<std::string>();
  if (answer["cause"] == "memory") throw PointError(Status::skipped, message);
  if (answer["cause"] == "process") throw PointError(Status::failed, message);
  if (answer["cause"] == "context") throw PointError(Status::crashed, message);
  throw FinalError(answer["cause"] == "resources" ? Status::skipped : Status::failed, message);
}

Json command(const char* name, const Json& arguments = Json::object(), const std::string& function = "") {
  if (!is_inside_python()) throw PointError(Status::failed, "this process has no Python");
  return checked(python_host().command(json_text({{"command", name}, {"arguments", arguments}}).c_str()), function);
}

// An offset takes whole rows off the front of a shape.
Json array_of(const Plan& plan, const Address& address, const void* pointer, int device) {
  const Buffer& buffer = plan.buffers[address.buffer];
  std::vector<int64_t> shape = buffer.shape.empty() ? std::vector{buffer.bytes / buffer.element_bytes()} : buffer.shape;
  shape[0] -= address.offset_bytes / (buffer.bytes / shape[0]);
  if (buffer.lanes > 1) shape.push_back(buffer.lanes);
  const bool is_on_gpu = device >= 0 && (buffer.memory == Memory::device || buffer.memory == Memory::managed);
  return {{"name", buffer.name},
          {"ptr", reinterpret_cast<uintptr_t>(pointer)},
          {"shape", shape},
          {"type", traits_of(buffer.type == ElementType::bytes ? ElementType::u8 : buffer.type).name},
          {"gpu", is_on_gpu ? Json(device) : Json()},
          {"on_host", !is_on_gpu || buffer.memory == Memory::managed}};
}

}  // namespace

void connect_python(const PythonHost& host) { python_host() = host; }

bool is_inside_python() { return python_host().command != nullptr; }

void load_python(const Plan& plan) {
  Json files = Json::array();
  for (const Module& module : plan.modules) {
    if (module.is_python) files.push_back(Json::parse(*module.binary));
  }
  Plan steps = plan;
  steps.method = {};
  steps.checks.clear();
  command("load", {{"files", files}, {"point", hash_of(steps)[0]}});
}

bool watch_compiles(bool only_starts, const std::function<void()>& pass) {
  command("start_watching", {{"only_starts", only_starts}});
  try {
    pass();
  } catch (const PointError& error) {
    const bool has_compiled = command("stop_watching");
    if (!only_starts || error.status == Status::crashed) throw;
    return has_compiled;
  }
  return command("stop_watching");
}

void finish_compiles() { command("finish_compiles"); }

PythonCalls::~PythonCalls() {
  if (has_bindings_ && is_inside_python()) python_host().command(R"({"command": "unbind_all", "arguments": {}})");
}

void PythonCalls::bind(Bound& bound) {
  const RoutineCall& function = bound.step->function;
  const PythonCall python = bound.step->python.value_or(PythonCall());
  const OwnCode& code = plan_.code[function.own.value_or(0)];
  auto pointer = bound.pointers.begin();
  Json arguments = Json::array();
  for (const Argument& argument : function.arguments) {
    if (const auto* address = std::get_if<Address>(&argument)) {
      arguments.push_back({{"array", array_of(plan_, *address, *pointer, memory_.device)}});
    } else if (const auto* value = std::get_if<Packed>(&argument)) {
      arguments.push_back({{"value", value->text}});
    } else {
      arguments.push_back({{"stream", reinterpret_cast<uintptr_t>(*pointer)}});
    }
    ++pointer;
  }
  Json returns = Json::array();
  for (const Address& into : python.returns) returns.push_back(array_of(plan_, into, *pointer++, memory_.device));
  const bool has_stream = memory_.device >= 0 && bound.stream != nullptr && !bound.step->is_callback;
  has_bindings_ = true;
  bound.binding = command("bind",
                          {{"path", Json::parse(*plan_.modules[code.module].binary)["path"]},
                           {"name", code.routine.symbol},
                           {"library", array_words()[static_cast<size_t>(python.arrays)]},
                           {"arguments", arguments},
                           {"keywords", python.keywords},
                           {"returns", returns},
                           {"stream", has_stream ? Json(reinterpret_cast<uintptr_t>(bound.stream)) : Json()},
                           {"copy", reinterpret_cast<uintptr_t>(memory_.copy)}},
                          function.name);
  bound.pointers_when_bound = bound.pointers;
}

void PythonCalls::call(Bound& bound) {
  constexpr double stall_s = 1;
  try {
    if (bound.binding < 0 || bound.pointers != bound.pointers_when_bound) bind(bound);
    const Stopwatch took;
    const char* answer = python_host().call(bound.binding, static_cast<int>(is_verified_pass || !bound.is_timed));
    if (answer != nullptr) checked(answer, bound.step->function.name);
    if (!bound.step->is_callback && took.seconds() > stall_s) stalled_ = bound.step->function.name;
  } catch (const PointError&) {
    if (!bound.step->is_callback) throw;
    if (!callback_error_) callback_error_ = std::current_exception();
  }
}

void PythonCalls::check() {
  if (callback_error_) std::rethrow_exception(std::exchange(callback_error_, nullptr));
}

}  // namespace runner
