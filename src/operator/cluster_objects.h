#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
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

// What the API server last said of the cluster and of each kind. Neither need be read again for a few seconds, while
// its watch shows the same. The operator forgets what it writes to, unless it notes the answer.
class RecentLists {
 public:
  void note(Kind kind, const Objects& listed, Time now);
  [[nodiscard]] bool matches(Kind kind, const Objects& cached, Time now) const;
  void note_write(Kind kind, const json::value& written);
  void forget(Kind kind);
  void forget_all() {
    lists_.clear();
    forget_cluster();
  }

  void note_cluster(const json::value& cluster, Time now);
  [[nodiscard]] bool matches_cluster(const json::value& cached, Time now) const;
  void forget_cluster() { cluster_ = {}; }

  bool was_used = false;  // by the last read_live()

 private:
  using Versions = std::map<std::string, std::string>;  // by name
  struct List {
    Kind kind = nullptr;
    Versions versions;
    Time at;
  };

  static Versions versions_of(std::span<const json::value> objects);
  [[nodiscard]] static bool vouches_for(const List& list, std::span<const json::value> cached, Time now);

  std::vector<List> lists_;
  List cluster_;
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
