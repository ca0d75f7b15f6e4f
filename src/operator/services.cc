#include "operator/services.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "api/names.h"
#include "hosts/fixtures.h"

namespace quorate::operate {
namespace {

// The API server hands out cluster IPs one at a time, even to callers that have given up. If a whole fleet asked at
// once, every call would time out in that queue, and leak an address.
Status create_in_turn(const kube::Client& client, const json::value& service) {
  static std::mutex mutex;
  static std::condition_variable has_room;
  static int creating = 0;
  std::unique_lock lock(mutex);
  has_room.wait(lock, [] { return creating < kMostServicesCreatedAtOnce; });
  ++creating;
  lock.unlock();
  const absl::Cleanup leave = [&] {
    lock.lock();
    --creating;
    has_room.notify_one();
  };
  return hosts::apply_own(client, kube::kServices, service);
}

// The label is selected only while every Pod has it. Those of an earlier release get it first.
Objects all_services(const View& view) {
  const auto is_labelled = [&](const json::value& pod) {
    return named(view.objects.members, kube::name_of(pod)).is_null() || hosts::pods::exclusion_of(pod).has_value();
  };
  const bool excludes =
      plan::policy_for(view.seen.spec).traits.excludes_members && std::ranges::all_of(view.objects.pods, is_labelled);
  return hosts::render_services(view.cluster(), excludes);
}

Objects wanted_services(const View& view) {
  Objects services = all_services(view);
  std::erase_if(services, [&](const json::value& it) {
    return std::ranges::count(view.seen.foreign_services, kube::name_of(it), &plan::ForeignService::name) > 0;
  });
  return services;
}

bool is_left_over(const View& view, const json::value& service, const Objects& wanted) {
  return hosts::controller_uid(service) == view.seen.metadata.uid && named(wanted, kube::name_of(service)).is_null();
}

json::value wanted_policy(const View& view) {
  return hosts::render_network_policy(view.cluster(), view.seen.defaults.operator_namespace);
}

}  // namespace

void observe_services(View& view, hosts::Lookups& lookups) {
  plan::Observation& seen = view.seen;
  const Objects& present = view.objects.services;
  bool is_unsure = false;
  std::set<std::string> names(seen.spec.client_service.aliases.begin(), seen.spec.client_service.aliases.end());
  // A source may have these too.
  if (seen.spec.bootstrap.join)
    names.insert({api::client_service_name(seen.metadata.name), api::peer_service_name(seen.metadata.name)});
  for (const std::string& alias : names) {
    if (!named(present, alias).is_null()) continue;
    const auto found = lookups.get(kube::kServices, {seen.metadata.namespace_name, alias}, view.now, kLookupMaxAge);
    is_unsure = is_unsure || !found;
    if (found && !found->is_null() && !hosts::belongs_to(*found, seen.metadata.name)) {
      seen.foreign_services.push_back({alias, json::text(*found, "/spec/clusterIP") == "None"});
    }
  }
  const Objects wanted = wanted_services(view);
  const auto is_there = [&](const json::value& it) { return hosts::is_current(named(present, kube::name_of(it)), it); };
  seen.services_current =
      !is_unsure && std::ranges::all_of(wanted, is_there) &&
      std::ranges::none_of(present, [&](const json::value& it) { return is_left_over(view, it, wanted); }) &&
      hosts::contains(named(view.objects.policies, seen.metadata.name), wanted_policy(view));
}

Status sync_services(const kube::Client& client, const View& view) {
  const Objects wanted = wanted_services(view);
  for (const json::value& service : wanted) {
    const json::value& present = named(view.objects.services, kube::name_of(service));
    if (hosts::is_current(present, service)) continue;
    const bool needs_address = present.is_null() && json::text(service, "/spec/clusterIP") != "None";
    QUORATE_TRY(needs_address ? create_in_turn(client, service) : hosts::apply_own(client, kube::kServices, service));
  }
  for (const json::value& service : view.objects.services) {
    if (is_left_over(view, service, wanted)) QUORATE_TRY(hosts::remove_seen(client, kube::kServices, service));
  }
  const json::value policy = wanted_policy(view);
  if (!policy.is_null()) return hosts::apply_own(client, kube::kNetworkPolicies, policy);
  return hosts::remove_seen(client, kube::kNetworkPolicies, named(view.objects.policies, view.seen.metadata.name));
}

// Each write changes the budget's version, so that a looser one which was sent before it and arrives late fails.
Status sync_budget(const kube::Client& client, const View& view, int min_available) {
  const std::string& name = view.seen.metadata.name;
  const json::value& seen = named(view.objects.budgets, name);
  json::value wanted = hosts::render_budget(view.seen.metadata, min_available);
  if (seen.is_null()) {
    const auto unlabelled = client.get(kube::kBudgets, kube::ref_of(wanted));
    if (unlabelled.failed_with(Code::NotFound)) return client.create(kube::kBudgets, std::move(wanted));
    QUORATE_TRY(unlabelled);
    if (!hosts::belongs_to(*unlabelled, name)) return hosts::name_taken(kube::kBudgets, name);
  }
  json::object& metadata = wanted.at("metadata").as_object();
  metadata["annotations"].as_object()["quorate.dev/written"] = format_exact_time(view.now);
  if (min_available < view.seen.budget) metadata["resourceVersion"] = kube::resource_version_of(seen);
  // A merge patch would leave what another has added to the selector.
  json::object& spec = wanted.at("spec").as_object();
  spec["maxUnavailable"] = nullptr;
  spec["selector"].as_object()["matchExpressions"] = nullptr;
  for (const auto& [key, value] : json::strings(seen, "/spec/selector/matchLabels"))
    spec["selector"].at("matchLabels").as_object().emplace(key, nullptr);
  return client.patch(kube::kBudgets, kube::ref_of(wanted), kube::PatchType::Merge, wanted);
}

Status take_over_service(const kube::Client& client, const View& view, const std::string& name) {
  auto service = client.get(kube::kServices, {view.seen.metadata.namespace_name, name});
  if (service.failed_with(Code::NotFound)) return {};
  QUORATE_TRY(service);
  if (hosts::belongs_to(*service, view.seen.metadata.name)) return {};
  if (kube::label_of(*service, api::kManagedByLabel) == "quorate") return hosts::name_taken(kube::kServices, name);
  const Objects wanted = all_services(view);
  return client.update(kube::kServices, hosts::taken_over(*std::move(service), named(wanted, name)));
}

}  // namespace quorate::operate
