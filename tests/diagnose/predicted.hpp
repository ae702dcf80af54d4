// Helpers for tests of the rules, on plans that are measured and traced by the model.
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
events: {e: , used: {count: 2}, asleep: {blocking: true}}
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
  for (const Finding& finding : diagnosis.findings) text += finding.rule->code == code ? finding.message : "";
  return text;
}

// The findings with this code, the costliest first.
inline Findings findings_of(const Plan& plan, const std::string& code) {
  Findings findings = diagnosis_of(plan).findings;
  std::erase_if(findings, [&](const Finding& finding) { return finding.rule->code != code; });
  return findings;
}

inline std::optional<Plan> remedy_of(const Plan& plan, const Finding& finding) {
  return finding.rule->remedy(Evidence(plan, modelled_gpu().info()), finding.step);
}

inline double time_of(const Plan& plan) { return measure(modelled_gpu(), plan).median_us.value_or(0); }

// Uploads through `slots` staging buffers, with a kernel on each chunk that takes two thirds as long as its upload.
inline std::string staged_pipeline(int slots) {
  return replace_all(R"(
  for: i
  in: 16
  do:
    - {wait: 'used[i % SLOTS]', stream: a, if: i >= SLOTS}
    - {copy: locked + i*n/16, to: x + i % SLOTS * n/16, count: n/16, stream: a}
    - [{record: e, stream: a}, {wait: e, stream: b}]
    - {launch: scale, threads: n/16, block: 256, args: [x + i % SLOTS * n/16, y + i*n/16, n/16, 2], estimate: 15us, stream: b}
    - {record: 'used[i % SLOTS]', stream: b})",
                     "SLOTS", std::to_string(slots));
}

inline std::string from_plan(const std::string& code, const std::string& steps) {
  const Plan plan = plan_with(steps);
  return messages_of(diagnose(Evidence(plan, modelled_gpu().info())), code);
}

inline std::string from_trace(const std::string& code, const std::string& steps) {
  return messages_of(diagnosis_of(plan_with(steps)), code);
}

}  // namespace runner::test
