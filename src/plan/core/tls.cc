#include "plan/core/tls.h"

#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::plan {

using api::Side;

const std::string& recorded_authority(const api::Ledger& ledger, Side side) {
  return side == Side::Client ? ledger.client_authority : ledger.peer_authority;
}

Tls::Tls(const Cluster& cluster, Side side) : cluster_(cluster), side_(side), keyring_(cluster.seen.keyring(side)) {
  const bool used = (side == Side::Client && cluster.ledger.clients_use_tls) ||
                    cluster.first_member([&](const Member& member) { return is_used_by(member); }) != nullptr;
  usable_ = keyring_.state == Keyring::State::Intact && holds_recorded_authority();
  wanted_ =
      cluster.spec.tls.of(side).mode != api::TlsMode::Disabled && (usable_ || used || !cluster.ledger.bootstrapped);
  in_use_ = wanted_ || used;
  const bool has_leaves = cluster.first_member([&](const Member& member) {
    return member.report && leaf_of(*member.report, side);
  }) != nullptr;
  lost_ = !usable_ && (keyring_.state != Keyring::State::Absent || !recorded_authority(cluster.ledger, side).empty() ||
                       (used && has_leaves));
}

bool Tls::is_used_by(const Member& member) const {
  const auto uses = [&](const std::optional<api::EtcdConfig>& config) {
    return config && (side_ == Side::Client ? config->client_tls : config->peer_tls);
  };
  if (member.report && (uses(member.report->assigned) || uses(member.report->running))) return true;
  const api::Peer* peer = cluster_.peer_of(member);
  return side_ == Side::Peer && (member.spec.peer_tls || (peer != nullptr && peer->peer_url.starts_with("https")));
}

// An older copy of the Secret is as bad as none. One that has just been recovered need not hold the CA.
bool Tls::holds_recorded_authority() const {
  const std::string& recorded = recorded_authority(cluster_.ledger, side_);
  const api::EtcdTask* rotation = cluster_.running_task(&api::TaskSpec::rotate_ca);
  return recorded.empty() || std::ranges::any_of(keyring_.authorities, [&](const Authority& authority) {
           return authority.id == recorded || (rotation != nullptr && authority.request == rotation->metadata.uid);
         });
}

bool Tls::has_source() const {
  const api::SideTls& tls = cluster_.spec.tls.of(side_);
  return tls.mode == api::TlsMode::Provided || (tls.mode == api::TlsMode::Managed && tls.ca_secret_ref);
}

std::set<std::string> Tls::ids() const {
  std::set<std::string> ids;
  for (const Authority& authority : keyring_.authorities) ids.insert(authority.id);
  return ids;
}

bool Tls::held() const {
  const api::Ledger& ledger = cluster_.ledger;
  return side_ == Side::Client && ledger.clients_use_tls && ledger.client_authority != newest().id &&
         std::ranges::any_of(keyring_.authorities, [&](const Authority& authority) {
           return authority.id == ledger.client_authority && authority.not_after > cluster_.now;
         });
}

bool Tls::refuses(const Member& member, const Authority& authority) const {
  const api::EtcdConfig* config = config_in_effect(member);
  if (config == nullptr) return false;
  const std::set<std::string>& trust = side_ == Side::Client ? config->client_trust : config->peer_trust;
  return !trust.empty() && !trust.contains(authority.id);
}

bool Tls::all_trust(const Authority& authority) const {
  // A node may hold a voter that no survey has found yet.
  const auto is_stranger = [&](const api::Peer& it) { return !it.learner && cluster_.member_of(it) == nullptr; };
  const bool is_unseen =
      cluster_.ledger.bootstrapped && cluster_.ledger.cluster_id.empty() && !cluster_.began_from_data();
  if (cluster_.policy.traits.may_hide_members && (is_unseen || std::ranges::any_of(cluster_.membership(), is_stranger)))
    return false;
  return cluster_.first_member([&](const Member& member) {
    return member.report ? refuses(member, authority) : !member.spec.volume_id.empty();
  }) == nullptr;
}

