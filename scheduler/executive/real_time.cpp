#include "scheduler/executive/real_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace takt::executive {

using namespace std::chrono_literals;

RealTime::RealTime(Dispatcher& dispatcher, const Injector& injector, Options options)
    : dispatcher_(dispatcher),
      injector_(injector),
      options_(std::move(options)),
      workers_(dispatcher.tasks().size()) {}

Result<std::unique_ptr<RealTime>> RealTime::start(Dispatcher& dispatcher, const Injector& injector,
                                                  Options options) {
  std::unique_ptr<RealTime> executive(new RealTime(dispatcher, injector, std::move(options)));
  auto ready = executive->start_threads();
  if (ready && executive->options_.privileged) ready = executive->claim_privileges();
  if (!ready) return fail(ready.error());
  executive->epoch_ = WallClock::now() + 1ms;
  executive->dispatcher_signal_.post();
  return executive;
}

Result<> RealTime::start_threads() {
  for (std::size_t task = 0; task < workers_.size(); ++task) {
    auto thread =
        Thread::start(dispatcher_.tasks()[task].spec().name, [this, task] { work(task); });
    if (!thread) return fail(thread.error());
    workers_[task].thread = std::move(*thread);
    attached_.wait();
  }
  return Thread::start("takt-dispatch", [this] { dispatch(); }).map([this](auto thread) {
    dispatcher_thread_ = std::move(thread);
  });
}

Result<> RealTime::claim_privileges() {
  const Schedule& schedule = dispatcher_.schedule();
  std::vector<std::set<std::int64_t, std::greater<>>> levels(schedule.cores);
  for (const TaskSpec& task : schedule.tasks) levels[task.core].insert(task.priority);
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    const TaskSpec& task = schedule.tasks[i];
    const auto rank =
        std::distance(levels[task.core].begin(), levels[task.core].find(task.priority));
    workers_[i].priority = fifo_priority::highest_task - static_cast<int>(rank);
    if (workers_[i].priority < fifo_priority::lowest_task) {
      return fail(fmt::format("core {} has {} different priorities; at most {} fit into SCHED_FIFO",
                              task.core, levels[task.core].size(), rank));
    }
  }

  privileges_.memory_locked = lock_memory();
  privileges_.fifo = dispatcher_thread_->set_priority(fifo_priority::dispatcher);
  if (!privileges_.fifo) return {};  // Pinned without a priority, a thread only waits longer.
  for (const Worker& worker : workers_) worker.thread->set_priority(worker.priority);

  const std::vector<int> cpus = allowed_cpus();
  if (std::ssize(cpus) < schedule.cores) return {};
  privileges_.pinned = dispatcher_thread_->pin_to(cpus[0]);
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    privileges_.pinned =
        workers_[i].thread->pin_to(cpus[schedule.tasks[i].core]) && privileges_.pinned;
  }
  return {};
}

RealTime::~RealTime() {
  stop();
  for (Worker& worker : workers_) {
    if (worker.thread) worker.thread->join();
  }
}

std::vector<std::string> RealTime::stop() {
  constexpr Duration patience = 300ms;
  stopping_.store(true, std::memory_order_relaxed);
  dispatcher_signal_.post();
  if (dispatcher_thread_) dispatcher_thread_->join();
  for (Worker& worker : workers_) {
    // With the dispatcher gone, nothing else would demote a job that spins.
    if (worker.thread && privileges_.fifo) worker.thread->set_priority(0);
    worker.interrupted.post();
    worker.released.post();
  }
  const auto limit = WallClock::now() + patience;
  std::vector<std::string> stuck;
  for (std::size_t task = 0; task < workers_.size(); ++task) {
    const auto& thread = workers_[task].thread;
    if (thread && !thread->join_until(limit))
      stuck.push_back(dispatcher_.tasks()[task].spec().name);
    dispatcher_.tasks()[task].retire_if_ended(never);
  }
  return stuck;
}

bool RealTime::sleep_until(Semaphore& interruption, Instant time) const noexcept {
  if (time != never) return !interruption.wait_until(epoch_ + time.time_since_epoch());
  interruption.wait();
  return false;
}

void RealTime::dispatch() noexcept {
  // Slow tasks alone would leave samples from outside waiting for a free buffer.
  constexpr Duration longest_sleep = 2ms;
  dispatcher_signal_.wait();
  const RealTimeSection section;
  Instant wake{};
  while (!stopping_.load(std::memory_order_relaxed) && sleep_until(dispatcher_signal_, wake)) {
    const Instant time = now();
    dispatcher_.advance(time, *this);
    if (options_.on_round) options_.on_round();
    wake = std::min({dispatcher_.next_instant(), enforce_budgets(time), time + longest_sleep});
  }
}

void RealTime::start_job(std::size_t task) noexcept {
  Worker& worker = workers_[task];
  const Duration budget = dispatcher_.tasks()[task].job_budget();
  if (std::exchange(worker.demoted, false) && privileges_.fifo) {
    worker.thread->set_priority(worker.priority);
  }
  worker.next_budget_check = never;
  if (budget > Duration::zero()) {
    worker.cpu_time_at_release = worker.thread->cpu_time();
    worker.next_budget_check = now() + budget;
  }
  worker.released.post();
}

Instant RealTime::enforce_budgets(Instant now) noexcept {
  // The least time between two looks, and so how far a job can get past its budget. It also
  // forgives the thread's own wake-up, which its CPU time includes.
  constexpr Duration resolution = 100us;
  Instant next = never;
  for (std::size_t index = 0; index < workers_.size(); ++index) {
    Worker& worker = workers_[index];
    Task& task = dispatcher_.tasks()[index];
    if (worker.demoted || !task.running()) continue;
    if (worker.next_budget_check <= now) {
      const Duration used = worker.thread->cpu_time() - worker.cpu_time_at_release;
      if (used >= task.job_budget() + resolution) {
        if (privileges_.fifo) worker.thread->set_priority(0);
        worker.demoted = true;
        task.count_demotion();
        continue;
      }
      worker.next_budget_check = now + std::max(task.job_budget() + resolution - used, resolution);
    }
    next = std::min(next, worker.next_budget_check);
  }
  return next;
}

void RealTime::outputs_ready() noexcept {
  if (options_.on_outputs) options_.on_outputs();
}

void RealTime::work(std::size_t task) noexcept {
  if (TaskLane* lane = dispatcher_.tasks()[task].spec().lane) lane->attach_thread();
  attached_.post();
  const RealTimeSection section;
  for (;;) {
    workers_[task].released.wait();
    if (stopping_.load(std::memory_order_relaxed)) return;
    run_job(task);
  }
}

void RealTime::run_job(std::size_t task) noexcept {
  Task& job = dispatcher_.tasks()[task];
  Worker& worker = workers_[task];
  const Duration started = thread_cpu_time();
  const Sabotage sabotage = job.sabotage(injector_);
  if (sabotage.crash) std::abort();
  job.execute(sabotage);
  if (job.synthetic_load() > Duration::zero()) {
    const Duration done = thread_cpu_time() + job.synthetic_load();
    while (thread_cpu_time() < done && !stopping_.load(std::memory_order_relaxed)) {
    }
  }
  if (sabotage.earliest_end > job.job_release())
    sleep_until(worker.interrupted, sabotage.earliest_end);
  const Duration cpu_time = thread_cpu_time() - started;
  job.finish(now(), cpu_time);
}

}  // namespace takt::executive
