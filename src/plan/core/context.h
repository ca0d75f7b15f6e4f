#pragma once

#include <optional>
#include <string>

#include "plan/core/cluster.h"
#include "plan/core/tls.h"
#include "plan/core/upgrade.h"

namespace quorate::plan {

// A cluster and its TLS, and from them what each member is to be.
class PlanContext : public Cluster {
 public:
  PlanContext(const Observation& observation, Time time)
      : Cluster(observation, time),
        upgrade(upgrade_state(*this)),
        client_tls(*this, api::Side::Client),
        peer_tls(*this, api::Side::Peer) {}
  PlanContext(const PlanContext&) = delete;
  PlanContext& operator=(const PlanContext&) = delete;

  const UpgradeState upgrade;
  const Tls client_tls;
  const Tls peer_tls;

  [[nodiscard]] const Tls& tls(api::Side side) const { return side == api::Side::Client ? client_tls : peer_tls; }
  // Whether the CAs that an assignment would name are at hand.
  [[nodiscard]] bool can_assign() const;
  // Whether it has the leaves that config_for() needs.
  [[nodiscard]] bool has_leaves(const Member& member) const;

  // No member takes the next release yet.
  [[nodiscard]] bool upgrade_waits() const {
    return upgrade == UpgradeState::AwaitingMembers || upgrade == UpgradeState::AwaitingSnapshot;
  }
  // As much of the target as a member may take now. `member` is null for a new one.
  [[nodiscard]] api::Settings settings_for(const Member* member) const { return settings_in(upgrade, *this, member); }
  // A spec for the member with this ordinal, as a founder or as a learner. The host's policy adds where it runs.
  [[nodiscard]] api::MemberSpec new_member(int ordinal) const;
  // The member's spec, with what it may take of the target now.
  [[nodiscard]] api::MemberSpec intent_for(const Member& member) const;
  // These follow from the spec that the member has, not from intent_for().
  [[nodiscard]] api::EtcdConfig config_for(const Member& member) const;
  [[nodiscard]] api::Assignment assignment_for(const Member& member) const;

  // A change has been recorded for it, or begun, and it does not yet run that way.
  [[nodiscard]] bool is_mid_change(const Member& member) const;
  [[nodiscard]] bool needs_change(const Member& member) const;
  [[nodiscard]] bool has_stale_peer_url(const Member& member) const;
  // Why its host or its agent has gone back from what its spec says; empty if neither has.
  [[nodiscard]] std::string refusal_of(const Member& member) const;
  [[nodiscard]] bool needs_replacement(const Member& member) const {
    return policy.why_outdated(*this, member).has_value();
  }
  // There is none, or it has the minAvailable that it should, and will keep it while a disruption or a promotion
  // relies on that.
  [[nodiscard]] bool budget_is_current() const;
  [[nodiscard]] int wanted_budget() const;
  // The cluster is exactly what the spec asks for.
  [[nodiscard]] bool converged() const;

 private:
  [[nodiscard]] bool can_use_peer_tls(const Member* member) const;
};

}  // namespace quorate::plan
