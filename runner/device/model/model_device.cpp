#include "runner/device/model/model_device.hpp"

#include <algorithm>

#include "runner/device/model/costs.hpp"

namespace runner {
namespace {

class Prediction final : public PreparedPlan {
 public:
  Prediction(const Plan& plan, const Model& model) : plan_(plan), model_(model) {
    costs_ = costs_of(plan, model);
    const Edges order = predecessors(plan, plan.steps);
    on_device_ = on_host_ = place(order, costs_, model.device.copy_engines);
    if (!plan.method.gated()) return;
    for (Cost& cost : costs_) cost.issue_us = cost.latency_us = 0;
    on_device_ = place(order, costs_, model.device.copy_engines);
  }

  void warm_up() override {}

  Sample sample() override {
    Sample sample;
    sample.issue_us = on_host_.empty() ? 0 : on_host_.back().returned_us;
    double idle_at_us = 0;
    for (const Placement& placement : on_device_) idle_at_us = std::max(idle_at_us, placement.end_us);
    if (plan_.method.gated()) {
      sample.gpu_us = idle_at_us + model_.gpu_clock_us;
      idle_at_us = sample.issue_us + model_.start_us + sample.gpu_us;
    }
    sample.wall_us = std::max(idle_at_us, sample.issue_us) + model_.sync_us;
    sample.cpu_us = sample.wall_us - asleep_us();
    sample.timers_us = timers_us();
    return sample;
  }

  Trace trace(bool in_turn) override {
    Trace trace;
    for (size_t step = 0; step < on_device_.size(); ++step) {
      const Operation::Action& action = plan_.steps[step].action;
      const double start_us = on_device_[step].start_us;
      const double end_us = in_turn ? start_us + costs_[step].duration_us : on_device_[step].end_us;
      const size_t first = trace.size();
      if (is_device_work(action)) trace.push_back({step, start_us, end_us, std::nullopt});
      if (const auto part = function_work(action)) trace.push_back({step, start_us, end_us, part});
      if (const auto* launch = std::get_if<GraphLaunch>(&action)) trace_graph(step, plan_.graphs[launch->graph], trace);
      const double issued_us = (step > 0 ? on_device_[step - 1].returned_us : 0) + costs_[step].issue_us;
      for (size_t i = first; i < trace.size(); ++i) trace[i].issued_us = issued_us;
    }
    return trace;
  }

  void run_for_outputs() override { throw std::logic_error("a model has no outputs"); }
  void fill_again() override { run_for_outputs(); }
  void read(const Address& /*from*/, std::span<char> /*into*/) override { run_for_outputs(); }
  std::vector<CodeUse> code() override { return code_uses(plan_, model_.device); }

 private:
  // A function that uses CUDA is taken for one kernel.
  static std::optional<DeviceWork> function_work(const Operation::Action& action) {
    const auto* call = std::get_if<HostCall>(&action);
    if (call == nullptr || call->is_callback || !call->stream) return std::nullopt;
    return DeviceWork{DeviceWork::Kind::kernel, call->function.name, {}, {}, std::nullopt};
  }

  void trace_graph(size_t step, const Graph& graph, Trace& trace) const {
    const std::vector<Placement> parts = place_graph(plan_, graph, model_);
    const double start_us = on_device_[step].start_us;
    for (size_t i = 0; i < parts.size(); ++i) {
      const Operation::Action& action = graph.operations[i].action;
      const auto part = is_device_work(action) ? work_of(plan_, action) : function_work(action);
      if (part) trace.push_back({step, start_us + parts[i].start_us, start_us + parts[i].end_us, part});
    }
  }

  [[nodiscard]] double asleep_us() const {
    double total_us = 0;
    for (size_t step = 1; step < on_host_.size(); ++step) {
      const auto* sync = std::get_if<Sync>(&plan_.steps[step].action);
      if (sync != nullptr && sleeps(plan_, *sync)) total_us += on_host_[step].end_us - on_host_[step - 1].returned_us;
    }
    return total_us;
  }

  [[nodiscard]] std::vector<double> timers_us() const {
    std::vector<double> timers(plan_.timers.size());
    std::vector<double> recorded_us(plan_.events.size());
    for (size_t step = 0; step < plan_.steps.size(); ++step) {
      const Operation::Action& action = plan_.steps[step].action;
      if (const auto* mark = std::get_if<Mark>(&action)) timers[mark->timer] = on_host_[step].returned_us;
      if (const auto* record = std::get_if<Record>(&action)) recorded_us[record->event] = on_device_[step].end_us;
    }
    for (const Operation& operation : plan_.steps) {
      if (const auto* elapsed = std::get_if<Elapsed>(&operation.action)) {
        timers[elapsed->timer] = recorded_us[elapsed->to_event] - recorded_us[elapsed->from_event];
      }
    }
    return timers;
  }

  const Plan& plan_;
  const Model& model_;
  std::vector<Cost> costs_;
  // They differ behind the gate, where the device starts only after the last call.
  std::vector<Placement> on_host_, on_device_;
};

class ModelDevice final : public Device {
 public:
  explicit ModelDevice(Model model) : model_(std::move(model)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return model_.device; }
  std::unique_ptr<PreparedPlan> prepare(const Plan& plan) override {
    return std::make_unique<Prediction>(plan, model_);
  }
  double timer_tick_us() override { return 0; }
  std::optional<Telemetry> telemetry() override { return std::nullopt; }
  void start_tracing() override {}
  void stop_tracing() override {}

 private:
  Model model_;
};

}  // namespace

std::unique_ptr<Device> open_model_device(Model model) { return std::make_unique<ModelDevice>(std::move(model)); }

}  // namespace runner
