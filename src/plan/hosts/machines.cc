#include <set>

#include "api/names.h"
#include "plan/hosts/machine_facts.h"
#include "plan/hosts/machine_rules.h"

// A member is a Machine of Cluster API's, which is no node of any Kubernetes and is never changed once it is made.
namespace quorate::plan {
namespace {

class MachinesPolicy final : public HostPolicy {
 public:
  MachinesPolicy()
      : HostPolicy({.where = "on machines",
                    .host = "Machine",
                    .volume = "Machine",
                    .changes_in_place = false,
                    .has_services = false,
                    .has_readiness = false,
                    .is_costly = true}) {}

  [[nodiscard]] std::span<const Rule> rules(Stage stage) const override {
    switch (stage) {
      case Stage::Hold: return kRules<hold_for_cluster_api>;
      case Stage::Follow: return kRules<follow_cluster_deletion>;
      case Stage::Observe: return kRules<follow_machines, note_held_endpoints, release_unbooted>;
      case Stage::Provide: return kRules<publish_kubeadm_secrets>;
      case Stage::Retire: return kRules<retire_deleted_machines>;
      case Stage::Handoff: return kRules<steer_control_plane>;
      case Stage::Explain: return kRules<wait_for_control_plane>;
      case Stage::Replace: return kRules<replace_machines>;
      default: return {};
    }
  }

  void add_settings(const api::ClusterSpec& spec, api::Settings& settings) const override {
    settings.resources = spec.hosts.machines->resources;
    settings.pod_template = spec.hosts.machines->pod_template;
    settings.machine = static_cast<const api::MachineRecipe&>(*spec.hosts.machines);
    // It cannot be given the backup container later.
    settings.captures = true;
  }
  [[nodiscard]] Duration time_to_start(const api::ClusterSpec& spec) const override {
    return spec.hosts.machines->boot_timeout;
  }

  [[nodiscard]] std::optional<Problem> why_no_new_host(const Cluster& cluster) const override {
    return objection_to_machines(cluster);
  }
  [[nodiscard]] std::vector<api::MemberSpec> new_members(const PlanContext& cluster, int count) const override {
    std::vector<api::MemberSpec> made;
    for (const std::string& domain : choose_failure_domains(cluster, count)) {
      const int ordinal = cluster.next_ordinal() + static_cast<int>(made.size());
      made.emplace_back(cluster.new_member(ordinal)).machine = api::MachinePlacement{domain};
    }
    return made;
  }
  [[nodiscard]] std::vector<RetainedVolume> adoptable(const PlanContext& cluster) const override {
    return cluster.seen.retained;
  }
  // A voter's Machine may have been deleted while there was no EtcdCluster.
  [[nodiscard]] bool is_stray(const PlanContext& cluster, const api::Peer& peer) const override {
    const std::string_view stem = std::string_view(peer.name).substr(0, peer.name.find_last_not_of("0123456789") + 1);
    const auto names_it_as_founder = [&](const Member& it) {
      return (it.spec.initial_cluster + ",").find("=" + peer.peer_url + ",") != std::string::npos;
    };
    return peer.name.empty() ? peer.learner || cluster.first_member(names_it_as_founder) != nullptr
                             : stem == cluster.seen.metadata.name + "-";
  }
  [[nodiscard]] bool is_booting(const Member& member) const override {
    return !member.report && member.spec.volume_id.empty();
  }
  [[nodiscard]] std::optional<std::string> why_it_never_booted(const Cluster& cluster,
                                                               const Member& member) const override {
    const Duration limit = time_to_start(cluster.spec);
    if (!is_booting(member) || cluster.now - member.host.since < limit) return std::nullopt;
    const char* advice =
        member.spec.address.empty()
            ? ""
            : ". If it has booted, see that no firewall or security group shuts ports 2379, 2380 and 2382";
    return format("has had {} and still {}{}", format_duration(limit), condition_of(member), advice);
  }

  [[nodiscard]] bool can_restart_silent(const Cluster&, const Member&) const override { return false; }
  // Another Machine would have another address than the one that the founders were told.
  [[nodiscard]] bool is_lost_before_start(const Member& member) const override {
    return member.spec.founder && !member.report && member.host.vacated && !member.spec.address.empty();
  }
  // Machines fail to boot for many reasons, and taking a change back would replace those that did boot.
  [[nodiscard]] bool shows_effect_of_change(const Member& member) const override { return member.report.has_value(); }

