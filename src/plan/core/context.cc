#include "plan/core/context.h"

#include "api/names.h"

namespace quorate::plan {

bool PlanContext::can_assign() const {
  return seen.has_control_ca && (!client_tls.in_use() || client_tls.usable()) &&
         (!peer_tls.in_use() || peer_tls.usable());
}

bool PlanContext::has_leaves(const Member& member) const {
  return member.report && std::ranges::all_of(kSides, [&](api::Side side) {
           return !tls(side).in_use() || leaf_of(*member.report, side).has_value();
         });
}

// A member whose state is unknown counts as not ready for an https peer.
bool PlanContext::can_use_peer_tls(const Member* member) const {
  if (!peer_tls.usable()) return false;
  return first_member([&](const Member& other) {
           if (&other == member || peer_of(other) == nullptr) return false;
           const api::EtcdConfig* config = config_in_effect(other);
           // Its move to TLS may be recorded and not yet made.
           if (other.spec.peer_tls) return config != nullptr && config->peer_trust.empty();
           return config == nullptr || config->peer_trust != peer_tls.ids();
         }) == nullptr;
}

api::MemberSpec PlanContext::new_member(int ordinal) const {
  const std::string name = api::member_name(seen.metadata.name, ordinal);
  api::MemberSpec member;
  member.cluster = seen.metadata.name;
  member.ordinal = ordinal;
  member.epoch = ledger.epoch;
  member.etcd_name = name;
  member.data_directory = "data";
  member.founder = !ledger.bootstrapped && !spec.bootstrap.join;
  member.peer_tls = peer_tls.wanted() && (member.founder || can_use_peer_tls(nullptr));
  member.settings = settings_for(nullptr);
  if (const api::EtcdTask* task = running_task(&api::TaskSpec::restart)) member.restart_request = task->metadata.uid;
  member.changed_at = now;
  return member;
}

api::MemberSpec PlanContext::intent_for(const Member& member) const {
  api::MemberSpec intent = member.spec;
  const bool is_fixed = !policy.traits.changes_in_place;
  intent.settings = settings_for(is_fixed ? nullptr : &member);
  // The flags may be meant for the release of its successor.
  if (is_fixed && member.spec.settings.version.minor < intent.settings.version.minor) {
    if (ledger.last_known_good && is_in(member, api::EtcdState::Crashing)) {
      take_last_good_flags(*this, intent.settings);
    } else {
      intent.settings.flags = member.spec.settings.flags;
    }
  }
  // No installer reaches its manifest.
  if (is_temporary(member) || is_fixed) {
    static_cast<api::HostSettings&>(intent.settings) = static_cast<const api::HostSettings&>(member.spec.settings);
  }
  const api::EtcdTask* task = running_task(&api::TaskSpec::restart);
  if (task != nullptr && task->spec.restart->covers(member.name)) intent.restart_request = task->metadata.uid;

  // After the founding, a peer URL changes only through etcd, for a voter that serves.
  if (!ledger.bootstrapped) {
    intent.peer_tls = peer_tls.wanted();
  } else if (is_voter(member) && is_serving(member)) {
    intent.peer_tls = peer_tls.wanted() && (member.spec.peer_tls || can_use_peer_tls(&member));
  }
  return intent;
}

api::EtcdConfig PlanContext::config_for(const Member& member) const {
  api::EtcdConfig config;
  const api::Settings& settings = member.spec.settings;
  config.flags = settings.flags;
  if (settings.version.minor == kFirstToReadNewerData.minor && settings.version >= kFirstToReadNewerData) {
    config.flags["next-cluster-version-compatible"] = "true";
  }
  config.restart_request = member.spec.restart_request;
  config.peer_tls = member.spec.peer_tls;

  // Until clients are said to have moved, the old scheme stays served and advertised.
  const bool wanted = client_tls.wanted();
  config.client_tls = wanted || ledger.clients_use_tls;
  config.client_plain = !wanted || !ledger.clients_use_tls;
  config.advertises_client_tls = ledger.clients_use_tls;
  config.requires_client_certificate = wanted && spec.tls.client.client_auth == api::ClientAuth::Required;
  if (config.requires_client_certificate) config.client_trust = client_tls.ids();
  if (const api::ClientService& service = spec.client_service; !service.external_host.empty()) {
    config.external_address = api::host_and_port(service.external_host, service.external_port);
  }

  if (peer_tls.in_use()) {
    config.peer_trust = peer_tls.ids();
    if (ledger.checks_peer_names) config.flags["peer-cert-allowed-cn"] = api::kPeerName;
    config.peer_skips_san_check =
        std::ranges::count(peer_tls.keyring().authorities, Origin::Provided, &Authority::origin) > 0;
  } else if (member.report && member.report->assigned && leaf_of(*member.report, api::Side::Peer)) {
    // Trust that is left over from peer TLS is not worth a restart of its own. etcd takes none without a certificate.
    api::EtcdConfig with_leftovers = config;
    with_leftovers.peer_trust = member.report->assigned->peer_trust;
    with_leftovers.peer_skips_san_check = member.report->assigned->peer_skips_san_check;
    if (with_leftovers == *member.report->assigned) return with_leftovers;
  }
  return config;
}

api::Assignment PlanContext::assignment_for(const Member& member) const {
  api::Assignment assignment;
  assignment.epoch = member.spec.epoch;
  assignment.etcd_name = member.spec.etcd_name;
  assignment.address = member.spec.address;
  assignment.client_port = member.spec.client_port;
  assignment.peer_port = member.spec.peer_port;
  assignment.data_directory = member.spec.data_directory;
  assignment.config = config_for(member);
  return assignment;
}

bool PlanContext::has_stale_peer_url(const Member& member) const {
  if (!is_voter(member)) return false;
  const std::string& url = peer_of(member)->peer_url;
  return member.spec.former_address.empty() ? url.starts_with("https") != member.spec.peer_tls
                                            : url != member.spec.peer_url();
}

std::string PlanContext::refusal_of(const Member& member) const {
  const bool fell_back =
      member.report && !member.report->fallback.empty() && member.report->assigned == config_for(member);
  // Flags that were meant for another release say nothing until that has been tried.
  const bool is_untried = fell_back && member.host.fit == Fit::Stale && member.host.refusal.empty() &&
                          api::parse_version(member.report->version).minor != member.spec.settings.version.minor;
  return fell_back && !is_untried ? member.report->fallback : member.host.refusal;
}

bool PlanContext::is_mid_change(const Member& member) const {
  if (member.host.fit != Fit::Current || has_stale_peer_url(member)) return true;
  if (!member.report || !member.report->running) return false;
  const api::EtcdConfig& running = *member.report->running;
  if (member.report->assigned != running) return true;
  const api::EtcdConfig wanted = config_for(member);
  return running.flags != wanted.flags || running.restart_request != wanted.restart_request ||
         running.peer_tls != wanted.peer_tls;
}

bool PlanContext::needs_change(const Member& member) const {
  if (member.host.fit != Fit::Current || has_stale_peer_url(member) || intent_for(member) != member.spec) return true;
  if (!member.report) return false;
  const api::EtcdConfig wanted = config_for(member);
  return member.report->assigned != wanted || (member.report->running && member.report->running != wanted);
}

bool PlanContext::budget_is_current() const {
  const bool is_relied_on = ledger.disrupting || std::ssize(membership()) > voters();
  return !policy.traits.has_services ||
         (seen.budget == wanted_budget() && !(is_relied_on && seen.budget_is_unconfirmed));
}

int PlanContext::wanted_budget() const {
  if (hibernating()) {
    // The last snapshot needs quorum, and the wish to hibernate may yet be taken back.
    const auto runs = [](const Member& member) { return member.host.state == HostState::Running; };
    return first_member(runs) != nullptr ? seen.budget.value_or(0) : 0;
  }
  if (ledger.bootstrapped && reference_member() == nullptr && seen.budget.value_or(0) > 0) return *seen.budget;
  // A learner may be promoted at any moment, so it counts.
  int count = ledger.bootstrapped ? static_cast<int>(members.size()) : spec.replicas;
  if (reference_member() != nullptr) count = static_cast<int>(membership().size());
  // A lone member does not block a drain, once it is known to be alone.
  if (count <= 1) return reference_member() != nullptr || policy.knows_all_members(*this) ? 0 : 1;
  // Readiness lags, so a member that has been removed may look ready, now or soon. It must not stand in for a voter.
  const auto removed = std::ranges::count_if(members, [&](const Member& member) {
    const bool may_look_ready = member.host.ready || (is_retired(member) && member.report && !is_blank(member));
    return reference_member() != nullptr && peer_of(member) == nullptr && may_look_ready;
  });
  // Readiness also lags behind a member that has just stopped, or is about to.
  const bool lags = first_member([&](const Member& member) {
                      return peer_of(member) != nullptr && member.host.ready && member.report && !is_serving(member);
                    }) != nullptr;
  return static_cast<int>(removed) + (ledger.disrupting || lags ? count : std::max(count - 1, quorum_of(count)));
}

bool PlanContext::converged() const {
  const auto tls_is_in_order = [&](api::Side side) {
    const bool disabled = spec.tls.of(side).mode == api::TlsMode::Disabled;
    if (disabled) return true;
    const Keyring& keyring = tls(side).keyring();
    return tls(side).usable() && keyring.source_problem.empty() && tls(side).newest().can_issue &&
           (!keyring.source || keyring.source->id == tls(side).newest().id);
  };
  if (reference_member() == nullptr || !target.follows_spec() || !can_assign() || !services_are_current()) return false;
  if (!std::ranges::all_of(kSides, tls_is_in_order) || !target.route.empty()) return false;
  if (!policy.is_settled(*this)) return false;
  if (std::ssize(members) != spec.replicas || std::ssize(membership()) != spec.replicas) return false;
  return std::ranges::all_of(members, [&](const Member& member) {
    const bool leaves_are_current = std::ranges::none_of(
        kSides, [&](api::Side side) { return tls(side).in_use() && tls(side).issuer_for(member) != nullptr; });
    return is_voter(member) && is_serving(member) && !is_retired(member) && takes_clients(member) &&
           member.host.exclusion != Exclusion::Maintenance && member.host.complete && !member.host.needs_housekeeping &&
           !is_temporary(member) && member.spec.former_address.empty() && !needs_replacement(member) &&
           member.spec.settings == target.settings && member.spec.peer_tls == peer_tls.wanted() &&
           !needs_change(member) && leaves_are_current;
  });
}

}  // namespace quorate::plan
