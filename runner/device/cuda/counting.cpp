#include "runner/device/cuda/counting.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/code/names.hpp"
#include "runner/counters/units.hpp"
#include "runner/device/cuda/handles.hpp"
#include "runner/device/device.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner::cuda {
namespace {

constexpr size_t most_kernels = 32;

// How long a launch will take while its instructions are counted, roughly.
double patched_time_s(const CounterValues& values) {
  constexpr double seconds_in_one_sm = 60e-9;
  const double sms = value_of(values, metric::active_cycles) / value_of(values, metric::most_active_cycles);
  return value_of(values, metric::instructions) / sms * seconds_in_one_sm;
}

}  // namespace

struct Counting::Target {
  CountedKernel kernel;
  int64_t turn = 0;  // among its step's launches of this symbol
  double time_us = 0;
  std::vector<double> longer_us = {};  // NOLINT(readability-redundant-member-init): by how much each launch outlasts it

  // The host's times include some microseconds of its own, which vary. So launches that seem nearly equal are equal.
  [[nodiscard]] double weight() const {
    constexpr double jitter_us = 10;
    const double own_us = value_of(kernel.values, metric::duration_ns) / 1e3;
    double sum = 0;
    for (const double more_us : longer_us)
      sum += std::abs(more_us) < jitter_us + own_us / 20 ? 1 : std::max(own_us + more_us, 1.0) / own_us;
    return sum;
  }
};

// Of a kernel's launches, the chosen one is such that half of the kernel's time goes to launches at least as long.
std::vector<Counting::Target> Counting::choose_launches(const Plan& plan, const MakePass& make_pass) {
  std::map<std::pair<std::string, Extents>, std::vector<Target>> launches;
  std::map<StepPlace, int64_t> launches_of_step;
  make_pass([&](const StepPlace& place, const std::function<void()>& issue) {
    const auto* launch = std::get_if<Launch>(&operation_at(plan, place.first, place.second).action);
    if (launch != nullptr && !launch->kernel.own && !has_data(launch->kernel)) return issue();
    std::map<std::string, int64_t> turns;
    Target* current = nullptr;
    Stopwatch stopwatch;
    const auto before = [&](const SeenLaunch& seen) {
      const std::string name = launch != nullptr ? launch->kernel.name : kernel_name(seen.symbol);
      current = &launches[{name, seen.block}].emplace_back(
          Target{{name, seen.symbol, seen.block, 0, place.first, place.second, 0, {}, {}}, turns[seen.symbol]++});
      ++launches_of_step[place];
      synchronize();
      stopwatch = Stopwatch();
      return true;
    };
    watch_.watch({before, [&] { current->time_us = stopwatch.microseconds(); }}, issue);
  });

  std::vector<Target> targets;
  for (auto& [key, all] : launches) {
    std::ranges::sort(all, std::greater(), &Target::time_us);
    double total_us = 0;
    for (const Target& one : all) total_us += one.time_us;
    auto chosen = all.begin();
    double longer_us = chosen->time_us;
    while (longer_us < total_us / 2) longer_us += (++chosen)->time_us;
    Target& target = targets.emplace_back(*chosen);
    for (const Target& one : all) target.longer_us.push_back(one.time_us - chosen->time_us);
    target.time_us = total_us;
    target.kernel.launches = std::ssize(all);
    target.kernel.launches_of_step = launches_of_step[{target.kernel.step, target.kernel.step_in_graph}];
  }
  std::ranges::sort(targets, std::greater(), &Target::time_us);
  targets.resize(std::min(targets.size(), most_kernels));
  return targets;
}

void Counting::pass_around(const Target& target, const MakePass& make_pass, LaunchWatch::Observer observer) {
  int64_t turn = 0;
  observer.before = [&, start = observer.before](const SeenLaunch& seen) {
    if (seen.symbol != target.kernel.symbol || turn++ != target.turn) return false;
    synchronize();
    return start(seen);
  };
  make_pass([&](const StepPlace& place, const std::function<void()>& issue) {
    place == StepPlace(target.kernel.step, target.kernel.step_in_graph) ? watch_.watch(observer, issue) : issue();
  });
  if (turn <= target.turn)
    throw PointError(Status::failed, fmt::format("'{}' isn't launched in every pass", bare_name(target.kernel.name)));
}

// Changing the metrics is slow, so those of the tensor cores stay once a kernel has needed them.
Words Counting::metrics_for(const Method& method) const {
  const Catalogue& catalogue = profiler_.catalogue();
  Words metrics = standard_metrics();
  std::erase_if(metrics, [&](const std::string& name) { return !catalogue.has(name); });
  if (has_seen_tensor_cores_) std::ranges::copy(tensor_metrics(catalogue.bases()), std::back_inserter(metrics));
  for (const std::string& name : method.counters) {
    if (!catalogue.has(name)) throw CountersUnavailable(catalogue.objection_to(name));
    if (!contains(metrics, name)) metrics.push_back(name);
  }
  return metrics;
}

CounterValues Counting::read(const Words& metrics, const Target& target, const MakePass& make_pass) {
  profiler_.begin(metrics);
  const auto start = [&](const SeenLaunch& /*launch*/) {
    profiler_.start();
    return true;
  };
  for (bool done = false; !done;) pass_around(target, make_pass, {start, [&] { done = profiler_.stop(); }});
  return profiler_.finish();
}

std::string Counting::count_instructions(Target& target, const MakePass& make_pass) {
  std::string cubin;
  const auto start = [&](const SeenLaunch& /*launch*/) {
    InstructionCounter::start();
    return true;
  };
  pass_around(target, make_pass,
              {start, [&] { target.kernel.instructions = instructions_.stop(cubin); },
               [&](std::string_view bytes) { cubin = bytes; }});
  return cubin;
}

std::vector<CountedKernel> Counting::count(const Plan& plan, const MakePass& make_pass) try {
  std::vector<CountedKernel> kernels;
  double seconds_left = plan.method.timeout_s;
  for (Target& target : choose_launches(plan, make_pass)) {
    CountedKernel& kernel = target.kernel;
    kernel.values = read(metrics_for(plan.method), target, make_pass);
    if (value_of(kernel.values, metric::instructions) == 0) throw CountersUnavailable("the GPU counted nothing");
    has_worked_ = true;
    if (const double seconds = patched_time_s(kernel.values); seconds <= seconds_left) {
      seconds_left -= seconds;
      std::string cubin = count_instructions(target, make_pass);
      const auto* call = std::get_if<HostCall>(&operation_at(plan, kernel.step, kernel.step_in_graph).action);
      if (call != nullptr && call->python && Elf(cubin).section(".debug_line").size > 0)
        kernel.cubin = std::move(cubin);
    }
    if (!kernel.instructions.empty() && uses_tensor_cores(kernel) && !std::exchange(has_seen_tensor_cores_, true))
      kernel.values = read(metrics_for(plan.method), target, make_pass);
    kernel.weight = target.weight();
    kernels.push_back(std::move(kernel));
  }
  return kernels;
} catch (const CountersUnavailable& error) {
  if (!has_worked_) throw;
  throw PointError(Status::failed, error.what());
}

}  // namespace runner::cuda
