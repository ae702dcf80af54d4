#pragma once

#include "runner/device/model/model_device.hpp"
#include "runner/diagnose/diagnose.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {

inline Device& modelled_gpu() {
  static const auto device = open_model_device(load_model("h100"));
  return *device;
}

// The steps, among buffers and streams enough for most tests.
inline Plan plan_with(const std::string& steps) {
  return plan_of(R"(let: {n: 2^22}
buffers:
  x: {type: f32, count: n}
  y: {type: f32, count: n}
  z: {type: f32, count: n}
  locked: {type: f32, count: n, memory: pinned}
  paged: {type: f32, count: n, memory: pageable}
  ints: {type: i32, count: n}
  host_ints: {type: i32, count: n, memory: pinned}
streams: {a: , b: , free: {non_blocking: true}, urgent: {priority: high}, pool: {count: 32}}
events: [e]
steps: )" + steps +
                 "\n");
}

// As measured and traced on the model.
inline Diagnosis diagnosis_of(const Plan& plan) {
  const Measurement measurement = measure(modelled_gpu(), plan);
  const Traced traced = trace_plan(modelled_gpu(), plan);
  return diagnose(Evidence(plan, modelled_gpu().info(), &measurement, &traced));
}

// The messages with this code; empty if there is none.
inline std::string messages_of(const Diagnosis& diagnosis, const std::string& code) {
  std::string text;
  for (const Finding& finding : diagnosis.findings) text += finding.code == code ? finding.message : "";
  return text;
}

inline std::string from_plan(const std::string& code, const std::string& steps) {
  const Plan plan = plan_with(steps);
  return messages_of(diagnose(Evidence(plan, modelled_gpu().info())), code);
}

inline std::string from_trace(const std::string& code, const std::string& steps) {
  return messages_of(diagnosis_of(plan_with(steps)), code);
}

}  // namespace runner::test
