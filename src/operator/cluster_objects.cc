#include "operator/cluster_objects.h"

#include <algorithm>
#include <array>

#include "api/names.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/kube/arena.h"

namespace quorate::operate {
namespace {

struct Part {
  kube::Resource resource;
  Objects ClusterObjects::* objects;
  bool by_user = false;        // it names its cluster in its spec, and has no labels
  const char* sign = nullptr;  // for a rare kind, what in the cluster tells of it
};

// Members come before their claims: a claim is disposed of first, so none is seen without its member by mistake.
constexpr std::array<Part, 9> kParts{
    {{hosts::kMembers, &ClusterObjects::members},
     {kube::kClaims, &ClusterObjects::claims},
     {kube::kPods, &ClusterObjects::pods},
     {kube::kSecrets, &ClusterObjects::secrets},
     {kube::kServices, &ClusterObjects::services},
     {kube::kBudgets, &ClusterObjects::budgets},
     {hosts::kTasks, &ClusterObjects::tasks, true},
     {hosts::kUsers, &ClusterObjects::users, true, "/status/internal/accounts"},
     {kube::kNetworkPolicies, &ClusterObjects::policies, false, "/spec/networkPolicy"}}};

std::string cluster_key_of(const json::value& object) {
  if (object.is_null()) return {};
  const std::string kind = json::text(object, "/kind");
  const bool by_user = kind == hosts::kTasks.kind || kind == hosts::kUsers.kind;
  std::string name = by_user ? json::text(object, "/spec/cluster") : kube::label_of(object, api::kInstanceLabel);
  if (name.empty()) name = kube::label_of(object, api::kWorksForLabel);
  return name.empty() ? "" : kube::Ref{kube::namespace_of(object), name}.key();
}

// An object that has lost its labels must not be taken for gone.
Status add_unlabelled(const kube::Client& client, const kube::Resource& resource, const kube::Ref& cluster,
                      const std::string& name, Objects& objects) {
  if (name.empty() || !named(objects, name).is_null()) return {};
  auto found = client.get(resource, {cluster.ns, name});
  if (!found) return found.failed_with(Code::NotFound) ? Status() : found.error();
  if (hosts::belongs_to(*found, cluster.name)) objects.push_back(std::move(*found));
  return {};
}

constexpr Duration kLifeOfAList = 5s;

}  // namespace

RecentLists::Versions RecentLists::versions_of(std::span<const json::value> objects) {
  Versions versions;
  for (const json::value& object : objects) versions[kube::name_of(object)] = kube::resource_version_of(object);
  return versions;
}

bool RecentLists::vouches_for(const List& list, std::span<const json::value> cached, Time now) {
  return now - list.at < kLifeOfAList && list.versions == versions_of(cached);
}

void RecentLists::note(Kind kind, const Objects& listed, Time now) {
  forget(kind);
  lists_.push_back({kind, versions_of(listed), now});
}

bool RecentLists::matches(Kind kind, const Objects& cached, Time now) const {
  const auto list = std::ranges::find(lists_, kind, &List::kind);
  return list != lists_.end() && vouches_for(*list, cached, now);
}

void RecentLists::note_write(Kind kind, const json::value& written) {
  const auto list = std::ranges::find(lists_, kind, &List::kind);
  if (list != lists_.end()) list->versions[kube::name_of(written)] = kube::resource_version_of(written);
}

void RecentLists::note_cluster(const json::value& cluster, Time now) {
  cluster_ = {.versions = versions_of({&cluster, 1}), .at = now};
}

bool RecentLists::matches_cluster(const json::value& cached, Time now) const {
  return vouches_for(cluster_, {&cached, 1}, now);
}

void RecentLists::forget(Kind kind) {
  std::erase_if(lists_, [&](const List& list) { return list.kind == kind; });
}

const json::value& named(const Objects& objects, std::string_view name) {
  static const json::value none;
  const auto found = std::ranges::find(objects, name, kube::name_of);
  return found == objects.end() ? none : *found;
}

Result<ClusterObjects> read_live(const kube::Client& client, const kube::Ref& cluster, const ClusterObjects& cached,
                                 RecentLists* recent) {
  const Time now = wall_clock();
  const bool is_known = recent != nullptr && recent->matches_cluster(cached.cluster, now);
  auto object = is_known ? Result<json::value>(cached.cluster) : client.get(hosts::kClusters, cluster);
  if (!object && !object.failed_with(Code::NotFound)) return object.error();
  if (recent != nullptr) {
    recent->was_used = is_known;
    if (!is_known) recent->note_cluster(object ? *object : json::value(), now);
  }
  const boost::json::storage_ptr arena = kube::make_arena();
  ClusterObjects objects{.cluster = json::value(arena)};
  if (object) objects.cluster = std::move(*object);

  std::vector<Kind> listed;
  for (const Part& part : kParts) {
    if (!object && !part.by_user) continue;
    if (part.sign != nullptr && json::at(objects.cluster, part.sign).is_null() && (cached.*part.objects).empty())
      continue;
    if (recent != nullptr && recent->matches(part.objects, cached.*part.objects, now)) {
      objects.*part.objects = cached.*part.objects;
      recent->was_used = true;
      continue;
    }
    const kube::ListOptions options{.ns = cluster.ns,
                                    .labels = part.by_user ? "" : api::cluster_selector(cluster.name)};
    QUORATE_TRY(client.for_each(part.resource, options, [&](json::value item) {
      item.at("metadata").as_object().erase("managedFields");
      if (cluster_key_of(item) == cluster.key()) (objects.*part.objects).emplace_back(item, arena);
    }));
    listed.push_back(part.objects);
  }
  // Each is owned by a task.
  if (object && !objects.tasks.empty()) {
    const std::string labels = format("{},{}={}", api::kManagedSelector, api::kWorksForLabel, cluster.name);
    QUORATE_TRY(client.for_each(kube::kPods, {.ns = cluster.ns, .labels = labels},
                                [&](const json::value& pod) { objects.pods.emplace_back(pod, arena); }));
  }
  const auto complete = [&](const kube::Resource& resource, Kind kind, const std::string& name) {
    return std::ranges::count(listed, kind) > 0 ? add_unlabelled(client, resource, cluster, name, objects.*kind)
                                                : Status();
  };
  for (const json::value& reference : json::items(objects.cluster, "/status/memberRefs"))
    QUORATE_TRY(complete(hosts::kMembers, &ClusterObjects::members, json::text(reference, "/name")));
  for (const json::value& member : objects.members) {
    QUORATE_TRY(complete(kube::kClaims, &ClusterObjects::claims, json::text(member, "/spec/claim")));
    QUORATE_TRY(complete(kube::kPods, &ClusterObjects::pods, kube::name_of(member)));
  }
  // With an object that has lost its labels, a kind never matches its watch, and so is always listed.
  for (const Kind kind : listed) {
    if (recent != nullptr) recent->note(kind, objects.*kind, now);
  }
  return objects;
}

Watches::Watches(const kube::Client& client, const std::vector<std::string>& namespaces, const Listeners& listeners) {
  clusters_ = std::make_unique<kube::Cache>(
      client, hosts::kClusters,
      kube::CacheOptions{.namespaces = namespaces,
                         .on_change = [listeners](const json::value& before, const json::value& after) {
                           const std::string key = kube::ref_of(after.is_null() ? before : after).key();
                           listeners.cluster_changed(key, after);
                           listeners.touched(key);
                         }});
  const auto touch = [touched = listeners.touched](const json::value& before, const json::value& after) {
    for (const json::value* object : {&before, &after}) {
      if (const std::string key = cluster_key_of(*object); !key.empty()) touched(key);
    }
  };
  for (const Part& part : kParts) {
    const std::string labels(part.by_user ? "" : api::kManagedSelector);
    parts_.push_back(std::make_unique<kube::Cache>(
        client, part.resource,
        kube::CacheOptions{.labels = labels, .namespaces = namespaces, .index = cluster_key_of, .on_change = touch}));
  }
}

Status Watches::wait_until_synced(Duration timeout, const std::stop_token& stop) const {
  for (const auto& cache : parts_) QUORATE_TRY(cache->wait_until_synced(timeout, stop));
  return clusters_->wait_until_synced(timeout, stop);
}

ClusterObjects Watches::read(const kube::Ref& cluster) const {
  ClusterObjects objects{.cluster = clusters_->get(cluster).value_or(nullptr)};
  for (size_t index = 0; index < kParts.size(); ++index) {
    objects.*kParts.at(index).objects = parts_[index]->find(cluster.key());
  }
  return objects;
}

}  // namespace quorate::operate
