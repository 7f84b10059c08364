#include "runtime/guarded_ecu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "platform/core/log.hpp"

namespace takt::runtime {
namespace {

using namespace std::chrono_literals;
using GuardianOrder = guardian::Order::Kind;

/// Occurrences in one episode before the fault memory keeps it. Any host causes these now and then.
std::uint64_t debounce_threshold(std::string_view kind) {
  constexpr auto jitter = std::to_array<std::string_view>(
      {"deadline_miss", "skipped_release", "stale_input", "stall", "takeover", "e2e_lost", "late"});
  return std::count(jitter.begin(), jitter.end(), kind) > 0 ? 3 : 1;
}

Diagnostics as_errors(const std::vector<Diagnostic>& all) {
  Diagnostics diagnostics;
  for (const auto& [severity, where, message] : all) {
    if (severity == Severity::error) diagnostics.error(where, message);
  }
  return diagnostics;
}

}  // namespace

Result<std::unique_ptr<GuardedEcu>> GuardedEcu::start(model::Table table, Registry registry,
                                                      Outline outline, Options options) {
  std::unique_ptr<GuardedEcu> ecu(new GuardedEcu);
  ecu->table_ = std::move(table);
  ecu->registry_ = std::move(registry);
  ecu->outline_ = std::move(outline);
  ecu->options_ = std::move(options);
  ecu->options_.executor.buses = ecu->outline_.buses;
  return ecu->start_processes().map([&] { return std::move(ecu); });
}

GuardedEcu::~GuardedEcu() { stop(); }

Result<> GuardedEcu::start_processes() {
  const Result<Descriptor> claim = claim_actuators();
  if (!claim) return fail(claim.error());
  auto inbox = GuardianInbox::create(outline_);
  if (!inbox) return fail(inbox.error());
  inbox_ = std::move(*inbox);

  // The executor first: it finds out whether another ECU runs, whose watchdog must be left alone.
  if (auto forked = start_executor(); !forked) return forked;
  auto news = executor_->news(guardian::Guardian::start_patience);
  if (!news) return fail(fmt::format("the executor {} as it started", executor_->end()));
  if (!news->errors.empty()) return fail(as_errors(news->errors));
  started_ = guardian::host_time();
  current_ = news->report;

  auto guardian =
      GuardianProcess::start(outline_, inbox_, *claim, options_.executor.domain,
                             options_.executor.network, options_.executor.stand_in, !options_.test);
  if (!guardian) return fail(guardian.error());
  guardian_ = std::move(*guardian);
  guardians_links_ = guardian_->links();
  guardian_->order({GuardianOrder::watch, executor_->child().id()});

  faults_ = FaultMemory::open(options_.fault_memory);
  if (!options_.guest) open_control();
  hear(std::move(*news));
  return {};
}

void GuardedEcu::open_control() {
  if (auto control = ControlServer::open()) {
    control_ = std::move(*control);
  } else {
    log::warning("`takt status` will not reach this ECU: " + control.error().all().front().message);
  }
}

Result<> GuardedEcu::start_executor() {
  return ExecutorProcess::start({.table = table_,
                                 .registry = registry_,
                                 .outline = outline_,
                                 .options = options_.executor,
                                 .test = options_.test,
                                 .origin = origin_,
                                 .system_origin = system_origin_,
                                 .stopped = guardian_status_.state == guardian::State::latched},
                                inbox_)
      .map([&](ExecutorProcess executor) {
        executor_ = std::move(executor);
        ++executors_;
        if (guardian_) guardian_->order({GuardianOrder::watch, executor_->child().id()});
      });
}

bool GuardedEcu::update(Duration patience) {
  ipc::await_input(
      {executor_ ? executor_->descriptor() : -1, control_ ? control_->descriptor() : -1,
       guardian_->child().process().descriptor()},
      patience);
  faults_->save_if_due();
  recording::Recorder* recorder = options_.executor.recorder;
  if (recorder != nullptr) recorder->update(guardian::host_time(), guardian_status_);
  if (guardian_lost_) return false;
  if (guardian_->child().process().ended()) {
    guardian_lost_ = true;
    control_.reset();
    end_executor();
    log::warning(
        fmt::format("the guardian {}, so the executor has ended too", guardian_->child().end()));
    record("guardian", "process_lost");
    if (recorder != nullptr)
      recorder->fault(guardian::host_time(), "guardian.process_lost", "the guardian has ended");
    return false;
  }
  guardian_->update();
  while (auto news = executor_ ? executor_->news() : std::nullopt) hear(std::move(*news));
  follow_guardians_links();
  follow_guardian();
  if (control_) control_->serve([this](Request request) { return answer(request); });
  return !failed() || guardian_status_.state != guardian::State::idle;
}

void GuardedEcu::hear(ExecutorNews news) {
  if (!news.errors.empty()) {
    log::warning("the executor cannot start again: " + news.errors.front().message);
    return;
  }
  for (const std::string_view name : news.events) {
    record(name.substr(0, name.rfind('.')), name.substr(name.rfind('.') + 1));
  }
  current_.links.resize(news.report.links.size());
  for (std::size_t link = 0; link < current_.links.size(); ++link) {
    const e2e::LinkReport& counted = news.report.links[link];
    for (std::size_t fault = 0; fault < counted.faults.size(); ++fault) {
      record(counted.topic, e2e::stored_name(fault),
             counted.faults[fault] - current_.links[link].faults[fault]);
    }
  }
  current_ = std::move(news.report);
  origin_ = news.origin;
  if (news.system_origin != never) system_origin_ = news.system_origin;
  output_hash_ = news.output_hash;
}

void GuardedEcu::follow_guardians_links() {
  for (std::size_t i = 0; i < guardians_links_.size(); ++i) {
    const e2e::LinkReport& link = guardian_->links()[i];
    const e2e::FaultCounts before = std::exchange(guardians_links_[i], link).faults;
    for (std::size_t fault = 0; fault < before.size(); ++fault) {
      const std::uint64_t more = link.faults[fault] - before[fault];
      if (more == 0) continue;
      record(link.topic, e2e::stored_name(fault), more);
      if (before[fault] == 0) log::warning(fmt::format("{}: {}", link.describe(fault), more));
      if (recording::Recorder* recorder = options_.executor.recorder) {
        recorder->fault(guardian::host_time(), link.topic + "." + e2e::stored_name(fault),
                        fmt::format("{}: {} more", link.describe(fault), more));
      }
    }
  }
}

void GuardedEcu::follow_guardian() {
  const guardian::Status& now = guardian_->status();
  const guardian::Status before = std::exchange(guardian_status_, now);
  record("guardian", "rejected_command", now.rejected - before.rejected);
  record("guardian", "takeover", now.takeovers - before.takeovers);
  record("guardian", "stop_latched", now.latches - before.latches);
  record("executor", "stuck", now.kills - before.kills);
  if (now.kills != before.kills) log::warning("the executor is stuck, and the guardian ends it");
  if (now.latches != before.latches) {
    if (executor_) executor_->order(ExecutorProcess::Order::stop);
    log::warning(
        "commands have ceased or cannot leave, so the guardian holds the stop until `takt reset`");
  }
  if (now.executors_lost != executors_) return;
  if (executor_) bury_executor();
  if (now.executor != guardian::Executor::wanted) return;
  if (const auto started = start_executor(); !started) {
    log::warning(started.error().all().front().message);
    ipc::await_input({}, 1s);
  }
}

void GuardedEcu::bury_executor() {
  log::warning(fmt::format("the executor {}; {}", executor_->end(),
                           failed() ? "no restart is left" : "restarting it"));
  executor_.reset();
  earlier_ = continued(earlier_, std::exchange(current_, {}));
  record("executor", "process_lost");
}

void GuardedEcu::end_executor() {
  if (!executor_) return;
  const ipc::Process& process = executor_->child().process();
  // One that is still starting has nothing to say or to save.
  if (!current_.tasks.empty()) {
    process.signal(SIGCONT);
    executor_->order(ExecutorProcess::Order::end);
    const Instant limit = guardian::host_time() + 800ms;
    while (auto news = executor_->news(limit - guardian::host_time())) {
      const bool last = news->last;
      hear(std::move(*news));
      // Its components may be saving what they have learned.
      if (last) static_cast<void>(process.ended(5s));
    }
  }
  executor_->end();
  executor_.reset();
}

Report GuardedEcu::stop() {
  control_.reset();
  if (guardian_) guardian_->order({GuardianOrder::wind_down});
  end_executor();
  // After a failure the watchdog is to do its work, so then the guardian is not asked to disarm it.
  if (guardian_ && !failed()) {
    guardian_->order({GuardianOrder::quit});
    static_cast<void>(guardian_->child().process().ended(500ms));
  }
  guardian_.reset();
  return report();
}

void GuardedEcu::intervene(Intervention intervention) {
  TAKT_ASSERT(options_.test.has_value());
  const auto signal_executor = [&](int number) {
    if (executor_) executor_->child().process().signal(number);
  };
  switch (intervention) {
    case Intervention::kill_executor:
      return signal_executor(SIGKILL);
    case Intervention::stop_executor:
      return signal_executor(SIGSTOP);
    case Intervention::continue_executor:
      return signal_executor(SIGCONT);
    case Intervention::kill_guardian:
      return guardian_->child().process().signal(SIGKILL);
    case Intervention::reset:
      reset();
  }
}

void GuardedEcu::arm(Instant system_origin) {
  TAKT_ASSERT(options_.test.has_value() && table_.membership.has_value());
  system_origin_ = system_origin;
  if (executor_) executor_->order(ExecutorProcess::Order::arm, system_origin);
}

std::string GuardedEcu::reset() {
  guardian_->order({GuardianOrder::reset});
  if (!executor_ || guardian_status_.executor != guardian::Executor::running) {
    return "no executor is running yet; reset again once one does";
  }
  if (current_.clock_stepped) {
    executor_->order(ExecutorProcess::Order::end);
    return "the clock was stepped, so a new executor aligns to it; reset again once that runs";
  }
  executor_->order(ExecutorProcess::Order::reset);
  log::info("the owner asks for a reset");
  if (current_.stopped_by_other) {
    return "an ECU on which this one depends has stopped; reset that one first. `takt faults` "
           "names "
           "it with ecu_stops";
  }
  if (current_.supervision < supervision::Status::expired) return {};
  return "a supervised entity has expired, which only a new start of the ECU ends";
}

bool GuardedEcu::await_hand_back() {
  const Instant limit = guardian::host_time() + 500ms;
  while (guardian_->status().state > guardian::State::following) {
    if (guardian::host_time() > limit) return false;
    ipc::await_input({}, 1ms);
    guardian_->update();
  }
  return true;
}

std::string GuardedEcu::why_no_commands() {
  const bool idle = guardian_status_.state == guardian::State::idle;
  if (idle ? !current_.withholds : await_hand_back()) return {};
  std::string cause =
      current_.withholds
          ? "commands are withheld, because an ECU on which they rest is lost or was a moment ago; "
            "`takt faults` has ecu_lost or ecu_cut_off"
          : "no fresh command has come yet, so the guardian still holds the stop";
  for (const auto& [ecu, state, lead] : current_.peers) {
    if (state == PeerReport::State::in_step) continue;
    cause += fmt::format("; the ECU {} is {}", ecu,
                         PeerReport::state_phrases.at(static_cast<std::size_t>(state)));
  }
  return cause;
}

EcuStatus GuardedEcu::answer(Request request) {
  std::string refusal;
  if (request == Request::reset) {
    refusal = reset();
    if (refusal.empty()) refusal = why_no_commands();
  }
  if (request == Request::clear_faults) {
    if (const auto cleared = faults_->clear(); !cleared) {
      refusal = cleared.error().all().front().message;
    }
  }
  return {.refusal = refusal,
          .name = table_.ecu,
          .uptime = uptime(),
          .executor_id = executor_ ? executor_->child().id() : 0,
          .guardian_id = guardian_->child().id(),
          .report = report(),
          .actuators = actuators(),
          .faults = faults_->contents(),
          .test_mode = options_.test.has_value()};
}

std::vector<ActuatorStatus> GuardedEcu::actuators() const {
  std::vector<ActuatorStatus> all;
  for (const std::size_t port : outline_.actuator_ports) {
    const PortType& type = outline_.topic_type(port);
    const std::vector<std::byte>& command = guardian_->last_command(all.size());
    all.push_back({outline_.outside[port].topic, type.name,
                   command.empty() ? NamedNumbers() : named_numbers(type, command.data())});
  }
  return all;
}

void GuardedEcu::record(std::string_view source, std::string_view kind, std::uint64_t count) {
  if (count == 0 || !faults_) return;
  FaultEvent event{.kind = std::string(kind),
                   .source = std::string(source),
                   .count = count,
                   .threshold = debounce_threshold(kind),
                   .snapshot = {{"uptime_s", seconds(uptime())}}};
  for (const ActuatorStatus& actuator : actuators()) {
    event.snapshot.insert(event.snapshot.end(), actuator.values.begin(), actuator.values.end());
  }
  faults_->report(event);
}

Report GuardedEcu::report() const {
  Report report = continued(earlier_, current_);
  report.guardian = guardian_status_;
  report.links.insert(report.links.end(), guardians_links_.begin(), guardians_links_.end());
  return report;
}

std::optional<Duration> GuardedEcu::test_time() const {
  if (origin_ == never) return std::nullopt;
  return guardian::host_time() - origin_;
}

bool GuardedEcu::failed() const {
  return guardian_lost_ || guardian_status_.executor == guardian::Executor::given_up;
}

}  // namespace takt::runtime
