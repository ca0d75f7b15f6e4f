#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "agent/local_etcd.h"
#include "agent/protocol/report_publisher.h"
#include "agent/trends.h"
#include "agent/volume.h"
#include "lib/base/log.h"

namespace quorate::agent {

// All that the agent's threads share.
struct Facts {
  Volume volume;
  std::string version;
  std::string manifest;
  std::vector<std::string> client_hosts;

  // Of the live process. `etcd` is dropped as soon as a stop begins, which voids the probes that are under way.
  std::optional<api::EtcdConfig> running;
  std::shared_ptr<LocalEtcd> etcd;
  Findings findings;
  Trends trends;
  api::Reads reads;
  Duration answer_latency{};
  Duration disk_latency{};
  std::map<std::string, api::PeerContact> peer_contacts;  // by peer URL
  bool defragmenting = false;
  std::optional<api::KeyspaceHash> hash;

  int starts = 0;
  int crashes = 0;
  std::string last_words;
  std::string fallback;  // why the proven flags stand in for the assigned ones
  std::string obstacle;  // why etcd is not started, or not restarted
  bool restart_wanted = false;
  net::Clock::time_point next_start;

  std::optional<api::Job> job;  // the one that is wanted, until it has ended
  std::optional<api::JobReport> job_report;
  std::optional<api::CaptureReport> capture;

  // Orders that the supervisor has been nudged about, and those that it has acted on.
  uint64_t orders_given = 0;
  uint64_t orders_followed = 0;

  [[nodiscard]] api::EtcdState state() const;
  // All but state_since.
  [[nodiscard]] api::Report report() const;
};

// Guards the facts, and keeps the board true to them.
class SharedFacts {
 public:
  // Holds the lock. Its end posts a report and wakes those who wait.
  class Access {
   public:
    explicit Access(SharedFacts& shared) : shared_(shared), lock_(shared.mutex_) {}
    ~Access() { shared_.publish(); }

    Facts* operator->() const { return &shared_.facts_; }
    Facts& operator*() const { return shared_.facts_; }

   private:
    SharedFacts& shared_;
    std::lock_guard<std::mutex> lock_;
  };

  SharedFacts(Volume volume, Log log) : facts_{.volume = std::move(volume)}, log_(std::move(log)) {}

  Access lock() { return Access(*this); }
  [[nodiscard]] const protocol::ReportPublisher& publisher() const { return publisher_; }

  // Whether `holds` came true within `limit`.
  template <typename Predicate>
  bool await(Duration limit, Predicate holds, const std::stop_token& stop = {}) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, stop, limit, [&] { return holds(std::as_const(facts_)); });
  }

 private:
  void publish();

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Facts facts_;
  protocol::ReportPublisher publisher_;
  Log log_;
  api::EtcdState state_ = api::EtcdState::Stopped;
  Time state_since_ = wall_clock();
};

}  // namespace quorate::agent
