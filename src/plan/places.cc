#include "plan/places.h"

#include <charconv>

#include "api/flags.h"
#include "api/owned_flags.h"
#include "base/format.h"

namespace quorate::plan {
namespace {

constexpr Duration kSurveyLifetime = 2min;
constexpr std::string_view kLocalPrefix = "local-";

// No setting of kubeadm's is dropped in silence.
std::string flaw_in_flags(const Situation& cluster, const api::Resident& resident) {
  const api::EtcdOptions& options = cluster.spec.etcd;
  if (quota_in(resident.flags) > cluster.spec.quota().bytes) {
    return format("has a larger quota: set spec.etcd.quota to {}", api::format_quantity({quota_in(resident.flags)}));
  }
  std::vector<std::string> missing;
  for (const auto& flag : resident.flags) {
    if (api::is_etcd_option(flag.first) || api::has_settings_of(options.flags, flag)) continue;
    missing.push_back(format("{}: \"{}\"", flag.first, flag.second));
  }
  return missing.empty() ? "" : format("has flags that the spec lacks: add {{{}}} to spec.etcd.flags", join(missing));
}

std::string flaw_in_kubeadms(const Situation& cluster, const Place& place, const api::Resident& resident) {
  if (place.has_other_owner) {
    return "is managed by a KubeadmControlPlane, and membership must have one owner";
  }
  for (const api::Side side : kSides) {
    const Keyring& keyring = cluster.seen.keyring(side);
    const bool is_given =
        keyring.source && keyring.source->id == resident.authority && keyring.source->origin == Origin::User;
    if (is_given || (keyring.authorities.size() == 1 && keyring.authorities.front().id == resident.authority)) continue;
    return format(
        "has a CA that the spec does not name: put {}/ca.crt and ca.key in a Secret, and name it in "
        "spec.tls.{}.caSecretRef",
        api::kKubeadmPki, api::side_name(side));
  }
  if (!resident.version.known() && !cluster.spec.version.known()) {
    return format("runs {}, whose tag names no release: set spec.version to the one that it holds", resident.image);
  }
  return flaw_in_flags(cluster, resident);
}

std::string flaw_in_own(const Situation& cluster, const Place& place, const api::Resident& resident) {
  const Member* namesake = cluster.named(resident.member);
  const bool is_elsewhere = namesake != nullptr && !is_temporary(*namesake) && namesake->spec.node->name != place.name;
  const api::Ledger& ledger = cluster.ledger;
  // A later epoch is this cluster's only if a restore has rewound the ledger, and then the ledger's does not serve.
  const bool is_of_another = resident.epoch > ledger.epoch
                                 ? cluster.witness() != nullptr
                                 : resident.epoch == ledger.epoch && !ledger.cluster_id.empty() &&
                                       !resident.cluster_id.empty() && resident.cluster_id != ledger.cluster_id;
  if (!is_elsewhere && !is_of_another) return "";
  return format("{} holds {} of an earlier cluster of this name: remove its static pod and move its data away",
                cluster.spec.hosts.nodes->data_directory, resident.member);
}

const api::Resident* newcomer_on(const Situation& cluster, const Place& place) {
  if (!place.survey || !place.survey->resident || !objection_to(cluster, place).empty()) return nullptr;
  const api::Resident& resident = *place.survey->resident;
  const bool is_known =
      resident.member.empty() ? member_on(cluster, place) != nullptr : cluster.named(resident.member) != nullptr;
  return is_known ? nullptr : &resident;
}

api::MemberSpec spec_of(const Situation& cluster, const Place& place, const api::Resident& resident, int ordinal) {
  api::MemberSpec spec = cluster.new_member(ordinal, &place);
  spec.founder = false;
  spec.node->kubeadm = resident.kubeadm;
  if (resident.version.known()) spec.settings.version = resident.version;
  spec.settings.image = resident.image;
  // It has had no assignment yet.
  if (resident.etcd_name.empty()) return spec;
  if (resident.epoch > 0) spec.epoch = resident.epoch;
  spec.etcd_name = resident.etcd_name;
  spec.address = resident.address;
  spec.peer_tls = resident.peer_tls;
  spec.data_directory = resident.data_directory;
  spec.volume_id =
      resident.member.empty() ? fingerprint(format("{} {}", cluster.seen.metadata.uid, ordinal)) : resident.volume_id;
  return spec;
}

// Whoever may create a claim can write its annotation, so only the spec says what a Pod runs and mounts.
std::vector<RetainedVolume> retained_claims(const Situation& cluster) {
  std::vector<RetainedVolume> claims = cluster.seen.retained;
  const api::ClusterSpec& wanted = cluster.spec;
  for (auto& [name, spec] : claims) {
    const api::Settings& target = cluster.target.settings;
    spec.address = cluster.address_of(name);
    spec.settings.pod_template = target.pod_template;
    spec.settings.resources = target.resources;
    spec.settings.store_claims = target.store_claims;
    const bool holds_its_release =
        !wanted.version.known() || wanted.version.release.minor == spec.settings.version.minor;
    if (!spec.settings.image.empty()) spec.settings.image = holds_its_release ? wanted.etcd.image : "";
  }
  return claims;
}

std::string why_not_free(const Situation& cluster, const Place& place) {
  if (place.doomed) return "is being deleted";
  if (!place.ready) return "is not ready";
  if (place.address.empty()) return "has no InternalIP";
  if (!objection_to(cluster, place).empty()) return "cannot be used";
  return place.cordoned ? "is cordoned" : "";
}

std::string why_not_kept(const Situation& cluster, const Member& member) {
  const bool needs_successor =
      is_retired(member) && cluster.is_voter(member) && is_serving(member) && cluster.voters() < kEnoughToSpareOne;
  return needs_successor ? format("has {}, which leaves only after its successor votes", member.name) : "";
}

}  // namespace

const Place* place_of(const Cluster& cluster, const Member& member) {
  if (!member.spec.node) return nullptr;
  const auto found = std::ranges::find(cluster.seen.places, member.spec.node->name, &Place::name);
  return found == cluster.seen.places.end() ? nullptr : &*found;
}

const Member* member_on(const Cluster& cluster, const Place& place) {
  return cluster.first_member([&](const Member& it) {
    return it.spec.node && (is_temporary(it) ? it.spec.address == place.address : it.spec.node->name == place.name);
  });
}

bool is_displaced(const Cluster& cluster, const Member& member) {
  const Place* place = place_of(cluster, member);
  return member.spec.node && !is_temporary(member) && (place == nullptr || !place->is_eligible());
}

bool has_fresh_survey(const Cluster& cluster, const Place& place) {
  return place.survey && !place.surveying && cluster.now - place.surveyed_at < kSurveyLifetime;
}

bool has_strangers(const Cluster& cluster) {
  return std::ranges::any_of(cluster.membership(),
                             [&](const api::Peer& it) { return cluster.member_of(it) == nullptr; });
}

std::string objection_to(const Situation& cluster, const Place& place) {
  if (!place.survey) return "";
  const std::optional<api::Resident>& resident = place.survey->resident;
  if (!resident) return place.survey->problem;
  if (!resident->member.empty()) return flaw_in_own(cluster, place, *resident);
  const std::string flaw = flaw_in_kubeadms(cluster, place, *resident);
  return flaw.empty() ? "" : "kubeadm's etcd is not adopted, since it " + flaw;
}

std::vector<const Place*> free_places(const Situation& cluster) {
  std::vector<const Place*> places;
  for (const Place& place : cluster.seen.places) {
    if (!place.matches || member_on(cluster, place) != nullptr || !why_not_free(cluster, place).empty()) continue;
    if (has_fresh_survey(cluster, place) && !place.survey->resident) places.push_back(&place);
  }
  // The zone with the fewest members comes first.
  std::ranges::stable_sort(places, {}, [&](const Place* place) {
    return std::ranges::count_if(cluster.members,
                                 [&](const Member& it) { return !is_retired(it) && it.host.zone == place->zone; });
  });
  return places;
}

bool knows_all_places(const Situation& cluster) {
  return std::ranges::all_of(cluster.seen.places, [&](const Place& place) {
    if (!place.is_eligible() || member_on(cluster, place) != nullptr) return true;
    // A node that is down may hold the data of a cluster that would otherwise be founded anew.
    if (!place.ready) return cluster.ledger.bootstrapped;
    return place.survey && newcomer_on(cluster, place) == nullptr;
  });
}

std::optional<std::string> why_places_are_short(const Situation& cluster) {
  if (!cluster.on_nodes()) return std::nullopt;
  std::vector<std::string> unfit;
  int usable = 0;
  for (const Place& place : cluster.seen.places) {
    if (!place.matches) continue;
    const Member* member = place.doomed ? nullptr : member_on(cluster, place);
    const std::string why = member != nullptr ? why_not_kept(cluster, *member) : why_not_free(cluster, place);
    if (why.empty()) {
      ++usable;
    } else {
      unfit.push_back(format("; {} {}", place.name, why));
    }
  }
  if (usable >= cluster.spec.replicas) return std::nullopt;
  return format("spec.replicas is {}, and {} of the nodes that match '{}' can have a member{}", cluster.spec.replicas,
                usable, cluster.spec.hosts.nodes->selector_text(), join(unfit, ""));
}

std::vector<Problem> place_problems(const Situation& cluster) {
  std::vector<Problem> problems;
  if (!cluster.on_nodes()) return problems;
  const std::optional<std::string> shortage = why_places_are_short(cluster);
  for (const Place& place : cluster.seen.places) {
    const std::string objection = place.is_eligible() ? objection_to(cluster, place) : "";
    // What stands on a spare node matters only if it may be a member.
    const bool matters = shortage || !cluster.ledger.bootstrapped || (place.survey && place.survey->resident);
    if (!objection.empty() && matters) problems.push_back({"NodeUnusable", format("on {}, {}", place.name, objection)});
  }
  if (shortage) problems.push_back({"TooFewNodes", *shortage + ": add nodes, or change the spec"});
  const auto is_kubeadms = [&](const Member& it) {
    return it.spec.node->kubeadm && !is_displaced(cluster, it) && !is_retired(it);
  };
  if (const auto count = std::ranges::count_if(cluster.members, is_kubeadms); count > cluster.spec.replicas) {
    problems.push_back(
        {"TooManyMembers", format("kubeadm's API servers each use their own node's member, so none of the {} is "
                                  "removed: raise spec.replicas, or take a node out of the selector",
                                  count)});
  }
  return problems;
}

std::vector<RetainedVolume> adoptable(const Situation& cluster) {
  if (cluster.on_machines()) return cluster.seen.retained;
  if (cluster.in_pods()) return retained_claims(cluster);
  std::vector<RetainedVolume> found;
  int next = cluster.next_ordinal();
  for (const Place& place : cluster.seen.places) {
    const api::Resident* resident = has_fresh_survey(cluster, place) ? newcomer_on(cluster, place) : nullptr;
    if (resident == nullptr) continue;
    const int ordinal = resident->member.empty() ? next++ : resident->ordinal;
    found.push_back(
        {api::member_name(cluster.seen.metadata.name, ordinal), spec_of(cluster, place, *resident, ordinal)});
  }
  return found;
}

std::string local_request(Time now) { return format("{}{}", kLocalPrefix, now.time_since_epoch().count()); }

std::optional<Time> local_request_time(const std::string& request) {
  if (!request.starts_with(kLocalPrefix)) return std::nullopt;
  int64_t milliseconds = 0;
  std::from_chars(request.data() + kLocalPrefix.size(), request.data() + request.size(), milliseconds);
  return Time(Duration(milliseconds));
}

}  // namespace quorate::plan
