#include <algorithm>
#include <array>

#include "api/names.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "operator/druid/objects.h"

namespace quorate::operate {
namespace {

constexpr const char* kTakeOverAnnotation = "quorate.dev/take-over";
constexpr const char* kGenerationAnnotation = "quorate.dev/druid-generation";
constexpr const char* kRecipesAnnotation = "quorate.dev/druid-secrets";
constexpr const char* kDruidsFinalizer = "druid.gardener.cloud/etcd-druid";
constexpr std::array kOperationAnnotations{"druid.gardener.cloud/operation", "gardener.cloud/operation"};
// The users' Secrets have no watch.
constexpr Duration kIdle = 30s;

bool has_annotation(const json::value& object, const std::string& key) {
  return json::strings(object, "/metadata/annotations").contains(key);
}

bool is_druids(const json::value& object) { return kube::label_of(object, api::kManagedByLabel) == "etcd-druid"; }

int64_t applied_generation(const json::value& cluster) {
  const auto number = json::parse(kube::annotation_of(cluster, kGenerationAnnotation));
  return number ? json::integer(*number, "") : 0;
}

struct Turn {
  const kube::Client& client;
  const Options& options;
  json::value etcd;
  json::value stateful_set;  // etcd-druid's, until its members are retired
  druid::Standing standing = {};
  const std::string name = kube::name_of(etcd);

  [[nodiscard]] bool is_asked_to_reconcile() const {
    return std::ranges::any_of(kOperationAnnotations,
                               [&](const char* key) { return kube::annotation_of(etcd, key) == "reconcile"; });
  }

  // etcd-druid's claims hold data that no backup may have.
  Status check_for_leftovers() const {
    const std::string stem = json::text(etcd, "/spec/volumeClaimTemplate");
    const std::string claim_name = format("{}-{}-0", stem.empty() ? name : stem, name);
    const auto claim = find_beside(client, kube::kClaims, etcd, claim_name);
    QUORATE_TRY(claim);
    const auto own = find_beside(client, kube::kSecrets, etcd, api::control_secret_name(name));
    QUORATE_TRY(own);
    if (claim->is_null() || !own->is_null()) return {};
    return Error{
        Code::DruidsVolumes, "",
        format("the claim {} holds etcd-druid's data: have etcd-druid run it again and take it over, or delete its "
               "claims to start from the backup",
               claim_name)};
  }

  // Both kinds of member find each other through etcd-druid's headless Service.
  Status make_room() const {
    const auto service = find_beside(client, kube::kServices, etcd, api::peer_service_name(name));
    QUORATE_TRY(service);
    const json::object selector{{"app.kubernetes.io/part-of", name}};
    if (is_druids(*service) && json::at(*service, "/spec/selector") != selector) {
      json::value opened = *service;
      opened.at("spec").as_object()["selector"] = selector;
      QUORATE_TRY(client.update(kube::kServices, std::move(opened)));
    }
    const auto budget = find_beside(client, kube::kBudgets, etcd, name);
    QUORATE_TRY(budget);
    if (is_druids(*budget)) QUORATE_TRY(hosts::remove_seen(client, kube::kBudgets, *budget));
    // Only its own members can read a hibernated cluster's volumes.
    const int64_t wanted = json::integer(etcd, "/spec/replicas");
    if (json::integer(stateful_set, "/spec/replicas") > 0 || wanted == 0) return {};
    return hosts::patch_seen(client, kStatefulSets, stateful_set, {{"spec", json::object{{"replicas", wanted}}}});
  }

  // Its claims stay.
  Status retire_druids_members() {
    const std::string task_name = name + "-retire-druid";
    const auto task = find_child(client, hosts::kTasks, etcd, task_name);
    QUORATE_TRY(task);
    if (json::text(*task, "/status/state") == "Succeeded") {
      QUORATE_TRY(hosts::remove_seen(client, kStatefulSets, stateful_set));
      stateful_set = nullptr;
      return {};
    }
    if (json::text(kube::condition_of(standing.cluster, "Progressing"), "/reason") != "SourceNotRetired") return {};
    if (!task->is_null()) return {};
    return client.create(hosts::kTasks,
                         json::object{{"metadata", child_metadata(etcd, task_name)},
                                      {"spec", json::object{{"cluster", name}, {"retireSource", json::object{}}}}});
  }

  // etcd-druid serves what the Secrets hold, and its users rotate a CA by two edits. Holding on to the old certificate
  // past the second would lock out every client.
  Status finish_client_tls() const {
    const auto awaits_it = [](const json::value& it) {
      return json::text(it, "").ends_with(api::kUntilClientTlsIsFinished);
    };
    if (std::ranges::none_of(json::items(standing.cluster, "/status/warnings"), awaits_it)) return {};
    const json::object spec{{"cluster", name}, {"finishClientTLS", json::object{}}, {"expireAfter", "1s"}};
    const Status created = client.create(
        hosts::kTasks, json::object{{"metadata", child_metadata(etcd, name + "-finish-client-tls")}, {"spec", spec}});
    return created.failed_with(Code::AlreadyExists) ? Status() : created;
  }

