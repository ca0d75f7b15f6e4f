#include "lib/kube/events.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::kube {
namespace {

constexpr size_t kLongestMessage = 1024;
constexpr size_t kLongestNamePrefix = 200;
constexpr int kMaxAttempts = 5;
constexpr Duration kFarewell = 1s;

using Instant = net::Clock::time_point;

// What makes two Events the same.
struct Subject {
  std::string uid;
  Ref ref;
  std::string api_version;
  std::string kind;
  EventType type;
  std::string reason;
  std::string message;

  auto operator<=>(const Subject&) const = default;
};

struct Series {
  uint64_t serial = 0;  // unique, and part of the Event's name
  int64_t count = 0;
  Time first;
  Time last;
  bool exists = false;
  bool is_pending = false;
  int failures = 0;
  Instant next_write;
};

Ref event_ref(const Subject& subject, const Series& series) {
  std::string prefix = subject.ref.name.substr(0, kLongestNamePrefix);
  prefix.erase(prefix.find_last_not_of("-.") + 1);
  return {subject.ref.ns.empty() ? "default" : subject.ref.ns, format("{}.{:x}", prefix, series.serial)};
}

json::object render(const Subject& subject, const Series& series, const EventRecorderOptions& options) {
  const Ref ref = event_ref(subject, series);
  return {{"metadata", json::object{{"namespace", ref.ns}, {"name", ref.name}}},
          {"involvedObject", json::object{{"apiVersion", subject.api_version},
                                          {"kind", subject.kind},
                                          {"namespace", subject.ref.ns},
                                          {"name", subject.ref.name},
                                          {"uid", subject.uid}}},
          {"type", subject.type == EventType::Warning ? "Warning" : "Normal"},
          {"reason", subject.reason},
          {"message", subject.message},
          {"count", series.count},
          {"firstTimestamp", format_time(series.first)},
          {"lastTimestamp", format_time(series.last)},
          {"source", json::object{{"component", options.component}}},
          {"reportingComponent", options.component},
          {"reportingInstance", options.instance}};
}

Status write(const Client& client, const Subject& subject, const Series& series, const EventRecorderOptions& options) {
  const auto raise_count = [&] {
    return client.patch(kEvents, event_ref(subject, series), PatchType::Merge,
                        json::object{{"count", series.count}, {"lastTimestamp", format_time(series.last)}});
  };
  if (series.exists) {
    // The server drops an Event after an hour.
    if (const auto raised = raise_count(); !raised.failed_with(Code::NotFound)) return raised;
  }
  const auto created = client.create(kEvents, render(subject, series, options));
  return created.failed_with(Code::AlreadyExists) ? Status(raise_count()) : Status(created);
}

bool is_final(const Status& written) {
  return written.ok() || written.failed_with(Code::Forbidden) || written.failed_with(Code::NotFound) ||
         written.failed_with(Code::Invalid) || written.failed_with(Code::Cancelled);
}

}  // namespace

class EventRecorder::State {
 public:
  State(const Client& client, EventRecorderOptions options)
      : options_(std::move(options)),
        writer_([this, client](const std::stop_token& stop) { write_all(client.with_stop(stop), stop); }) {}

  void record(Subject subject) {
    const std::lock_guard lock(mutex_);
    auto entry = known_.find(subject);
    const bool is_pending = entry != known_.end() && entry->second.is_pending;
    const bool has_room = pending_.size() < options_.max_pending;
    if (entry == known_.end()) {
      if (!has_room) return;
      make_room();
      const auto nanoseconds = static_cast<uint64_t>(std::chrono::nanoseconds(wall_clock().time_since_epoch()).count());
      last_serial_ = std::max(last_serial_ + 1, nanoseconds);
      const Series series{.serial = last_serial_, .first = wall_clock(), .next_write = net::Clock::now()};
      entry = known_.emplace(std::move(subject), series).first;
    }
    ++entry->second.count;
    entry->second.last = wall_clock();
    if (!is_pending && has_room) schedule(entry);
  }

  bool flush(Duration timeout) {
    std::unique_lock lock(mutex_);
    ++flushes_;
    changed_.notify_all();
    const bool is_done = changed_.wait_for(lock, timeout, [this] { return pending_.empty() && !is_writing_; });
    --flushes_;
    return is_done;
  }

 private:
  using Known = std::map<Subject, Series>;

  void schedule(Known::iterator entry) {
    entry->second.is_pending = true;
    pending_.emplace(entry->second.next_write, entry);
    changed_.notify_all();
  }

  void make_room() {
    if (known_.size() < options_.max_remembered) return;
    auto oldest = known_.end();
    for (auto entry = known_.begin(); entry != known_.end(); ++entry) {
      if (entry->second.is_pending) continue;
      if (oldest == known_.end() || entry->second.last < oldest->second.last) oldest = entry;
    }
    if (oldest != known_.end()) known_.erase(oldest);
  }

  void write_all(const Client& client, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return !pending_.empty(); }) && !stop.stop_requested()) {
      const Instant due = pending_.begin()->first;
      if (flushes_ == 0 && net::Clock::now() < due) {
        changed_.wait_until(lock, stop, due, [&] { return flushes_ > 0 || pending_.begin()->first < due; });
      } else {
        write_next(client, lock);
      }
    }
  }

  // The entry stays marked as pending meanwhile, so nothing erases it.
  void write_next(const Client& client, std::unique_lock<std::mutex>& lock) {
    const Known::iterator entry = pending_.extract(pending_.begin()).mapped();
    Series& series = entry->second;
    const Series sent = series;
    is_writing_ = true;
    lock.unlock();
    const Status written = write(client, entry->first, sent, options_);
    const bool is_settled = is_final(written) || sent.failures + 1 >= kMaxAttempts;
    if (!written && is_settled) options_.log.with("error", written.error().message()).warn("dropped an Event");
    lock.lock();
    is_writing_ = false;

    series.exists = series.exists || written.ok();
    series.failures = is_settled ? 0 : series.failures + 1;
    series.next_write = net::Clock::now() + options_.repeat_interval;
    series.is_pending = false;
    if (!is_settled || series.count != sent.count) schedule(entry);
    changed_.notify_all();
  }

  const EventRecorderOptions options_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Known known_;
  std::multimap<Instant, Known::iterator> pending_;
  uint64_t last_serial_ = 0;
  int flushes_ = 0;
  bool is_writing_ = false;

  std::jthread writer_;
};

EventRecorder::EventRecorder(const Client& client, EventRecorderOptions options)
    : state_(std::make_unique<State>(client, std::move(options))) {}

EventRecorder::~EventRecorder() { flush(kFarewell); }

void EventRecorder::record(const json::value& object, EventType type, const std::string& reason,
                           const std::string& message) {
  state_->record({.uid = uid_of(object),
                  .ref = ref_of(object),
                  .api_version = json::text(object, "/apiVersion"),
                  .kind = json::text(object, "/kind"),
                  .type = type,
                  .reason = reason,
                  .message = shorten(message, kLongestMessage)});
}

bool EventRecorder::flush(Duration timeout) { return state_->flush(timeout); }

}  // namespace quorate::kube