const Authority* Tls::issuer() const {
  const auto is_fit = [&](const Authority& authority) {
    if (!authority.can_issue || authority.not_after <= cluster_.now) return false;
    // Members do not check each other's client certificates.
    return side_ == Side::Client ||
           cluster_.first_member([&](const Member& member) { return refuses(member, authority); }) == nullptr;
  };
  if (!held() && is_fit(newest()) && all_trust(newest())) return &newest();
  for (const Authority& authority : keyring_.authorities) {
    if (side_ == Side::Client && held() && authority.id != cluster_.ledger.client_authority) continue;
    if (side_ == Side::Client && !held() && &authority != &newest()) continue;
    if (is_fit(authority)) return &authority;
  }
  return nullptr;
}

const Authority* Tls::issuer_for(const Member& member) const {
  if (!member.report || member.report->data == api::DataState::Foreign) return nullptr;
  const std::optional<api::Leaf>& leaf = leaf_of(*member.report, side_);
  const Authority* authority = issuer();
  if (authority == nullptr) {
    // A leaf that some refuse is still better than none.
    const bool useless = !leaf || leaf->not_after <= cluster_.now;
    return useless && newest().can_issue && newest().not_after > cluster_.now ? &newest() : nullptr;
  }
  if (!leaf || leaf->profile != profile_for(member, *authority) || is_due(leaf->not_after, *authority))
    return authority;
  if (leaf->authority == authority->id) return nullptr;
  const bool known = std::ranges::count(keyring_.authorities, leaf->authority, &Authority::id) > 0;
  return !known || authority == &newest() || held() ? authority : nullptr;
}

bool Tls::is_due(Time not_after, const Authority& issuer) const {
  if (issuer.origin == Origin::Provided) return false;
  return not_after - cluster_.now < cluster_.spec.tls.leaf_lifetime * 2 / 3 && not_after < issuer.not_after;
}

bool Tls::names_peers_alike() const {
  const auto is_shared = [&](const Authority& it) {
    return std::ranges::count(cluster_.seen.client_keyring.authorities, it.id, &Authority::id) > 0;
  };
  // `kubeadm join` and a source bring peers with leaves of their own.
  return side_ == Side::Peer && std::ranges::any_of(keyring_.authorities, is_shared) &&
         std::ranges::count(keyring_.authorities, Origin::Provided, &Authority::origin) == 0 &&
         !cluster_.policy.has_peers_of_others(cluster_) && !cluster_.ledger.migration &&
         (cluster_.ledger.bootstrapped || !cluster_.spec.bootstrap.join) &&
         !cluster_.spec.etcd.flags.contains("peer-cert-allowed-cn");
}

std::vector<std::string> Tls::names_for(const Member& member) const {
  const std::string domain = "." + cluster_.seen.defaults.cluster_domain;
  std::vector<std::string> names{member.spec.address};
  if (cluster_.policy.traits.has_dns_names) {
    const std::string in_service = cluster_.service_address_of(member.name);
    if (in_service != member.spec.address) names.push_back(in_service);
    names.push_back(in_service + domain);
  }
  if (side_ == Side::Peer) return names;
  const api::ClientService& wanted = cluster_.spec.client_service;
  std::vector<std::string> services{api::client_service_name(cluster_.seen.metadata.name)};
  services.insert(services.end(), wanted.aliases.begin(), wanted.aliases.end());
  for (const std::string& service : services) {
    const std::string qualified = service + "." + cluster_.seen.metadata.namespace_name;
    names.insert(names.end(), {service, qualified, qualified + ".svc", format("{}.svc{}", qualified, domain)});
  }
  names.insert(names.end(), {"localhost", "127.0.0.1", "::1"});
  if (!wanted.external_host.empty()) names.push_back(wanted.external_host);
  const std::vector<std::string>& extra = cluster_.spec.tls.client.extra_sans;
  names.insert(names.end(), extra.begin(), extra.end());
  return names;
}

std::string Tls::profile_for(const Member& member, const Authority& issuer) const {
  if (issuer.origin == Origin::Provided) return issuer.content;
  // The other names follow from these.
  std::string text = member.spec.address + ' ' + cluster_.seen.defaults.cluster_domain + ' ' +
                     std::to_string(cluster_.spec.tls.leaf_lifetime.count());
  if (side_ == Side::Peer) return fingerprint(names_peers_alike() ? text + api::kPeerName : text);
  const api::ClientService& service = cluster_.spec.client_service;
  text += ' ' + join(cluster_.spec.tls.client.extra_sans);
  for (const std::string& alias : service.aliases) text += " alias " + alias;
  if (!service.external_host.empty()) text += " outside " + service.external_host;
  return fingerprint(text);
}

}  // namespace quorate::plan
