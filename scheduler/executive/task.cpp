#include "scheduler/executive/task.hpp"

namespace takt::executive {

Task::Task(const TaskSpec& spec, Duration overhead, std::deque<Channel>& channels,
           EventQueue& events)
    : spec_(spec), overhead_(overhead), events_(events) {
  for (const RunnableSpec& runnable : spec.runnables) {
    Step step(runnable, spec.period, channels, steps_);
    steps_.push_back(std::move(step));
  }
  due_.reserve(steps_.size());
  job_steps_.reserve(steps_.size());
}

bool Task::release(Instant time, Instant now) noexcept {
  const std::uint64_t index = statistics_.releases.value();
  statistics_.releases.increment();
  retire_if_ended(time);
  due_.clear();
  for (Step& step : steps_) {
    if (step.release(index, time)) due_.push_back(&step);
  }

  if (time + spec_.deadline <= now) {
    not_started_ = Fault::Kind::host_stall;
  } else if (has_job_) {
    not_started_ = Fault::Kind::skipped_release;
  } else {
    not_started_.reset();
    prepare_job(time);
    return true;
  }
  statistics_.skipped.increment();
  return false;
}

void Task::prepare_job(Instant time) noexcept {
  has_job_ = true;
  job_release_ = time;
  job_steps_ = due_;
  Duration budgets{};
  synthetic_load_ = {};
  for (Step* step : job_steps_) {
    step->prepare(time, time + spec_.deadline);
    budgets += step->spec().budget;
    if (step->spec().code == nullptr) synthetic_load_ += step->spec().budget;
  }
  job_budget_ = spec_.budget.value_or(budgets);
  if (job_budget_ > Duration::zero()) job_budget_ += overhead_;
  end_.store(never, std::memory_order_relaxed);
}

void Task::execute() noexcept {
  gpu_time_ = {};
  for (Step* step : job_steps_) gpu_time_ += step->execute(spec_.lane);
}

void Task::finish(Instant end, Duration cpu_time) noexcept {
  cpu_time_ = cpu_time;
  end_.store(end, std::memory_order_release);
}

void Task::judge(Instant deadline) noexcept {
  std::optional<Failure> whole_job;
  if (not_started_) {
    whole_job = Failure{*not_started_};
  } else if (end() > deadline) {
    whole_job = Failure{Fault::Kind::deadline_miss};
    statistics_.misses.increment();
  }

  std::optional<Failure> reported = whole_job;
  for (Step* step : due_) {
    const std::optional<Failure>& failure = whole_job ? whole_job : step->failure();
    if (!failure) {
      step->publish(deadline);
      continue;
    }
    step->fall_back(failure->kind, deadline);
    if (!reported && failure->kind != Fault::Kind::no_input) reported = failure;
  }
  if (reported) {
    statistics_.fallbacks.increment();
    if (reported->kind != Fault::Kind::host_stall) events_.push({deadline, *reported, &spec_});
  }
  // A job that was late may have ended since, and still blocks a release before its end stamp.
  if (!whole_job) retire_if_ended(deadline);
}

void Task::retire_if_ended(Instant time) noexcept {
  if (!has_job_ || end() == never || end() > time) return;
  has_job_ = false;
  statistics_.response_time.add(end() - job_release_);
  statistics_.cpu_time.add(cpu_time_);
  if (spec_.lane != nullptr) statistics_.gpu_time.add(gpu_time_);
  for (Step* step : job_steps_) step->retire();
}

}  // namespace takt::executive
