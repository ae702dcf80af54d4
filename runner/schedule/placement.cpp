#include "runner/schedule/placement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <set>

namespace runner {
namespace {

constexpr double slack = 1e-9;

Engine engine_for(const Cost& cost, int64_t copy_engines) {
  return cost.engine == Engine::download && copy_engines < 2 ? Engine::upload : cost.engine;
}

// Work for one engine, with the time that must pass before it can start, and after it has ended.
struct Job {
  double head_us = 0;
  double work_us = 0;
  double tail_us = 0;
};

// Jackson's rule: if the engine could switch jobs at any moment, it would do best always to run the one with the
// longest tail.
double least_on_one_engine_us(std::vector<Job> jobs) {
  std::ranges::sort(jobs, std::greater(), &Job::head_us);
  std::priority_queue<std::pair<double, double>> ready;  // tails, with the work that is left
  double now_us = 0;
  double end_us = 0;
  while (!jobs.empty() || !ready.empty()) {
    if (ready.empty()) now_us = std::max(now_us, jobs.back().head_us);
    for (; !jobs.empty() && jobs.back().head_us <= now_us; jobs.pop_back())
      ready.emplace(jobs.back().tail_us, jobs.back().work_us);
    const auto [tail_us, left_us] = ready.top();
    ready.pop();
    const double done_us = now_us + left_us;
    now_us = jobs.empty() ? done_us : std::min(done_us, jobs.back().head_us);
    if (now_us < done_us) ready.emplace(tail_us, done_us - now_us);
    if (now_us >= done_us) end_us = std::max(end_us, done_us + tail_us);
  }
  return end_us;
}

// An event-driven simulation: time jumps to the next moment at which a step arrives at the GPU, or ends.
class Simulation {
 public:
  Simulation(const Edges& waits_for, const std::vector<Cost>& costs, int64_t copy_engines)
      : placements(costs.size()),
        costs_(costs),
        copy_engines_(copy_engines),
        after_end_(costs.size()),
        after_start_(costs.size()),
        obstacles_(costs.size(), 1) {
    for (size_t step = 0; step < costs.size(); ++step) {
      for (const size_t earlier : waits_for[step]) after_end_[earlier].push_back(step);
      obstacles_[step] += waits_for[step].size();
      if (const auto ahead = costs[step].behind) {
        after_start_[*ahead].push_back(step);
        ++obstacles_[step];
      }
    }
    issue();
    while (!arrivals_.empty() || !running_.empty()) {
      advance();
      // Steps that take no time go first, since they may release work that was issued before the work that is ready.
      while (start_first(Engine::none)) finish_done();
      if (!arrivals_.empty() && arrivals_.top().first <= now_us_) continue;
      while (start_first(Engine::compute) || start_first(Engine::upload) || start_first(Engine::download) ||
             start_first(Engine::none)) {
      }
    }
  }

  std::vector<Placement> placements;

 private:
  struct Running {
    size_t step;
    double left_us;  // at the speed that it has alone
    double stretch;
  };

  [[nodiscard]] Engine engine_of(size_t step) const { return engine_for(costs_[step], copy_engines_); }

  void issue() {
    for (bool held = false; !held && issued_ < costs_.size(); ++issued_) {
      host_us_ += costs_[issued_].issue_us;
      placements[issued_].returned_us = host_us_;
      arrivals_.emplace(host_us_ + costs_[issued_].latency_us, issued_);
      held = costs_[issued_].blocks_host;
    }
  }

  void release(size_t step) {
    if (--obstacles_[step] == 0) ready_.at(static_cast<size_t>(engine_of(step))).insert(step);
  }

  bool start_first(Engine engine) {
    std::set<size_t>& ready = ready_.at(static_cast<size_t>(engine));
    double& used = used_.at(static_cast<size_t>(engine));
    if (ready.empty()) return false;
    // A large kernel starts in the room that small ones leave.
    if (engine != Engine::none && used > 0.5 + slack && used + costs_[*ready.begin()].share > 1 + slack) return false;
    const size_t step = ready.extract(ready.begin()).value();
    used += costs_[step].share;
    placements[step].start_us = now_us_;
    running_.push_back({step, costs_[step].duration_us, 1});
    for (const size_t next : after_start_[step]) release(next);
    return true;
  }

