#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/core/decision.h"
#include "plan/core/observation.h"

namespace quorate::plan {

class Cluster;
class PlanContext;

using Rule = Decision (*)(const PlanContext&);

// Where a host's own rules stand among the shared ones. plan.cc has the whole order.
enum class Stage {
  Hold,     // before anything is written
  Resume,   // what the agents know and the objects do not; commands with --local run these too
  Follow,   // what else outranks the spec
  Observe,  // keeping members' specs in step with their hosts
  Publish,  // what leads clients to the members
  Provide,  // once the members have their certificates
  Retire,   // members whose host is going away
  Handoff,  // once it is known which members stay
  Explain,  // waits that only tell what is missing
  Replace,  // a disruption: members that cannot be changed where they are
  Improve,  // a disruption that is worth it only when all else is done
};

// What holds for every host of one kind.
struct HostTraits {
  const char* where = "";          // for messages, such as "on machines"
  const char* host = "";           // what a member runs in, such as "Pod"
  const char* volume = "volume";   // what holds a member's data
  bool changes_in_place = true;    // a member can take another release or template without being replaced
  bool resizes_in_place = false;   // and other resources without a restart
  bool restarts_by_itself = true;  // it needs no operator to come back
  bool has_services = true;        // and a disruption budget
  bool excludes_members = false;   // it can keep a member that is ready out of the client Service
  bool has_dns_names = false;      // a member's address is a name in the cluster's DNS
  bool has_readiness = true;       // something other than the agent tells whether etcd serves
  bool is_costly = false;          // each is a server, and slow to make
  bool may_hide_members = false;   // one may run that no object names yet
  bool holds_api_server = false;   // the operator's own API server may depend on this etcd
  bool is_watched = false;         // a change of its objects wakes the operator
};

// All that the shared rules need to know of where members run: in Pods, on nodes or on machines. It is pure, and the
// driver in src/operator/drivers does the I/O. Each default is the answer for a host with nothing special to say.
class HostPolicy {
 public:
  explicit HostPolicy(const HostTraits& facts) : traits(facts) {}
  virtual ~HostPolicy() = default;

  const HostTraits traits;

  [[nodiscard]] virtual std::span<const Rule> rules(Stage stage) const = 0;

  // The spec.
  virtual void add_settings(const api::ClusterSpec& spec, api::Settings& settings) const = 0;
  // Absent where the spec names no size, and the agents measure the disk.
  [[nodiscard]] virtual std::optional<api::Quantity> volume_size(const api::ClusterSpec& spec) const;
  // Empty unless members are named in a domain that the user's DNS serves.
  [[nodiscard]] virtual std::string own_domain(const api::ClusterSpec& spec) const;
  // How long a new member's agent may take to answer.
  [[nodiscard]] virtual Duration time_to_start(const api::ClusterSpec& spec) const;

  // New members.
  [[nodiscard]] virtual std::optional<Problem> why_no_new_host(const Cluster& cluster) const;
  // Up to `count`, from the next ordinal on, each with its place.
  [[nodiscard]] virtual std::vector<api::MemberSpec> new_members(const PlanContext& cluster, int count) const = 0;
  [[nodiscard]] virtual int most_founders(const Cluster& cluster) const;
  // Nothing that was found stands in the way of an empty cluster.
  [[nodiscard]] virtual bool may_found(const PlanContext& cluster) const;
  // No host is left that may hold a member of which nothing is known.
  [[nodiscard]] virtual bool knows_all_members(const PlanContext& cluster) const;
  // Members' data that no EtcdMember names.
  [[nodiscard]] virtual std::vector<RetainedVolume> adoptable(const PlanContext& cluster) const = 0;
  // A peer of etcd's with no EtcdMember, which only Quorate would have added.
  [[nodiscard]] virtual bool is_stray(const PlanContext& cluster, const api::Peer& peer) const = 0;
  // Its host is being made, which takes time_to_start() and proves nothing about a change.
  [[nodiscard]] virtual bool is_booting(const Member& member) const;
  [[nodiscard]] virtual std::optional<std::string> why_it_never_booted(const Cluster& cluster,
                                                                       const Member& member) const;

