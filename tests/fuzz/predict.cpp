#include <cmath>

#include "runner/device/model/model_device.hpp"
#include "runner/diagnose/diagnose.hpp"
#include "runner/plan/describe.hpp"
#include "tests/fuzz/targets.hpp"

namespace runner::fuzz {
namespace {

void ensure_within_buffers(const Plan& plan, const Operation::Action& action) {
  const auto within = [&](const Address& start, int64_t bytes) {
    return start.offset_bytes >= 0 && bytes >= 0 && bytes <= plan.buffers.at(start.buffer).bytes - start.offset_bytes;
  };
  for (const Address& address : addresses_in(action)) ensure(within(address, 0), "an address is in its buffer");
  if (const auto* set = std::get_if<Set>(&action)) ensure(within(set->target, set->bytes), "a set is in its buffer");
  if (const auto* copy = std::get_if<Copy>(&action))
    ensure(within(copy->from, copy->bytes) && within(copy->to, copy->bytes), "a copy is in its buffers");
}

}  // namespace

void predict(const Plan& plan, const Model& model) {
  if (!plan.failure.empty()) return;
  for (const Operations* operations : all_operations(plan)) {
    for (const Operation& operation : *operations) {
      ensure_within_buffers(plan, operation.action);
      ensure(!describe(plan, operation.action).empty(), "a step has a description");
    }
  }
  if (limit_exceeded(plan, model.device)) return;
  diagnose(Evidence(plan, model.device));
  const auto device = open_model_device(model);
  try {
    const Measurement measurement = measure(*device, plan);
    const Traced traced = trace_plan(*device, plan);
    const double time_us = measurement.median_us.value_or(-1);
    ensure(std::isfinite(time_us) && time_us >= 0, "a predicted time is finite, and not negative");
    for (const DeviceWork& work : traced.typical.work)
      ensure(work.time.start_us >= 0 && work.time.length_us() >= 0, "an operation starts before it ends");
    const Evidence evidence(plan, model.device, &measurement, &traced);
    for (const Finding& finding : diagnose(evidence).findings) {
      ensure(std::isfinite(finding.cost_us.value_or(0)), "a finding's cost is finite");
      if (finding.rule->remedy != nullptr) finding.rule->remedy(evidence, finding.step);
    }
  } catch (const PointError& error) {
    ensure(error.status != Status::ok, "a point without a time isn't ok");
  }
}

}  // namespace runner::fuzz