  // Kernels get in each other's way gradually, and copies only when the bus is full.
  void set_speeds() {
    double on_sms = 0;
    double on_bus = 0;
    for (const Running& work : running_)
      (engine_of(work.step) == Engine::compute ? on_sms : on_bus) += costs_[work.step].load;
    double room = 1;
    for (Running& work : running_) {
      const double own = costs_[work.step].load;
      work.stretch = engine_of(work.step) == Engine::compute
                         ? std::max(on_sms, std::hypot(1, on_sms) / std::hypot(1, own))
                         : on_bus;
      if (own == 0 || work.stretch < 1) work.stretch = 1;
      if (engine_of(work.step) != Engine::compute) continue;
      // A kernel that started in the room that others left has only that room until they end.
      const double share = costs_[work.step].share;
      if (share > room + slack) work.stretch = std::max(work.stretch, share / room);
      room -= share;
    }
  }

  void advance() {
    set_speeds();
    double step_us = arrivals_.empty() ? HUGE_VAL : std::max(arrivals_.top().first - now_us_, 0.0);
    const double until_arrival_us = step_us;
    for (const Running& work : running_) step_us = std::min(step_us, work.left_us * work.stretch);
    for (Running& work : running_)
      work.left_us = work.left_us * work.stretch <= step_us ? 0 : work.left_us - step_us / work.stretch;
    now_us_ = step_us == until_arrival_us && !arrivals_.empty() ? std::max(now_us_, arrivals_.top().first)
                                                                : now_us_ + step_us;
    finish_done();
    for (; !arrivals_.empty() && arrivals_.top().first <= now_us_; arrivals_.pop()) release(arrivals_.top().second);
  }

  void finish_done() {
    std::erase_if(running_, [&](const Running& work) {
      if (work.left_us > slack) return false;
      finish(work.step);
      return true;
    });
  }

  void finish(size_t step) {
    placements[step].end_us = now_us_;
    used_.at(static_cast<size_t>(engine_of(step))) -= costs_[step].share;
    for (const size_t next : after_end_[step]) release(next);
    if (!costs_[step].blocks_host) return;
    // A wait for what is done already has nothing to wake up from.
    if (now_us_ > host_us_) host_us_ = now_us_ + costs_[step].return_us;
    placements[step].returned_us = host_us_;
    issue();
  }

  using Arrival = std::pair<double, size_t>;

  const std::vector<Cost>& costs_;
  int64_t copy_engines_;
  Edges after_end_, after_start_;
  std::vector<size_t> obstacles_;  // for each step, how many things it still waits for, including its own arrival
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  std::array<std::set<size_t>, 4> ready_;
  std::array<double, 4> used_{};
  std::vector<Running> running_;
  size_t issued_ = 0;
  double host_us_ = 0;
  double now_us_ = 0;
};

}  // namespace

std::vector<Placement> place(const Edges& waits_for, const std::vector<Cost>& costs, int64_t copy_engines) {
  return Simulation(waits_for, costs, copy_engines).placements;
}

// The longest chain of steps is one limit, and each engine's work is another.
double least_time_us(const Edges& waits_for, const std::vector<Cost>& costs, int64_t copy_engines) {
  std::vector<Job> jobs(costs.size());
  double least_us = 0;
  for (size_t step = 0; step < costs.size(); ++step) {
    Job& job = jobs[step];
    for (const size_t earlier : waits_for[step])
      job.head_us = std::max(job.head_us, jobs[earlier].head_us + costs[earlier].duration_us);
    job.work_us = costs[step].duration_us * costs[step].share;
    least_us = std::max(least_us, job.head_us + costs[step].duration_us);
  }
  for (size_t step = costs.size(); step-- > 0;) {
    for (const size_t earlier : waits_for[step])
      jobs[earlier].tail_us = std::max(jobs[earlier].tail_us, costs[step].duration_us + jobs[step].tail_us);
  }
  for (const Engine engine : {Engine::compute, Engine::upload, Engine::download}) {
    std::vector<Job> own;
    for (size_t step = 0; step < costs.size(); ++step) {
      if (engine_for(costs[step], copy_engines) == engine) own.push_back(jobs[step]);
    }
    least_us = std::max(least_us, least_on_one_engine_us(std::move(own)));
  }
  return least_us;
}

}  // namespace runner
