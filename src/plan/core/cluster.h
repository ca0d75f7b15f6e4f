#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "plan/core/health.h"
#include "plan/core/member.h"
#include "plan/core/observation.h"
#include "plan/core/settings.h"
#include "plan/hosts/policy.h"

namespace quorate::plan {

inline int quorum_of(int voters) { return voters / 2 + 1; }

// An observation, with what the rules keep asking of it.
class Cluster {
 public:
  Cluster(const Observation& observation, Time time);

  const Observation& seen;
  const api::ClusterSpec& spec;
  const api::Ledger& ledger;
  const std::vector<Member>& members;
  const Time now;
  const Target target;
  const HostPolicy& policy;

  // The serving voter that knows most. Null when none is seen to have quorum.
  [[nodiscard]] const Member* reference_member() const { return reference_member_; }
  // During a migration, how the cluster that was joined answers at the source's endpoints. Null if it does not.
  [[nodiscard]] const api::SourceReport* source() const { return source_; }
  [[nodiscard]] bool knows_membership() const { return reference_member_ != nullptr || source_ != nullptr; }
  // Since when some voter has served without a break.
  [[nodiscard]] Time quorum_since() const { return quorum_since_; }
  [[nodiscard]] const std::vector<api::Peer>& membership() const;
  [[nodiscard]] const std::vector<api::Alarm>& alarms() const;
  [[nodiscard]] int voters() const { return voters_; }
  [[nodiscard]] const Member* leader() const { return leader_; }
  // The minor version that etcd says the whole cluster speaks.
  [[nodiscard]] int minor_version() const;

  // For one that is none of `members`, nothing is known.
  [[nodiscard]] const Health& health_of(const Member& member) const;
  [[nodiscard]] const api::Peer* peer_of(const Member& member) const { return peers_[index_of(member)]; }
  [[nodiscard]] const Member* member_of(const api::Peer& peer) const;
  [[nodiscard]] bool is_voter(const Member& member) const;
  // It serves, and no restart of it is pending.
  [[nodiscard]] bool is_steady(const Member& member) const;
  [[nodiscard]] int serving_voters_besides(const Member* member) const;
  // It is no member's, and is seen to serve.
  [[nodiscard]] bool is_serving_stranger(const api::Peer& peer) const;
  // Members that are neither retired nor temporary.
  [[nodiscard]] int staying() const;
  [[nodiscard]] bool hibernating() const { return spec.replicas == 0 && !ledger.migration; }
  // etcd has a member that no EtcdMember names.
  [[nodiscard]] bool has_strangers() const;
  // The client URLs of the voters that stay, sorted. If none stays, those of all the voters.
  [[nodiscard]] std::vector<std::string> staying_endpoints() const;
  // There are none, or they lead to this epoch's members.
  [[nodiscard]] bool services_are_current() const {
    return !policy.traits.has_services || seen.is_local || seen.services_current;
  }

  [[nodiscard]] bool is_restoring() const { return ledger.restoration && ledger.restoration->is_open(); }
  [[nodiscard]] bool is_superseded(const Member& member) const { return member.spec.epoch < ledger.epoch; }
  // This epoch began with one member and existing data, so it has no founders.
  [[nodiscard]] bool began_from_data() const;
  // It names a member that the cluster does not have: one that has left, or the ID with which a restore stops writes.
  [[nodiscard]] bool is_orphaned(const api::Alarm& alarm) const;
  // As a serving voter says. etcd tells it from 3.6 on.
  [[nodiscard]] std::optional<bool> downgrade_enabled() const;
  [[nodiscard]] std::string address_of(const std::string& member) const;
  // The same as address_of() if the spec names no domain.
  [[nodiscard]] std::string service_address_of(const std::string& member) const;
  [[nodiscard]] std::string client_url(const Member& member) const;
  // bootstrap.join names a member there, as it does for etcd-druid's under this cluster's own name.
  [[nodiscard]] bool is_sources_address(const std::string& url) const;
  [[nodiscard]] int next_ordinal() const;
  [[nodiscard]] const Member* named(const std::string& name) const;

  template <typename Predicate>
  [[nodiscard]] const Member* first_member(Predicate matches) const {
    const auto found = std::ranges::find_if(members, matches);
    return found == members.end() ? nullptr : &*found;
  }
  template <typename Predicate>
  [[nodiscard]] const Member* first_voter(Predicate matches) const {
    return first_member([&](const Member& member) { return is_voter(member) && matches(member); });
  }
  // Followers come before the leader.
  template <typename Predicate>
  [[nodiscard]] const Member* next_voter(Predicate matches) const {
    const Member* follower = first_voter([&](const Member& member) { return &member != leader_ && matches(member); });
    return follower != nullptr ? follower : first_voter(matches);
  }

  // The oldest running task of a kind, such as &api::TaskSpec::restart.
  template <typename Kind>
  [[nodiscard]] const api::EtcdTask* running_task(Kind kind) const {
    const auto found = std::ranges::find_if(seen.tasks, [&](const api::EtcdTask& task) {
      return task.status.state == api::TaskState::Running && (task.spec.*kind).has_value();
    });
    return found == seen.tasks.end() ? nullptr : &*found;
  }

 private:
  [[nodiscard]] size_t index_of(const Member& member) const { return static_cast<size_t>(&member - members.data()); }
  void find_reference_member();
  void find_source();

  const Member* reference_member_ = nullptr;
  const Member* leader_ = nullptr;
  const api::SourceReport* source_ = nullptr;
  Time quorum_since_;
  int voters_ = 0;
  std::vector<const api::Peer*> peers_;  // for each member
  std::vector<Health> health_;           // likewise
};

}  // namespace quorate::plan
