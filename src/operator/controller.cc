#include "operator/controller.h"

#include <malloc.h>

#include <latch>
#include <mutex>
#include <set>
#include <thread>

#include "lib/kube/work_queue.h"
#include "lib/net/deadline.h"
#include "operator/creation_limiter.h"
#include "operator/druid/adapter.h"
#include "operator/reconciler.h"

namespace quorate::operate {
namespace {

constexpr Duration kSyncPatience = 30s;
constexpr Duration kTrimInterval = 10s;
constexpr size_t kNewClustersAtOnce = 8;

class Controller {
 public:
  Controller(const kube::Client& client, const Options& options, Metrics& metrics, Failover& failover,
             const std::stop_token& stop)
      : client_(client.with_stop(stop)),
        options_(options),
        metrics_(metrics),
        failover_(failover),
        rollouts_(options.defaults.agent_image, options.max_concurrent_rollouts),
        events_(client, {.component = "quorate.dev/operator", .instance = options.identity}),
        queue_([this](const std::string& key, const std::stop_token& token) { work(key, token); },
               {.max_workers = 256}),
        watches_(client_, options.watched_namespaces,
                 {.touched = [this](const std::string& key) { queue_.add(key); },
                  .cluster_changed = [this](const std::string& key, const json::value& it) { note(key, it); }}) {}

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Status synced = watches_.wait_until_synced(kSyncPatience, stop);
      if (synced) break;
      if (!stop.stop_requested()) Log().warn("waiting for the first lists: " + synced.error().message());
    }
    synced_.count_down();
    Log().info("leading");

    // A burst of work would otherwise stay resident.
    while (net::sleep_for(kTrimInterval, stop)) malloc_trim(0);
    queue_.shut_down();
  }

 private:
  void note(const std::string& key, const json::value& cluster) {
    const bool is_anothers = !cluster.is_null() && !options_.serves(cluster);
    const json::value none;
    rollouts_.note(key, is_anothers ? none : cluster);
    creations_.note(key, is_anothers ? none : cluster);
    const std::scoped_lock lock(mutex_);
    of_other_shards_.erase(key);
    if (is_anothers) of_other_shards_.insert(key);
  }

  bool is_of_other_shard(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return of_other_shards_.contains(key);
  }

  void work(const std::string& key, const std::stop_token& stop) {
    synced_.wait();
    if (is_of_other_shard(key)) return forget(key);
    if (creations_.enter(key, wall_clock())) {
      reconcile(key, stop);
      creations_.leave(key, wall_clock());
    } else {
      // If every turn is stuck, no end of one will move the line.
      queue_.add_after(key, CreationLimiter::kLongestStep);
    }
    for (const std::string& next : creations_.call_next(wall_clock())) queue_.add(next);
  }

  void reconcile(const std::string& key, const std::stop_token& stop) {
    const std::optional<Duration> delay =
        reconciler_for(key).run(stop, [&] { creations_.end_step(key, wall_clock()); });
    delay ? queue_.add_after(key, *delay) : forget(key);
  }

  void forget(const std::string& key) {
    metrics_.forget(key);
    std::unique_lock lock(mutex_);
    const auto finished = reconcilers_.extract(key);
    // Hanging up on its agents may take a moment.
    lock.unlock();
  }

  Reconciler& reconciler_for(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const Surroundings surroundings{client_,   options_, watches_,  events_,  rollouts_,
                                    topology_, metrics_, failover_, clusters_};
    clusters_ = static_cast<int>(reconcilers_.size());
    return reconcilers_.try_emplace(key, surroundings, kube::Ref::from_key(key), [this, key] { queue_.add(key); })
        .first->second;
  }

  const kube::Client client_;
  const Options& options_;
  Metrics& metrics_;
  Failover& failover_;
  RolloutLimiter rollouts_;
  Topology topology_{client_};
  CreationLimiter creations_{kNewClustersAtOnce};
  kube::EventRecorder events_;
  std::latch synced_{1};
  std::atomic<int> clusters_ = 0;
  std::mutex mutex_;
  std::set<std::string> of_other_shards_;
  kube::WorkQueue queue_;
  Watches watches_;
  std::map<std::string, Reconciler> reconcilers_;
};

}  // namespace

void control_clusters(const kube::Client& client, const Options& options, Metrics& metrics, Failover& failover,
                      const std::stop_token& stop) {
  metrics.lead();
  std::jthread adapter;
  if (options.enables_druid) adapter = std::jthread([&] { serve_druid_resources(client, options, stop); });
  Controller(client, options, metrics, failover, stop).run(stop);
  metrics.stand_down();
}

}  // namespace quorate::operate
