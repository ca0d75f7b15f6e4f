#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// What the ledger keeps of the things that were seen.
namespace quorate::plan {
namespace {

// Half of what a restore adds to the highest revision that is known.
constexpr int64_t kRevisionsWorthNoting = 500'000'000;

void note_version(const PlanContext& cluster, api::Ledger& ledger) {
  const api::Settings& reference = cluster.reference_member()->spec.settings;
  const auto runs_otherwise = [&](const Member& member) {
    return member.spec.settings.version != reference.version || member.spec.settings.image != reference.image ||
           !is_serving(member) || member.host.fit == Fit::Stale ||
           api::parse_version(member.report->version).minor != reference.version.minor;
  };
  const Member* example = cluster.first_voter(runs_otherwise) == nullptr ? cluster.reference_member() : nullptr;
  // Once etcd speaks the newer version, the older cannot start.
  if (example == nullptr && cluster.minor_version() > ledger.version.minor) {
    example = cluster.first_voter(
        [&](const Member& voter) { return voter.spec.settings.version.minor == cluster.minor_version(); });
    // Every member's spec may have been taken back too late.
    const api::Version running = api::parse_version(cluster.reference_member()->report->version);
    if (example == nullptr && ledger.image.empty() && running.minor == cluster.minor_version())
      ledger.version = running;
  }
  if (example == nullptr) return;
  const api::Settings& settings = example->spec.settings;
  // etcd takes a moment to agree on a lower version, too.
  if (settings.version.minor < ledger.version.minor && cluster.minor_version() > settings.version.minor) return;
  // Going back to a flag that was dropped for this release could keep it from starting.
  if (auto& good = ledger.last_known_good; good && settings.version != ledger.version) {
    good->spec.etcd.flags = flags_that_stay(*good, settings.flags);
  }
  // A snapshot from before this release does not count for the next.
  if (settings.version != ledger.version && settings.version != ledger.saved_before) ledger.saved_before = {};
  ledger.version = settings.version;
  ledger.image = settings.image;
}

void note_authorities(const PlanContext& cluster, api::Ledger& ledger) {
  for (const api::Side side : kSides) {
    const Tls& tls = cluster.tls(side);
    std::string& recorded = side == api::Side::Client ? ledger.client_authority : ledger.peer_authority;
    if (!tls.in_use()) {
      recorded.clear();
    } else if (tls.usable() && (!ledger.bootstrapped || !tls.held())) {
      recorded = tls.newest().id;
    }
  }
}

// With one CA for both sides, only its name tells a peer from a client. Every member must have such a leaf first.
bool should_check_peer_names(const PlanContext& cluster) {
  if (!cluster.peer_tls.usable() || !cluster.client_tls.usable()) return cluster.ledger.checks_peer_names;
  if (!cluster.peer_tls.names_peers_alike()) return false;
  if (!cluster.ledger.bootstrapped) return !cluster.members.empty();
  if (cluster.ledger.checks_peer_names) return true;
  const auto lacks_the_leaf = [&](const Member& it) {
    return !it.report || cluster.peer_tls.issuer_for(it) != nullptr;
  };
  return cluster.reference_member() != nullptr && !cluster.has_strangers() &&
         cluster.first_member(lacks_the_leaf) == nullptr && cluster.peer_tls.issuer() != nullptr &&
         cluster.spec.maintenance.is_open(cluster.now) && (cluster.spec.replicas > 1 || !needs_named_window(cluster));
}

// A member that goes without having recovered does not show that the change was at fault.
void doubt(const PlanContext& cluster, std::optional<api::Rejection>& rejection) {
  if (rollback_state(rejection, cluster.now) != RollbackState::RolledBack) return;
  const Member* member = cluster.named(rejection->member);
  if (member != nullptr && is_retired(*member) && cluster.peer_of(*member) != nullptr && !is_alive(*member)) {
    rejection.reset();
  }
}

}  // namespace

Decision record_facts(const PlanContext& cluster) {
  api::Ledger ledger = cluster.ledger;
  ledger.next_ordinal = cluster.next_ordinal();
  note_authorities(cluster, ledger);
  ledger.checks_peer_names = should_check_peer_names(cluster);
  ledger.user_authorities = authorities_of_users(cluster);
  // Once, since a default quota that moved with the free space would restart members.
  const auto is_unheard = [](const Member& it) { return !it.report || (!is_blank(it) && it.report->db_size == 0); };
  if (!cluster.policy.volume_size(cluster.spec) && ledger.disk_size.bytes == 0 &&
      cluster.first_member(is_unheard) == nullptr)
    ledger.disk_size = {smallest_disk(cluster.seen) / api::kMebibyte * api::kMebibyte};
  // An agent that has never worked here is not worth pinning, and may be why the cluster does not start.
  if (!ledger.last_known_good) ledger.agent_image = cluster.seen.defaults.agent_image;
  if (ledger.rejected_change && ledger.rejected_change->change != cluster.target.change) ledger.rejected_change.reset();
  if (ledger.rejected_agent && ledger.rejected_agent->change != cluster.seen.defaults.agent_image) {
    ledger.rejected_agent.reset();
  }
  const api::Version patch = patch_due(cluster);
  if (ledger.patch_to != patch || cluster.hibernating() || !cluster.target.follows_spec()) ledger.patch_to = {};
  if (ledger.rejected_patch && ledger.rejected_patch->change != patch.text()) ledger.rejected_patch.reset();
  if (ledger.saved_before != cluster.target.settings.version || ledger.saved_before == ledger.version) {
    ledger.saved_before = {};
  }
  if (!cluster.hibernating()) ledger.saving_since.reset();
  for (const Member& member : cluster.members) {
    if (!ledger.promotion && member.spec.cluster_token.starts_with(kPromotedToken))
      ledger.promotion = api::Promotion{member.spec.epoch};
  }
  if (ledger.promotion && !cluster.spec.standby) ledger.promotion->unannounced_since.reset();
  if (!cluster.spec.backup) ledger.verification_slot.reset();

  if (cluster.reference_member() != nullptr) {
    ledger.cluster_id = api::hex_id(cluster.reference_member()->report->cluster_id);
    note_version(cluster, ledger);
    const int64_t revision = cluster.reference_member()->report->revision;
    if (revision - ledger.first_revision >= kRevisionsWorthNoting) ledger.first_revision = revision;
    // At adoption the scheme is taken from the spec, and the members may never have served it.
    const auto serves_plain_only = [](const Member& it) {
      return is_blank(it) || (it.report && !it.report->client_leaf);
    };
    if (!ledger.last_known_good && !cluster.client_tls.usable() &&
        std::ranges::all_of(cluster.members, serves_plain_only)) {
      ledger.clients_use_tls = false;
    }
    doubt(cluster, ledger.rejected_change);
    doubt(cluster, ledger.rejected_agent);
    doubt(cluster, ledger.rejected_patch);
    if (cluster.alarms().empty()) ledger.reclaim.reset();
    for (const Member& member : cluster.members) {
      const bool is_corrupt = is_retired(member) && member.spec.retirement->reason == api::RetirementReason::Corrupt;
      if (is_corrupt && cluster.peer_of(member) == nullptr) ledger.last_corrupt_member = member.name;
    }
    const auto is_joining = [&](const Member& member) { return !cluster.is_voter(member); };
    const bool replacing = cluster.first_member([&](const Member& member) {
      return cluster.needs_replacement(member) || is_retired(member);
    }) != nullptr;
    if (cluster.staying() >= cluster.spec.replicas && !replacing && cluster.first_member(is_joining) == nullptr) {
      ledger.failed_join.reset();
      if (ledger.moving_to.empty() && !ledger.migration) ledger.reached.clear();
    }
  }
  if (ledger == cluster.ledger) return Pass{};
  return record(ledger);
}

Decision record_success(const PlanContext& cluster) {
  if (!cluster.converged()) {
    const Member* late = cluster.first_member([](const Member& it) { return !is_serving(it) || !takes_clients(it); });
    if (late == nullptr) return Pass{};
    if (!is_serving(*late)) return wait_for(cluster, *late, Operation::Repair, "to serve");
    return Wait{Operation::Reconcile, "MemberNotReady", format("waiting for clients to be sent to {}", late->name)};
  }
  if (!auth_is_as_asked(cluster)) return Pass{};
  const int64_t generation = cluster.seen.metadata.generation;
  api::Ledger ledger = cluster.ledger;
  ledger.applied_generation = generation;
  ledger.last_known_good = api::LastKnownGood{generation, cluster.spec, ledger.agent_image};
  ledger.last_known_good->spec.etcd.quota = quota_of(cluster.seen);
  ledger.rejected_change.reset();
  if (ledger.rejected_agent && ledger.rejected_agent->change == ledger.agent_image) ledger.rejected_agent.reset();
  if (ledger == cluster.ledger) return Pass{};
  return record(ledger);
}

Decision upgrade_agent(const PlanContext& cluster) {
  const Defaults& defaults = cluster.seen.defaults;
  if (defaults.agent_image == cluster.ledger.agent_image || !defaults.may_upgrade_agent) return Pass{};
  if (rollback_state(cluster.ledger.rejected_agent, cluster.now) != RollbackState::Trying) return Pass{};
  if (!cluster.spec.maintenance.is_open(cluster.now) || !cluster.converged()) return Pass{};
  if (needs_named_window(cluster)) return Pass{};

  api::Ledger ledger = cluster.ledger;
  ledger.agent_image = defaults.agent_image;
  ledger.rejected_agent.reset();
  return Step{Operation::Update, "upgrading the agents to " + ledger.agent_image, {}, ledger, Notice::Event};
}

}  // namespace quorate::plan
