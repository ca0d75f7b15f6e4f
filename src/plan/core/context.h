#pragma once

#include <optional>
#include <string>

#include "plan/core/cluster.h"
#include "plan/core/tls.h"

namespace quorate::plan {

// A cluster and its TLS, and from them what each member is to be.
class PlanContext : public Cluster {
 public:
  PlanContext(const Observation& observation, Time time)
      : Cluster(observation, time), client_tls(*this, api::Side::Client), peer_tls(*this, api::Side::Peer) {}
  PlanContext(const PlanContext&) = delete;
  PlanContext& operator=(const PlanContext&) = delete;

  const Tls client_tls;
  const Tls peer_tls;

  [[nodiscard]] const Tls& tls(api::Side side) const { return side == api::Side::Client ? client_tls : peer_tls; }
  // Whether the CAs that an assignment would name are at hand.
  [[nodiscard]] bool can_assign() const;
  // Whether it has the leaves that config_for() needs.
  [[nodiscard]] bool has_leaves(const Member& member) const;

  // A spec for the member with this ordinal, as a founder or as a learner. On nodes it needs a place.
  [[nodiscard]] api::MemberSpec new_member(int ordinal, const Node* node = nullptr) const;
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
  // Its volume can reach the spec's class and size only by being replaced; or its Machine is outdated.
  [[nodiscard]] bool needs_new_volume(const Member& member) const;
  // In a downgrade: it is enabled, or a voter has taken the older release.
  [[nodiscard]] bool is_held_down() const;
  [[nodiscard]] int wanted_budget() const;
  // The cluster is exactly what the spec asks for.
  [[nodiscard]] bool converged() const;

 private:
  [[nodiscard]] api::Settings settings_for(const Member* member) const;
  [[nodiscard]] bool can_use_peer_tls(const Member* member) const;
  [[nodiscard]] bool ready_for_downgrade() const;
};

}  // namespace quorate::plan