  Status apply(druid::Translation translation) {
    json::object metadata = child_metadata(etcd, name);
    json::object& annotations = metadata["annotations"].emplace_object();
    annotations[kGenerationAnnotation] = std::to_string(json::integer(etcd, "/metadata/generation"));
    annotations[kRecipesAnnotation] = druid::write_recipes(translation.secrets);
    if (has_annotation(etcd, "druid.gardener.cloud/disable-etcd-component-protection")) {
      annotations[api::kUnprotectedAnnotation] = "true";
    }
    auto applied = client.apply(hosts::kClusters,
                                json::object{{"metadata", std::move(metadata)}, {"spec", std::move(translation.spec)}},
                                {.field_manager = hosts::kFieldManager});
    QUORATE_TRY(applied);
    standing.cluster = *std::move(applied);
    if (!is_asked_to_reconcile()) return {};
    json::value done = etcd;
    for (const char* key : kOperationAnnotations) done.at("metadata").at("annotations").as_object().erase(key);
    return rewrite(std::move(done));
  }

  Status rewrite(json::value changed) {
    auto written = client.update(kEtcds, std::move(changed));
    QUORATE_TRY(written);
    etcd = *std::move(written);
    return {};
  }

  // Nobody else would take it off.
  Status drop_finalizer() {
    if (std::ranges::count(json::items(etcd, "/metadata/finalizers"), json::value(kDruidsFinalizer)) == 0) return {};
    json::value freed = etcd;
    json::array& finalizers = freed.at("metadata").at("finalizers").as_array();
    finalizers.erase(std::ranges::find(finalizers, json::value(kDruidsFinalizer)));
    return rewrite(std::move(freed));
  }

  // A renewed certificate must not wait for an edit. Which Secrets it comes from does.
  Status follow_secrets() const {
    for (const druid::Recipe& recipe : druid::read_recipes(kube::annotation_of(standing.cluster, kRecipesAnnotation))) {
      QUORATE_TRY(compose_secret(client, etcd, recipe));
    }
    return {};
  }

  Status reconcile() {
    auto cluster = find_child(client, hosts::kClusters, etcd, name);
    QUORATE_TRY(cluster);
    standing.cluster = *std::move(cluster);
    QUORATE_TRY(finish_client_tls());
    if (!stateful_set.is_null()) QUORATE_TRY(retire_druids_members());
    const bool inherits = !stateful_set.is_null();
    int64_t theirs = json::integer(stateful_set, "/spec/replicas");
    if (inherits && theirs == 0) theirs = std::max<int64_t>(json::integer(etcd, "/spec/replicas"), 1);
    auto translation = druid::translate_etcd(etcd, static_cast<int>(theirs));
    if (!translation) QUORATE_TRY(follow_secrets());
    QUORATE_TRY(translation);
    standing.ignored = translation->ignored;
    if (has_annotation(etcd, "druid.gardener.cloud/suspend-etcd-spec-reconcile")) return follow_secrets();
    if (standing.cluster.is_null() && !inherits) QUORATE_TRY(check_for_leftovers());

    // As under etcd-druid, an edit waits to be asked for.
    const bool is_edited = applied_generation(standing.cluster) != json::integer(etcd, "/metadata/generation");
    const bool applies =
        standing.cluster.is_null() || options.druid_reconciles_always || is_asked_to_reconcile() || !is_edited;
    if (!applies) return follow_secrets();
    for (const druid::Recipe& recipe : translation->secrets) QUORATE_TRY(compose_secret(client, etcd, recipe));
    QUORATE_TRY(inherits ? make_room() : drop_finalizer());
    return apply(*std::move(translation));
  }
};

}  // namespace

Result<Duration> serve_etcd(const kube::Client& client, const Options& options, const json::value& etcd) {
  if (kube::is_being_deleted(etcd)) return kIdle;
  auto stateful_set = find_beside(client, kStatefulSets, etcd, kube::name_of(etcd));
  QUORATE_TRY(stateful_set);
  if (!is_druids(*stateful_set) || kube::is_being_deleted(*stateful_set)) *stateful_set = nullptr;
  if (!stateful_set->is_null() && kube::annotation_of(etcd, kTakeOverAnnotation) != "true") return kIdle;

  Turn turn{client, options, etcd, *std::move(stateful_set)};
  const Status outcome = turn.reconcile();
  if (outcome.failed_with(Code::Conflict) || outcome.failed_with(Code::Cancelled)) return outcome.error();
  druid::Standing& standing = turn.standing;
  if (!outcome) standing.error = outcome.error();
  standing.applied_generation = applied_generation(standing.cluster);
  if (!standing.cluster.is_null()) {
    auto members =
        client.list(hosts::kMembers, {.ns = kube::namespace_of(etcd), .labels = api::cluster_selector(turn.name)});
    QUORATE_TRY(members);
    standing.members = std::move(members->items);
  }
  QUORATE_TRY(show_status(client, kEtcds, turn.etcd, druid::etcd_status(turn.etcd, standing, wall_clock())));
  return outcome && turn.stateful_set.is_null() ? kIdle : Duration(3s);
}

}  // namespace quorate::operate
