#include "runner/run/program_points.hpp"

#include <fmt/format.h>

#include "runner/diagnose/diagnose_program.hpp"
#include "runner/program/call_site.hpp"
#include "runner/run/program_rows.hpp"
#include "runner/support/interrupt.hpp"

namespace runner {
namespace {

Environment showing_only(const DeviceInfo& gpu, bool is_chosen) {
  return is_chosen && !gpu.uuid.empty() ? Environment{{visible_variable, gpu.uuid}} : Environment();
}

// It owns the trace that its evidence points to.
struct Diagnosed {
  Diagnosed(ProgramTrace traced, const DeviceInfo& device, const std::string& range)
      : trace(std::move(traced)), evidence(trace, device, range) {}

  ProgramTrace trace;
  ProgramEvidence evidence;
  Findings findings;
};

}  // namespace

// The program gets the GPU to itself, so the worker is there only when it is needed.
ProgramPoints::ProgramPoints(Worker& worker, const Listener& listener, bool chosen_gpu, bool runs_once)
    : worker_(worker),
      listener_(listener),
      runs_once_(runs_once),
      runner_(showing_only(worker.device(), chosen_gpu), listener.notice) {
  worker_.retire();
}

bool ProgramPoints::build(const Plan& plan) {
  if (runner_.is_built_for(plan)) return false;
  runner_.build(plan);
  return true;
}

Measurement ProgramPoints::measure(const Plan& plan) {
  if (!runs_once_) return runner_.measure(plan);
  return only_run_.emplace(runner_.trace(plan, true)).measurement;
}

// Tracing a pageable copy makes the worker measure pinned ones.
std::optional<BusRates> ProgramPoints::bus_rates() {
  if (bus_rates_ || !worker_.has_device()) return bus_rates_;
  Request request{Request::Task::trace, {}};
  Plan& plan = request.plan;
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    plan.buffers.emplace_back().memory = memory;
    plan.buffers.back().bytes = 1;
  }
  plan.streams.push_back({"default", Stream::Kind::legacy});
  plan.steps.emplace_back().action = Copy{{0}, {1}, 1, 0, false, std::nullopt};
  bus_rates_ = worker_.ask(request).traced.bus_rates;
  worker_.retire();
  return bus_rates_;
}

std::function<void(Recorder&)> ProgramPoints::trace(uint32_t position, const Plan& plan) {
  const UserCommand program = plan.program.value_or(UserCommand());
  ProgramRecord record = program_record(program);
  TracedProgram traced;
  if (only_run_) traced = std::move(*only_run_);
  if (!only_run_ && worker_.has_device()) {
    traced = runner_.trace(plan, false);
    throw_if_interrupted();
    if (traced.measurement.status != Status::ok)
      record.note = "under the tracer, " + split(traced.measurement.error, "\n")[0];
  }
  if (!worker_.has_device()) traced.trace.problem = "there is no GPU";

  const auto diagnosed = std::make_shared<Diagnosed>(std::move(traced.trace), worker_.device(), program.nvtx_range);
  const auto crosses_bus = [](const ProgramTrace::Work& work) { return work.direction != DeviceWork::Direction::none; };
  if (std::ranges::any_of(diagnosed->trace.work, crosses_bus) && !is_interrupted())
    diagnosed->evidence.bus_rates = bus_rates();
  diagnosed->findings = diagnose_program(diagnosed->evidence, find_call_site);
  add_time_split(diagnosed->evidence, program.nvtx_range, record);
  if (!record.note.empty() && !runs_once_ && told_.insert(record.note).second)
    listener_.notice(fmt::format("{}: {}\n", record.operations ? "the trace is incomplete" : "going on without a trace",
                                 printable(record.note)));
  return [=](Recorder& recorder) {
    recorder.record_program(position, program, diagnosed->evidence, record, diagnosed->findings);
  };
}

}  // namespace runner
