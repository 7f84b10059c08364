#include "runtime/fault_memory/fault_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>

#include "platform/core/log.hpp"

namespace takt::runtime {
namespace {

namespace fs = std::filesystem;

std::string cause_of(const Diagnostics& failure) { return failure.all().front().message; }

template <class T>
auto find_fault(std::vector<T>& items, const FaultEvent& event) {
  return std::find_if(items.begin(), items.end(), [&](const T& item) {
    return item.kind == event.kind.view() && item.source == event.source.view();
  });
}

/// Moves the item to the back, so that the front has been unused for longest.
template <class T>
T& move_to_back(std::vector<T>& items, typename std::vector<T>::iterator item) {
  std::rotate(item, item + 1, items.end());
  return items.back();
}

/// A kill in mid-write leaves `<file>.<pid>.part`.
void remove_drafts(const fs::path& path) {
  std::error_code error;
  for (fs::directory_iterator entry(path.parent_path(), error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& name = entry->path();
    if (name.extension() == ".part" && name.stem().stem() == path.filename()) unlink(name.c_str());
  }
}

/// Makes a renaming outlast a power cut.
void sync_folder(const fs::path& folder) {
  const Descriptor handle(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (handle) fsync(handle.get());
}

}  // namespace

FaultEvent& FaultEvent::with(std::string_view name, double value) noexcept {
  auto* free = std::find_if(snapshot.begin(), snapshot.end(),
                            [](const Value& slot) { return slot.name.view().empty(); });
  if (free != snapshot.end()) *free = {name, value};
  return *this;
}

std::unique_ptr<FaultMemory> FaultMemory::open(const fs::path& path) {
  std::unique_ptr<FaultMemory> memory(new FaultMemory);
  const auto warn = [&](const Diagnostics& failure) {
    log::warning(fmt::format("faults are not saved in {}: {}", path.string(), cause_of(failure)));
  };
  if (!path.empty()) memory->attach(path).or_else(warn);
  Thread::start("takt-faults", [self = memory.get()] {
    self->keep_saving();
  }).map([&](std::unique_ptr<Thread> thread) {
      memory->saver_ = std::move(thread);
    }).or_else(warn);
  return memory;
}

Result<> FaultMemory::attach(const fs::path& given) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(given, error), error);
  if (error) return fail(error.message());
  const bool exists = fs::exists(path, error);
  if (!path.has_filename() || (exists && !fs::is_regular_file(path, error))) {
    return fail("it is not a plain file");
  }
  fs::create_directories(path.parent_path(), error);
  if (error) return fail(error.message());
  Descriptor lock(::open((path.string() + ".lock").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return fail(errno == EWOULDBLOCK ? "another ECU uses it" : std::strerror(errno));
  }
  remove_drafts(path);
  if (exists) {
    const Result<> loaded =
        read_fault_file(path)
            .map([&](StoredFaults faults) { faults_ = std::move(faults); })
            .or_else([&](const Diagnostics& cause) { return set_aside(path, cause); });
    if (!loaded) return loaded;
  }
  path_ = path;
  lock_ = std::move(lock);
  return {};
}

Result<> FaultMemory::set_aside(const fs::path& path, const Diagnostics& cause) {
  std::error_code error;
  fs::path kept;
  for (int number = 1; kept.empty() || fs::exists(kept, error); ++number) {
    kept = fmt::format("{}.unreadable-{}", path.string(), number);
  }
  fs::rename(path, kept, error);
  if (error) return fail(cause_of(cause));
  log::warning(fmt::format("{}: {}. It is kept as {}, and a new fault memory begins", path.string(),
                           cause_of(cause), kept.string()));
  report({.kind = "fault_memory_unreadable", .source = kept.filename().string()});
  return {};
}

FaultMemory::~FaultMemory() {
  closing_.post();
  if (saver_) saver_->join();
}

void FaultMemory::keep_saving() {
  // A fault is saved soon, but one that goes on must not wear out the flash memory.
  constexpr Duration poll = std::chrono::milliseconds(50);
  constexpr Duration between_writes = std::chrono::seconds(1);
  set_own_priority(0);
  WallClock::time_point next_write;
  bool failing = false;
  for (bool closing = false; !closing;) {
    closing = closing_.wait_until(WallClock::now() + poll);
    if (!has_news() || (!closing && WallClock::now() < next_write)) continue;
    next_write = WallClock::now() + between_writes;
    const Result<> saved = save();
    if (!saved && (!failing || closing)) {
      log::warning(fmt::format("new faults are not saved in {}: {}", path_.string(),
                               cause_of(saved.error())));
    }
    failing = !saved;
  }
}

void FaultMemory::report(const FaultEvent& event) noexcept {
  if (!waiting_.push(event)) overflow_.fetch_add(event.count, std::memory_order_relaxed);
}

bool FaultMemory::has_news() {
  const std::lock_guard lock(state_mutex_);
  take_waiting();
  return unsaved_;
}

StoredFaults FaultMemory::contents() {
  const std::lock_guard lock(state_mutex_);
  take_waiting();
  return faults_;
}

Result<> FaultMemory::clear() {
  {
    const std::lock_guard lock(state_mutex_);
    take_waiting();
    episodes_.clear();
    faults_ = {};
    unsaved_ = true;
  }
  return save();
}

Result<> FaultMemory::save() {
  const std::lock_guard lock(file_mutex_);
  if (!has_news()) return {};
  unsaved_ = false;  // Before the copy is taken, so that no later change is missed.
  if (path_.empty()) return {};
  return write_fault_file(path_, contents())
      .map([&] { sync_folder(path_.parent_path()); })
      .or_else([&](const Diagnostics&) { unsaved_ = true; });
}

void FaultMemory::take_waiting() {
  // Bounded, so that a flood of events cannot hold up whoever asks.
  for (std::size_t taken = 0; taken < max_waiting && waiting_.front() != nullptr; ++taken) {
    const FaultEvent& event = *waiting_.front();
    Episode& episode = episode_of(event);
    episode.last = event.time;
    episode.count += event.count;
    if (episode.count >= event.threshold) store(event, episode);
    waiting_.pop();
  }
  if (const std::uint64_t lost = overflow_.exchange(0, std::memory_order_relaxed)) {
    faults_.dropped += lost;
    unsaved_ = true;
  }
}

FaultMemory::Episode& FaultMemory::episode_of(const FaultEvent& event) {
  const auto found = find_fault(episodes_, event);
  if (found != episodes_.end()) {
    // The calendar may be set back.
    if (abs(event.time - found->last) <= episode_gap) return move_to_back(episodes_, found);
    episodes_.erase(found);
  }
  if (episodes_.size() >= max_records) episodes_.erase(episodes_.begin());
  return episodes_.emplace_back(Episode{.kind = std::string(event.kind.view()),
                                        .source = std::string(event.source.view()),
                                        .first = event.time});
}

void FaultMemory::store(const FaultEvent& event, Episode& episode) {
  std::vector<FaultRecord>& records = faults_.records;
  const auto found = find_fault(records, event);
  FaultRecord& record =
      found != records.end()
          ? move_to_back(records, found)
          : records.emplace_back(FaultRecord{episode.kind, episode.source, episode.first});
  if (episode.stored == 0 || record.episodes == 0) {
    ++record.episodes;
    record.snapshot.clear();
    for (const auto& [name, value] : event.snapshot) {
      if (!name.view().empty()) record.snapshot.emplace_back(name.view(), value);
    }
  }
  record.last = event.time;
  record.count += episode.count - std::exchange(episode.stored, episode.count);
  for (; records.size() > max_records; records.erase(records.begin())) {
    faults_.dropped += records.front().count;
  }
  unsaved_ = true;
}

}  // namespace takt::runtime
