#include "plan/core/cluster.h"

#include <utility>

#include "api/names.h"

namespace quorate::plan {
namespace {

std::string_view host_in(std::string_view url) {
  url.remove_prefix(std::min(url.size(), url.find("://") + 3));
  return url.substr(0, url.rfind(':'));
}

}  // namespace

Cluster::Cluster(const Observation& observation, Time time)
    : seen(observation),
      spec(observation.spec),
      ledger(observation.status),
      members(observation.members),
      now(time),
      target(target_of(observation, time)),
      policy(policy_for(observation.spec)),
      quorum_since_(time),
      peers_(members.size()) {
  find_reference_member();
  find_source();
  for (const api::Peer& peer : membership()) {
    if (!peer.learner) ++voters_;
    // A node's address passes from one epoch's member to the next one's.
    const Member* member =
        first_member([&](const Member& it) { return !is_superseded(it) && is_at(peer.peer_url, it.spec); });
    if (member == nullptr) continue;
    peers_[index_of(*member)] = &peer;
    if (peer.id == (reference_member_ != nullptr ? reference_member_->report->leader : source_->leader))
      leader_ = member;
  }
  health_.reserve(members.size());
  for (const Member& member : members) health_.push_back(judge_health(*this, member));
}

void Cluster::find_reference_member() {
  const auto progress = [](const Member& member) {
    return std::pair(member.report->term, member.report->applied_index);
  };
  for (const Member& member : members) {
    if (!is_in(member, api::EtcdState::Serving) || member.report->membership.empty() || is_superseded(member)) continue;
    if (!ledger.cluster_id.empty() && api::hex_id(member.report->cluster_id) != ledger.cluster_id) continue;
    quorum_since_ = std::min(quorum_since_, member.report->state_since);
    if (reference_member_ == nullptr || progress(member) > progress(*reference_member_)) reference_member_ = &member;
  }
}

// Another cluster may have come to answer there, and its membership would show every member as removed.
void Cluster::find_source() {
  if (!ledger.migration || !seen.source) return;
  const auto is_of_it = [&](const Member& it) { return it.report && it.report->cluster_id == seen.source->cluster_id; };
  const bool is_same = ledger.cluster_id.empty() ? first_member(is_of_it) != nullptr
                                                 : ledger.cluster_id == api::hex_id(seen.source->cluster_id);
  if (is_same) source_ = &*seen.source;
}

const std::vector<api::Peer>& Cluster::membership() const {
  static const std::vector<api::Peer> unknown;
  if (reference_member_ != nullptr) return reference_member_->report->membership;
  return source_ != nullptr ? source_->membership : unknown;
}

const std::vector<api::Alarm>& Cluster::alarms() const {
  static const std::vector<api::Alarm> unknown;
  return reference_member_ != nullptr ? reference_member_->report->alarms : unknown;
}

int Cluster::minor_version() const {
  const int told =
      reference_member_ != nullptr ? api::parse_version(reference_member_->report->cluster_version).minor : 0;
  return told != 0 ? told : ledger.version.minor;
}

const Member* Cluster::member_of(const api::Peer& peer) const {
  return first_member([&](const Member& member) { return peer_of(member) == &peer; });
}

bool Cluster::is_voter(const Member& member) const { return peer_of(member) != nullptr && !peer_of(member)->learner; }

bool Cluster::is_steady(const Member& member) const {
  return is_serving(member) && member.report->assigned == member.report->running;
}

int Cluster::serving_voters_besides(const Member* member) const {
  const auto own = std::ranges::count_if(
      members, [&](const Member& other) { return &other != member && is_voter(other) && is_serving(other); });
  if (source_ == nullptr) return static_cast<int>(own);
  return static_cast<int>(
      own + std::ranges::count_if(membership(), [&](const api::Peer& peer) { return is_serving_stranger(peer); }));
}

bool Cluster::is_serving_stranger(const api::Peer& peer) const {
  return source_ != nullptr && std::ranges::count(source_->serving, peer.id) > 0 && member_of(peer) == nullptr;
}

int Cluster::staying() const {
  return static_cast<int>(
      std::ranges::count_if(members, [](const Member& it) { return !is_retired(it) && !is_temporary(it); }));
}

bool Cluster::began_from_data() const {
  return ledger.first_revision > 0 ||
         first_member([](const Member& member) { return member.spec.begins_epoch; }) != nullptr;
}

const Health& Cluster::health_of(const Member& member) const {
  static const Health unknown;
  const bool is_known = first_member([&](const Member& it) { return &it == &member; }) != nullptr;
  return is_known ? health_.at(index_of(member)) : unknown;
}

bool Cluster::has_strangers() const {
  return std::ranges::any_of(membership(), [&](const api::Peer& it) { return member_of(it) == nullptr; });
}

std::vector<std::string> Cluster::staying_endpoints() const {
  const bool any_stays = first_voter([](const Member& it) { return !is_retired(it); }) != nullptr;
  std::vector<std::string> urls;
  for (const Member& member : members) {
    if (is_voter(member) && !(is_retired(member) && any_stays)) urls.push_back(client_url(member));
  }
  std::ranges::sort(urls);
  return urls;
}

bool Cluster::is_orphaned(const api::Alarm& alarm) const {
  return alarm.member != api::MemberId::None && std::ranges::count(membership(), alarm.member, &api::Peer::id) == 0;
}

std::optional<bool> Cluster::downgrade_enabled() const {
  const auto tells = [](const Member& it) { return is_serving(it) && it.report->downgrade_enabled.has_value(); };
  const Member* teller =
      reference_member_ != nullptr && tells(*reference_member_) ? reference_member_ : first_voter(tells);
  return teller != nullptr ? teller->report->downgrade_enabled : std::nullopt;
}

std::string Cluster::address_of(const std::string& member) const {
  const std::string domain = policy.own_domain(spec);
  return domain.empty() ? service_address_of(member) : member + "." + domain;
}

std::string Cluster::service_address_of(const std::string& member) const {
  return member + "." + api::peer_service_name(seen.metadata.name) + "." + seen.metadata.namespace_name + ".svc";
}

std::string Cluster::client_url(const Member& member) const {
  return (ledger.clients_use_tls ? "https://" : "http://") +
         api::host_and_port(member.spec.address, member.spec.client_port);
}

bool Cluster::is_sources_address(const std::string& url) const {
  return spec.bootstrap.join && std::ranges::count(spec.bootstrap.join->endpoints, host_in(url), host_in) > 0;
}

int Cluster::next_ordinal() const {
  int next = std::max(ledger.next_ordinal, seen.highest_ordinal + 1);
  // etcd tells members apart by name while one joins, and a cluster that is moved may keep its own.
  const auto is_sources = [&](const std::string& member) {
    const auto names_it = [&](const std::string& url) { return host_in(url).starts_with(member + "."); };
    return is_sources_address("://" + address_of(member) + ":") ||
           (spec.bootstrap.join->moves_cluster && std::ranges::any_of(spec.bootstrap.join->endpoints, names_it));
  };
  while (spec.bootstrap.join && is_sources(api::member_name(seen.metadata.name, next))) ++next;
  return next;
}

const Member* Cluster::named(const std::string& name) const {
  return first_member([&](const Member& member) { return member.name == name; });
}

}  // namespace quorate::plan
