#include "backup/capture/capture.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "api/backup_codec.h"
#include "backup/capture/session.h"
#include "lib/base/files.h"
#include "lib/net/deadline.h"

namespace quorate::capture {
namespace {

using net::Clock;

constexpr Duration kLookPeriod = 250ms;
constexpr Duration kWindingPeriod = 20ms;
constexpr Duration kStatusLimit = 500ms;
constexpr Duration kReportPeriod = 1s;
// A leader that is being defragmented, or is very busy, does not answer for a while.
constexpr Duration kLongestSilence = 10s;

// The report is of no use after a power cut, so it is not synced.
Status replace_file(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file || write(file.number(), content.data(), content.size()) != std::ssize(content) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    return Error{Code::FileError, "write " + path, std::generic_category().message(errno)};
  }
  return {};
}

// Follows the order and etcd's leadership, with a session for each store for as long as both stay.
class Capturer {
 public:
  Capturer(const Options& options, const Timing& timing) : options_(options), timing_(timing) {}

  // Returns how long to wait for the next step.
  Duration step() {
    note("the order", read_order());
    note("etcd", look_at_etcd());
    const auto order = leads_ ? order_ : std::nullopt;
    // Both run whatever the other does, so either store may be down.
    const bool is_winding = steer(session_, order ? std::optional(for_store(*order, order->store)) : std::nullopt);
    const bool is_mirror_winding =
        steer(mirror_, order && order->mirror ? std::optional(for_store(*order, *order->mirror)) : std::nullopt);
    note("the report", write_report(report()));
    return is_winding || is_mirror_winding ? kWindingPeriod : kLookPeriod;
  }

  void finish() {
    while (session_ || mirror_) {
      steer(session_, std::nullopt);
      steer(mirror_, std::nullopt);
      std::this_thread::sleep_for(kWindingPeriod);
    }
    note("the report", write_report(idle_report()));
  }

 private:
  static api::CaptureOrder for_store(api::CaptureOrder order, const api::StoreAccess& store) {
    order.store = store;
    order.mirror.reset();
    return order;
  }

  // Returns whether the session is winding down.
  bool steer(std::optional<Session>& session, const std::optional<api::CaptureOrder>& order) {
    const bool is_winding = session && !(order && session->follow(*order, *etcd_, cluster_id_));
    if (is_winding && session->wind_down()) session.reset();
    if (!session && order) session.emplace(*order, etcd_, cluster_id_, timeline_, timing_, log_);
    return is_winding;
  }

  [[nodiscard]] api::CaptureReport report() const {
    api::CaptureReport report = idle_report();
    report.capturing = session_ && order_ && leads_;
    if (!report.capturing) return report;
    static_cast<api::StoreReport&>(report) = session_->report(wall_clock());
    if (mirror_ && order_->mirror) report.mirror = mirror_->report(wall_clock());
    return report;
  }

  // One that cannot be read leaves the last in force.
  Status read_order() {
    const auto text = read_file(options_.order_file);
    if (text.failed_with(Code::NotFound)) order_.reset();
    QUORATE_TRY(text);
    auto order = api::decode<api::CaptureOrder>(*text);
    QUORATE_TRY(order);
    order_ = *std::move(order);
    return {};
  }

  Status look_at_etcd() {
    if (const auto key = read_file(options_.jwt_key_file); !etcd_ || (key && *key != jwt_key_)) {
      jwt_key_ = key ? *key : "";
      etcd_ =
          std::make_shared<etcd::Client>(etcd::Endpoint{.target = "unix:" + options_.etcd_socket, .jwt_key = jwt_key_});
    }
    const auto status = etcd_->status(kStatusLimit);
    if (!status) {
      if (Clock::now() - last_answer_ > kLongestSilence) leads_ = false;
      return status;
    }
    last_answer_ = Clock::now();
    leads_ = status->leader == status->id;
    if (std::exchange(cluster_id_, status->cluster_id) != status->cluster_id) timeline_.clear();
    timeline_.note(status->revision, wall_clock());
    // Writes have stopped, and a restore or a compaction is waiting for the last of them to be stored.
    for (std::optional<Session>* session : {&session_, &mirror_}) {
      if (*session && !status->alarms.empty()) (*session)->hurry(status->revision);
    }
    return {};
  }

  [[nodiscard]] api::CaptureReport idle_report() const { return {.order = order_ ? order_->id : ""}; }

  Status write_report(const api::CaptureReport& report) {
    if (report == reported_ && Clock::now() - last_report_ < kReportPeriod) return {};
    QUORATE_TRY(replace_file(options_.report_file, api::encode(report)));
    reported_ = report;
    last_report_ = Clock::now();
    return {};
  }

  // Logs a failure when it begins.
  void note(const std::string& subject, const Status& outcome) {
    const Code code = outcome ? Code::None : outcome.error().code;
    if (std::exchange(failures_[subject], code) != code && !outcome) {
      log_.info("waiting for " + subject + ": " + outcome.error().message());
    }
  }

  const Options& options_;
  const Timing& timing_;
  Log log_;
  std::map<std::string, Code> failures_;
  std::optional<api::CaptureOrder> order_;
  std::string jwt_key_;
  std::shared_ptr<const etcd::Client> etcd_;
  Clock::time_point last_answer_;
  bool leads_ = false;
  uint64_t cluster_id_ = 0;
  RevisionTimeline timeline_;
  std::optional<api::CaptureReport> reported_;
  Clock::time_point last_report_;
  std::optional<Session> session_;
  std::optional<Session> mirror_;
};

bool await_signal(const sigset_t& signals, Duration limit) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
  const timespec wait{seconds.count(), std::chrono::nanoseconds(limit - seconds).count()};
  return sigtimedwait(&signals, nullptr, &wait) > 0;
}

}  // namespace

Status run(const Options& options, const Timing& timing) {
  // So that what one thread frees serves the next, and large buffers go back to the system.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 256 << 10);
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t endings{};
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  Capturer capturer(options, timing);
  while (!await_signal(endings, capturer.step())) {
  }
  capturer.finish();
  return {};
}

}  // namespace quorate::capture
