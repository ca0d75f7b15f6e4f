#include "plan/hosts/node_facts.h"

#include "api/flags.h"
#include "api/names.h"
#include "api/owned_flags.h"
#include "lib/base/format.h"

namespace quorate::plan {
namespace {

constexpr Duration kSurveyLifetime = 2min;

// No setting of kubeadm's is dropped in silence.
std::string flaw_in_flags(const PlanContext& cluster, const api::Resident& resident) {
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

std::string flaw_in_kubeadms(const PlanContext& cluster, const Node& node, const api::Resident& resident) {
  if (node.has_other_owner) {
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

std::string flaw_in_own(const PlanContext& cluster, const Node& node, const api::Resident& resident) {
  const Member* namesake = cluster.named(resident.member);
  const bool is_elsewhere = namesake != nullptr && !is_temporary(*namesake) && namesake->spec.node->name != node.name;
  const api::Ledger& ledger = cluster.ledger;
  // A later epoch is this cluster's only if a restore has rewound the ledger, and then the ledger's does not serve.
  const bool is_of_another = resident.epoch > ledger.epoch
                                 ? cluster.reference_member() != nullptr
                                 : resident.epoch == ledger.epoch && !ledger.cluster_id.empty() &&
                                       !resident.cluster_id.empty() && resident.cluster_id != ledger.cluster_id;
  if (!is_elsewhere && !is_of_another) return "";
  return format("{} holds {} of an earlier cluster of this name: remove its static pod and move its data away",
                cluster.spec.hosts.nodes->data_directory, resident.member);
}

const api::Resident* newcomer_on(const PlanContext& cluster, const Node& node) {
  if (!node.survey || !node.survey->resident || !objection_to(cluster, node).empty()) return nullptr;
  const api::Resident& resident = *node.survey->resident;
  const bool is_known =
      resident.member.empty() ? member_on(cluster, node) != nullptr : cluster.named(resident.member) != nullptr;
  return is_known ? nullptr : &resident;
}

api::MemberSpec spec_of(const PlanContext& cluster, const Node& node, const api::Resident& resident, int ordinal) {
  api::MemberSpec spec = new_member_on(cluster, ordinal, node);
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

std::string why_not_free(const PlanContext& cluster, const Node& node) {
  if (node.doomed) return "is being deleted";
  if (!node.ready) return "is not ready";
  if (node.address.empty()) return "has no InternalIP";
  if (!objection_to(cluster, node).empty()) return "cannot be used";
  return node.cordoned ? "is cordoned" : "";
}

std::string why_not_kept(const PlanContext& cluster, const Member& member) {
  const bool needs_successor =
      is_retired(member) && cluster.is_voter(member) && is_serving(member) && cluster.voters() < kEnoughToSpareOne;
  return needs_successor ? format("has {}, which leaves only after its successor votes", member.name) : "";
}

}  // namespace

const Node* node_of(const Cluster& cluster, const Member& member) {
  if (!member.spec.node) return nullptr;
  const auto found = std::ranges::find(cluster.seen.nodes, member.spec.node->name, &Node::name);
  return found == cluster.seen.nodes.end() ? nullptr : &*found;
}

const Member* member_on(const Cluster& cluster, const Node& node) {
  return cluster.first_member([&](const Member& it) {
    return it.spec.node && (is_temporary(it) ? it.spec.address == node.address : it.spec.node->name == node.name);
  });
}

bool is_displaced(const Cluster& cluster, const Member& member) {
  const Node* node = node_of(cluster, member);
  return member.spec.node && !is_temporary(member) && (node == nullptr || !node->is_eligible());
}

bool has_fresh_survey(const Cluster& cluster, const Node& node) {
  return node.survey && !node.surveying && cluster.now - node.surveyed_at < kSurveyLifetime;
}

bool has_kubeadm_members(const Cluster& cluster) {
  return cluster.first_member([](const Member& it) { return it.spec.node->kubeadm; }) != nullptr;
}

api::MemberSpec new_member_on(const PlanContext& cluster, int ordinal, const Node& node) {
  api::MemberSpec member = cluster.new_member(ordinal);
  member.node = api::Placement{node.name, node.machine, has_kubeadm_members(cluster)};
  // kubeadm knows a member by its node's name, and its data by the directory itself.
  if (member.node->kubeadm) member.etcd_name = node.name;
  member.data_directory = ".";
  member.address = node.address;
  member.client_port = cluster.spec.hosts.nodes->client_port;
  member.peer_port = api::port_beside(member.client_port, api::kPeerPort);
  return member;
}

std::string objection_to(const PlanContext& cluster, const Node& node) {
  if (!node.survey) return "";
  const std::optional<api::Resident>& resident = node.survey->resident;
  if (!resident) return node.survey->problem;
  if (!resident->member.empty()) return flaw_in_own(cluster, node, *resident);
  const std::string flaw = flaw_in_kubeadms(cluster, node, *resident);
  return flaw.empty() ? "" : "kubeadm's etcd is not adopted, since it " + flaw;
}

std::vector<const Node*> free_nodes(const PlanContext& cluster) {
  std::vector<const Node*> nodes;
  for (const Node& node : cluster.seen.nodes) {
    if (!node.matches || member_on(cluster, node) != nullptr || !why_not_free(cluster, node).empty()) continue;
    if (has_fresh_survey(cluster, node) && !node.survey->resident) nodes.push_back(&node);
  }
  // The zone with the fewest members comes first.
  std::ranges::stable_sort(nodes, {}, [&](const Node* node) {
    return std::ranges::count_if(cluster.members,
                                 [&](const Member& it) { return !is_retired(it) && it.host.zone == node->zone; });
  });
  return nodes;
}

bool knows_all_nodes(const PlanContext& cluster) {
  return std::ranges::all_of(cluster.seen.nodes, [&](const Node& node) {
    if (!node.is_eligible() || member_on(cluster, node) != nullptr) return true;
    // A node that is down may hold the data of a cluster that would otherwise be founded anew.
    if (!node.ready) return cluster.ledger.bootstrapped;
    return node.survey && newcomer_on(cluster, node) == nullptr;
  });
}

std::optional<std::string> why_nodes_are_short(const PlanContext& cluster) {
  std::vector<std::string> unfit;
  int usable = 0;
  for (const Node& node : cluster.seen.nodes) {
    if (!node.matches) continue;
    const Member* member = node.doomed ? nullptr : member_on(cluster, node);
    const std::string why = member != nullptr ? why_not_kept(cluster, *member) : why_not_free(cluster, node);
    if (why.empty()) {
      ++usable;
    } else {
      unfit.push_back(format("; {} {}", node.name, why));
    }
  }
  if (usable >= cluster.spec.replicas) return std::nullopt;
  return format("spec.replicas is {}, and {} of the nodes that match '{}' can have a member{}", cluster.spec.replicas,
                usable, cluster.spec.hosts.nodes->selector_text(), join(unfit, ""));
}

std::vector<Problem> node_problems(const PlanContext& cluster) {
  std::vector<Problem> problems;

  const std::optional<std::string> shortage = why_nodes_are_short(cluster);
  for (const Node& node : cluster.seen.nodes) {
    const std::string objection = node.is_eligible() ? objection_to(cluster, node) : "";
    // What stands on a spare node matters only if it may be a member.
    const bool matters = shortage || !cluster.ledger.bootstrapped || (node.survey && node.survey->resident);
    if (!objection.empty() && matters) problems.push_back({"NodeUnusable", format("on {}, {}", node.name, objection)});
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
  for (const Member& member : cluster.members) {
    if (!member.host.problem_is_final) continue;
    if (is_retired(member)) {
      problems.push_back(
          {"HostUnavailable", format("{} is to leave its node, and its installer fails: {}; correct the cause",
                                     member.name, member.host.problem)});
    } else if (member.report && !is_serving(member)) {
      problems.push_back({"HostUnavailable", format("the installer of {} fails: {}; correct the spec or the cause",
                                                    member.name, member.host.problem)});
    }
  }
  return problems;
}

std::vector<RetainedVolume> found_on_nodes(const PlanContext& cluster) {
  std::vector<RetainedVolume> found;
  int next = cluster.next_ordinal();
  for (const Node& node : cluster.seen.nodes) {
    const api::Resident* resident = has_fresh_survey(cluster, node) ? newcomer_on(cluster, node) : nullptr;
    if (resident == nullptr) continue;
    const int ordinal = resident->member.empty() ? next++ : resident->ordinal;
    found.push_back(
        {api::member_name(cluster.seen.metadata.name, ordinal), spec_of(cluster, node, *resident, ordinal)});
  }
  return found;
}

api::ClusterStatus status_for_rescue(const api::ClusterStatus& known) {
  api::ClusterStatus status;
  static_cast<api::Ledger&>(status) = {.epoch = known.epoch,
                                       .bootstrapped = known.bootstrapped,
                                       .cluster_id = known.cluster_id,
                                       .version = known.version,
                                       .image = known.image,
                                       .agent_image = known.agent_image,
                                       .clients_use_tls = known.clients_use_tls,
                                       .client_authority = known.client_authority,
                                       .peer_authority = known.peer_authority,
                                       .previous_cluster_id = known.previous_cluster_id,
                                       .first_revision = known.first_revision};
  status.last_voters = known.last_voters;
  return status;
}

void judge_locally(Member& member, const Observation& seen, Time now) {
  const auto& report = member.report;
  member.host = {.state = report ? HostState::Running : HostState::Pending,
                 .complete = true,
                 .ready = report && report->state == api::EtcdState::Serving,
                 .since = report ? report->state_since : now,
                 .node = member.spec.node->name,
                 .problem = report ? "" : "its agent does not answer at " + member.spec.address,
                 .volume = {.state = VolumeState::Bound}};
  member.spec.settings = target_of(seen, now).settings;
  member.spec.settings.version = seen.status.version;
  if (!report || !report->assigned) return;
  member.spec.settings.flags = (report->running ? report->running : report->assigned)->flags;
  if (report->assigned->restart_request != api::kInherited)
    member.spec.restart_request = report->assigned->restart_request;
}

}  // namespace quorate::plan
