#include "operator/druid/adapter.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/kube/cache.h"
#include "lib/kube/work_queue.h"
#include "lib/net/deadline.h"
#include "operator/druid/objects.h"

namespace quorate::operate {
namespace {

constexpr Duration kPoll = 5s;

struct Kind {
  kube::Resource resource;
  Result<Duration> (*serve)(const kube::Client&, const Options&, const json::value&);
};

constexpr std::array<Kind, 3> kKinds{
    {{kEtcds, serve_etcd}, {kOpsTasks, serve_ops_task}, {kCopyTasks, serve_copy_task}}};

// Its charts have labelled it in three ways, and it may run outside Kubernetes, with only a Lease inside.
Result<bool> is_druid_running(const kube::Client& client) {
  constexpr Duration kLeaseLife = 60s;
  for (const char* label : {"gardener.cloud/role", "app.kubernetes.io/name", "app.kubernetes.io/component"}) {
    const auto pods = client.list(kube::kPods, {.labels = format("{}=etcd-druid", label),
                                                .fields = "status.phase!=Failed,status.phase!=Succeeded"});
    QUORATE_TRY(pods);
    if (!pods->items.empty()) return true;
  }
  const auto leases = client.list(kube::kLeases, {.fields = "metadata.name=druid-leader-election"});
  QUORATE_TRY(leases);
  return std::ranges::any_of(leases->items, [&](const json::value& lease) {
    const auto renewed = parse_time(json::text(lease, "/spec/renewTime"));
    return renewed && wall_clock() - *renewed < kLeaseLife;
  });
}

class Adapter {
 public:
  Adapter(const kube::Client& client, const Options& options)
      : client_(client),
        options_(options),
        queue_([this](const std::string& key, const std::stop_token&) { work(key); }) {}
  ~Adapter() { queue_.shut_down(); }

  // Each kind's CRD may come by itself.
  void watch_new_kinds() {
    for (size_t index = 0; index < kKinds.size(); ++index) {
      const kube::Resource& resource = kKinds.at(index).resource;
      if (watches_.contains(resource.kind)) continue;
      if (!client_.get(kube::kDefinitions, {"", format("{}.{}", resource.plural, resource.group)})) continue;
      watch(resource, index, "");
      // An EtcdCluster has the name of its Etcd.
      if (resource == kEtcds) watch(hosts::kClusters, index, kFromDruidLabel);
    }
  }

 private:
  void watch(const kube::Resource& resource, size_t kind, const std::string& labels) {
    const auto touch = [this, kind](const json::value& before, const json::value& after) {
      queue_.add(std::to_string(kind) + kube::ref_of(after.is_null() ? before : after).key());
    };
    watches_.try_emplace(
        resource.kind, client_, resource,
        kube::CacheOptions{.labels = labels, .namespaces = options_.watched_namespaces, .on_change = touch});
  }

  // Looking costs lists across all namespaces. A new object gets a look of its own, since nothing else says whose it
  // is.
  Result<bool> must_stand_back(bool is_new) {
    constexpr Duration kMaxAge = 10s;
    const std::scoped_lock lock(mutex_);
    if (wall_clock() - looked_at_ < kMaxAge && (druid_runs_ || !is_new)) return druid_runs_;
    const auto runs = is_druid_running(client_);
    QUORATE_TRY(runs);
    if (*runs != druid_runs_)
      Log().info(*runs ? "etcd-druid runs, so its resources are left to it" : "etcd-druid has stopped");
    looked_at_ = wall_clock();
    return druid_runs_ = *runs;
  }

  Result<Duration> serve(const Kind& kind, const json::value& object) {
    const auto stands_back = must_stand_back(json::at(object, "/status").is_null());
    QUORATE_TRY(stands_back);
    if (*stands_back) return kPoll;
    return kind.serve(client_, options_, object);
  }

  void work(const std::string& key) {
    const Kind& kind = kKinds.at(static_cast<size_t>(key.front() - '0'));
    const auto object = client_.get(kind.resource, kube::Ref::from_key(std::string_view(key).substr(1)));
    if (object.failed_with(Code::NotFound)) return;
    const Result<Duration> delay = object ? serve(kind, *object) : object.error();
    if (!delay && !delay.failed_with(Code::Conflict) && !delay.failed_with(Code::Cancelled))
      Log().warn(delay.error().message());
    queue_.add_after(key, delay ? *delay : kPoll);
  }

  const kube::Client& client_;
  const Options& options_;
  std::mutex mutex_;
  Time looked_at_;
  bool druid_runs_ = false;
  kube::WorkQueue queue_;
  std::map<std::string_view, kube::Cache> watches_;  // by kind
};

}  // namespace

void serve_druid_resources(const kube::Client& client, const Options& options, const std::stop_token& stop) {
  const kube::Client stoppable = client.with_stop(stop);
  Adapter adapter(stoppable, options);
  adapter.watch_new_kinds();
  while (net::sleep_for(kPoll, stop)) adapter.watch_new_kinds();
}

}  // namespace quorate::operate