  [[nodiscard]] std::optional<api::Retirement> why_outdated(const PlanContext& cluster,
                                                            const Member& member) const override {
    const api::HostSettings& has = member.spec.settings;
    if (has == static_cast<const api::HostSettings&>(cluster.settings_for(nullptr))) return std::nullopt;
    return api::Retirement{api::RetirementReason::Outdated, "has an outdated Machine"};
  }
  [[nodiscard]] int64_t crowding_of(const Cluster& cluster, const Member& member) const override {
    return std::ranges::count_if(cluster.members, [&](const Member& it) {
      return &it != &member && !is_retired(it) && it.spec.machine == member.spec.machine;
    });
  }
  // A hook holds a Machine that is being deleted until its member has left.
  [[nodiscard]] bool is_losing_its_volume(const Member&) const override { return false; }
  [[nodiscard]] bool is_being_dismantled(const Cluster& cluster) const override {
    return cluster.ledger.dismantled || cluster.seen.capi_cluster.deleting;
  }

  [[nodiscard]] std::vector<std::string> endpoints(const Cluster& cluster) const override {
    return cluster.staying_endpoints();
  }
  [[nodiscard]] bool is_held(const Cluster& cluster, const Member& member) const override {
    return plan::is_held(cluster, member);
  }
  [[nodiscard]] bool is_last_endpoint(const Cluster& cluster, const Member& member) const override {
    return plan::is_last_endpoint(cluster, member);
  }
  [[nodiscard]] std::optional<Wait> wait_for_clients(const Cluster& cluster) const override {
    const auto& plane = cluster.seen.capi_cluster.control_plane;
    if (!plane || (has_rolled(cluster, *plane) && is_handed_over(cluster))) return std::nullopt;
    return Wait{Operation::Update, "WaitingForControlPlane",
                format("the old client CA stays until {} has rolled", plane->name)};
  }

  [[nodiscard]] bool is_settled(const Cluster& cluster) const override { return is_handed_over(cluster); }
  [[nodiscard]] std::string describe_silent(const Member& member) const override {
    const Host& host = member.host;
    if (host.state == HostState::Absent) return HostPolicy::describe_silent(member);
    if (member.spec.address.empty()) return with_cause("waits for its Machine to get an address", host.problem);
    std::vector<std::string> causes{host.problem, member.silence};
    std::erase(causes, "");
    return with_cause("has no agent that answers at " + api::host_and_port(member.spec.address, api::kControlPort),
                      join(causes, "; "));
  }
  [[nodiscard]] std::string volume_problem(const Member& member) const override {
    const VolumeState state = member.host.volume.state;
    if (state == VolumeState::Bound) return "";
    return format("the Machine {} is {}", member.name,
                  state == VolumeState::Doomed ? "being deleted" : "not provisioned yet");
  }
  [[nodiscard]] std::string describe_retained(const Observation& seen) const override {
    return seen.volumes.empty() ? "" : ", and leaving etcd running on " + join(seen.volumes);
  }
  [[nodiscard]] std::string advice_on_recovery() const override {
    return ". A member counts as dead once its infrastructure machine is deleted";
  }
  [[nodiscard]] std::vector<Problem> problems(const PlanContext& cluster) const override {
    return machine_problems(cluster);
  }
  [[nodiscard]] std::vector<std::string> warnings(const Cluster& cluster) const override {
    if (cluster.seen.set_aside.empty()) return {};
    return {
        format("the Machines {} of an earlier epoch were never read, and may hold writes that it lost: delete them "
               "once those are not needed",
               join(cluster.seen.set_aside))};
  }
  [[nodiscard]] std::optional<api::Condition> condition(const Cluster& cluster) const override {
    return control_plane_condition(cluster);
  }

  void assume_all_is_well(Observation& seen) const override {
    std::set<std::string> domains;
    for (const Member& member : seen.members) domains.insert(member.spec.machine->failure_domain);
    seen.capi_cluster.failure_domains.assign(domains.begin(), domains.end());
    seen.capi_cluster.exists = seen.capi_cluster.provisioned = true;
  }
};

}  // namespace

const HostPolicy& machines_policy() {
  static const MachinesPolicy policy;
  return policy;
}

}  // namespace quorate::plan