  // What a host shows of a member whose agent is silent.
  // No process of this host runs, so making it anew stops nothing.
  [[nodiscard]] virtual bool runs_nothing(const Member& member) const;
  // Its host would be ready if its etcd served.
  [[nodiscard]] virtual bool tells_readiness(const Cluster& cluster, const Member& member) const;
  // Given that it is down, a restart can reach it.
  [[nodiscard]] virtual bool can_restart_silent(const Cluster& cluster, const Member& member) const = 0;
  // It had no data yet, and cannot come back under its address.
  [[nodiscard]] virtual bool is_lost_before_start(const Member& member) const;
  // What is seen of it may be a change's doing.
  [[nodiscard]] virtual bool shows_effect_of_change(const Member& member) const;

  // Members that leave.
  // It counts toward no replica, and only its flags can be changed.
  [[nodiscard]] virtual bool is_temporary(const Member& member) const;
  // Set if it can reach the spec only by being replaced.
  [[nodiscard]] virtual std::optional<api::Retirement> why_outdated(const PlanContext& cluster,
                                                                    const Member& member) const;
  // Its host may no longer have a member.
  [[nodiscard]] virtual bool must_move(const Cluster& cluster, const Member& member) const;
  [[nodiscard]] virtual bool may_scale_away(const Cluster& cluster, const Member& member) const;
  // How much of a single failure's harm would go with it. Only the order counts.
  [[nodiscard]] virtual int64_t crowding_of(const Cluster& cluster, const Member& member) const;
  [[nodiscard]] virtual bool has_room_for_successor(const PlanContext& cluster, const Member& member) const;
  // It must make room for its successor, and enough voters stay.
  [[nodiscard]] virtual bool may_leave_first(const PlanContext& cluster, const Member& member) const;
  // Its data goes as soon as it stops.
  [[nodiscard]] virtual bool is_losing_its_volume(const Member& member) const;
  [[nodiscard]] virtual bool is_being_dismantled(const Cluster& cluster) const;

  // Clients that read their endpoints only when they start, as API servers do.
  [[nodiscard]] virtual std::vector<std::string> endpoints(const Cluster& cluster) const;
  // Such a client may have its address.
  [[nodiscard]] virtual bool is_held(const Cluster& cluster, const Member& member) const;
  // And may have no other voter's.
  [[nodiscard]] virtual bool is_last_endpoint(const Cluster& cluster, const Member& member) const;
  [[nodiscard]] virtual std::optional<Wait> wait_for_clients(const Cluster& cluster) const;
  // Others may add members, with certificates that Quorate did not issue.
  [[nodiscard]] virtual bool has_peers_of_others(const Cluster& cluster) const;

  // Status.
  // The host's own part of the spec has been reached.
  [[nodiscard]] virtual bool is_settled(const Cluster& cluster) const;
  // To follow its name in a sentence, for a member with no report.
  [[nodiscard]] virtual std::string describe_silent(const Member& member) const;
  // What fails beside its etcd; empty if nothing does.
  [[nodiscard]] virtual std::string side_problem(const Member& member) const;
  // Why its volume is not ready; empty if it is.
  [[nodiscard]] virtual std::string volume_problem(const Member& member) const;
  // To follow "deleting the EtcdCluster", for what stays of it. Empty if nothing does.
  [[nodiscard]] virtual std::string describe_retained(const Observation& seen) const = 0;
  [[nodiscard]] virtual std::string advice_on_recovery() const;
  [[nodiscard]] virtual std::vector<Problem> problems(const PlanContext& cluster) const = 0;
  [[nodiscard]] virtual std::vector<std::string> warnings(const Cluster& cluster) const;
  [[nodiscard]] virtual std::optional<api::Condition> condition(const Cluster& cluster) const;

  // For a preview: fills in what the objects do not tell, as it is when all is well.
  virtual void assume_all_is_well(Observation& seen) const;
};

const HostPolicy& pods_policy();
const HostPolicy& nodes_policy();
const HostPolicy& machines_policy();

const HostPolicy& policy_for(const api::ClusterSpec& spec);
const HostPolicy& policy_for(const api::MemberSpec& spec);

}  // namespace quorate::plan
