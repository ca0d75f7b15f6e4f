#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/kube/cache.h"
#include "lib/kube/client.h"

namespace quorate::operate {

using Objects = std::vector<json::value>;

// The Kubernetes objects of one cluster.
struct ClusterObjects {
  json::value cluster;  // null if there is none
  Objects members;
  Objects pods;
  Objects claims;
  Objects secrets;
  Objects services;
  Objects budgets;
  Objects tasks;
  Objects users;
  Objects policies;
};

// Null if there is none.
const json::value& named(const Objects& objects, std::string_view name);

using Kind = Objects ClusterObjects::*;

// What each kind's last list held. A kind need not be listed again for a few seconds, if the operator has not written
// to it and its watch shows the same objects.
class RecentLists {
 public:
  void note(Kind kind, const Objects& listed, Time now);
  [[nodiscard]] bool matches(Kind kind, const Objects& cached, Time now) const;
  void forget(Kind kind);
  void forget_all() { lists_.clear(); }

  bool was_used = false;  // by the last read_live()

 private:
  struct List {
    Kind kind;
    std::string versions;
    Time at;
  };
  std::vector<List> lists_;
};

// Straight from the API server, except for the kinds that `recent` vouches for. Kinds that most clusters do without are
// read only if the cluster or `cached` shows that it has any.
Result<ClusterObjects> read_live(const kube::Client& client, const kube::Ref& cluster, const ClusterObjects& cached,
                                 RecentLists* recent = nullptr);

// Watches all that belongs to any cluster. It may be stale, so it only says whether there might be work.
class Watches {
 public:
  struct Listeners {
    std::function<void(const std::string& cluster_key)> touched;
    std::function<void(const std::string& cluster_key, const json::value& cluster)> cluster_changed;
  };

  Watches(const kube::Client& client, const std::vector<std::string>& namespaces, const Listeners& listeners);

  Status wait_until_synced(Duration timeout, const std::stop_token& stop) const;
  [[nodiscard]] ClusterObjects read(const kube::Ref& cluster) const;

 private:
  std::unique_ptr<kube::Cache> clusters_;
  std::vector<std::unique_ptr<kube::Cache>> parts_;
};

}  // namespace quorate::operate
