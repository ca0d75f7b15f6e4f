#include "plan/rules/rules.h"

// An empty cluster starts all its members at once, and only once.
namespace quorate::plan {
namespace {

std::string initial_cluster(const PlanContext& cluster) {
  std::vector<std::string> entries;
  for (const Member& member : cluster.members) {
    if (member.spec.founder && !member.spec.address.empty())
      entries.push_back(member.spec.etcd_name + "=" + member.spec.peer_url());
  }
  return join(entries, ",");
}

bool is_listed(const Member& member, const std::string& list) {
  return ("," + list).find("," + member.spec.etcd_name + "=") != std::string::npos;
}

// A call to replace it may have got no reply and still arrive. Two such calls would stop a cluster that already serves.
bool awaits_new_host(const Member& member) { return member.host.fit == Fit::Stale && member.host.refusal.empty(); }

// A backup is restored onto one member, and its claim may be one that only a single node can mount. A source is
// looked at by one, which founds nothing, and a standby follows on one.
int founders_wanted(const PlanContext& cluster) {
  const api::Bootstrap& bootstrap = cluster.spec.bootstrap;
  const bool begins_with_one =
      bootstrap.from_backup || bootstrap.join || cluster.spec.standby || cluster.ledger.standby_since;
  const int wanted = begins_with_one ? std::min(cluster.spec.replicas, 1) : cluster.spec.replicas;
  return std::min(wanted, cluster.policy.most_founders(cluster));
}

// Until then the founders hold no data, and may still be exchanged.
Decision close_the_list(const PlanContext& cluster) {
  if (cluster.hibernating() || std::ssize(cluster.members) != founders_wanted(cluster)) return Pass{};
  if (cluster.members.empty() || !cluster.policy.may_found(cluster)) return Pass{};
  const Member* late = cluster.first_member([&](const Member& member) {
    return !is_blank(member) || !cluster.has_leaves(member) || cluster.needs_change(member) ||
           member.host.volume.state == VolumeState::Doomed;
  });
  if (late != nullptr) return wait_for(cluster, *late, Operation::Create, "to be ready to start");
  if (const auto& refusal = cluster.target.refusal; refusal && refusal->reason == "QuotaRefused")
    return Wait{Operation::Create, "Obstructed", refusal->message};
  if (cluster.spec.bootstrap.join) return begin_migration(cluster);
  if (auto restoring = restore_at_bootstrap(cluster)) return *restoring;
  api::Ledger ledger = cluster.ledger;
  ledger.bootstrapped = true;
  return Step{Operation::Create, "bootstrapping an empty cluster", {}, ledger, Notice::Event};
}

}  // namespace

Decision choose_founders(const PlanContext& cluster) {
  // A node that is still unknown may show that these members belong to a founded cluster.
  if (cluster.ledger.bootstrapped || !cluster.policy.knows_all_members(cluster)) return Pass{};
  Batch unfit;
  int kept = 0;
  for (const Member& member : cluster.members) {
    const bool holds_anything = member.report && !is_blank(member);
    // An adopted volume may carry the list of a founding that never took place.
    const bool is_fit = member.spec.founder != cluster.spec.bootstrap.join.has_value() &&
                        member.spec.initial_cluster.empty() && !is_retired(member) && !holds_anything &&
                        member.host.volume.state != VolumeState::Doomed && !cluster.needs_replacement(member) &&
                        !cluster.policy.must_move(cluster, member);
    if (is_fit && kept < founders_wanted(cluster)) {
      ++kept;
    } else if (!member.host.busy || member.host.node_lost) {
      unfit.add(member.name, ReleaseMember{member.name, holds_anything});
    }
  }
  if (kept < std::ssize(cluster.members)) return unfit.step(Operation::Create, "releasing the unused members");
  Batch behind;
  for (const Member& member : cluster.members) {
    api::MemberSpec spec = member.spec;
    spec.epoch = cluster.ledger.epoch;
    if (spec != member.spec) behind.add(member.name, UpdateMember{member.name, spec});
  }
  Decision decision = behind.step(Operation::Create, "recording the epoch of", Notice::Quiet);
  if (std::holds_alternative<Step>(decision)) return decision;

  if (!cluster.policy.may_found(cluster)) return Pass{};
  return create_members(cluster, founders_wanted(cluster) - kept, Operation::Create);
}

Decision start_founders(const PlanContext& cluster) {
  if (!cluster.can_assign()) {
    if (cluster.ledger.bootstrapped || cluster.hibernating()) return Pass{};
    return Wait{Operation::Create, "CertificatesUnavailable", "waiting for the CAs, as CertificatesValid explains"};
  }
  if (!cluster.ledger.bootstrapped) return close_the_list(cluster);
  if (cluster.began_from_data() || cluster.is_restoring()) return Pass{};

  const Member* listed = cluster.first_member([](const Member& it) { return !it.spec.initial_cluster.empty(); });
  Batch records;
  Batch authorizations;
  for (const Member& member : cluster.members) {
    // Without quorum a retired founder cannot leave, and its vote may be the one that is missing.
    if (!member.spec.founder || member.spec.address.empty() ||
        (is_retired(member) && cluster.reference_member() != nullptr))
      continue;
    // A creation that timed out may land after the list is closed. That member is retired once there is quorum.
    if (listed != nullptr && !is_listed(member, listed->spec.initial_cluster)) continue;
    if (member.spec.volume_id.empty()) {
      api::MemberSpec spec = member.spec;
      spec.initial_cluster = listed != nullptr ? listed->spec.initial_cluster : initial_cluster(cluster);
      spec.cluster_token = listed != nullptr ? listed->spec.cluster_token : cluster.seen.metadata.uid;
      if (is_blank(member)) spec.volume_id = member.report->volume_id;
      if (spec != member.spec) records.add(member.name, UpdateMember{member.name, spec});
    } else if (is_blank(member) && !has_lost_its_data(member) && !member.report->authorization &&
               member.host.complete && !awaits_new_host(member)) {
      api::Assignment assignment = cluster.assignment_for(member);
      assignment.authorization = api::StartAuthorization{api::StartAuthorization::Kind::Found, member.spec.volume_id,
                                                         member.spec.initial_cluster, member.spec.cluster_token};
      authorizations.add(member.name, Assign{member.name, assignment, true});
    }
  }
  Decision decision = records.step(Operation::Create, "recording the volumes of", Notice::Quiet);
  return std::holds_alternative<Step>(decision) ? decision : authorizations.step(Operation::Create, "starting etcd on");
}

}  // namespace quorate::plan
