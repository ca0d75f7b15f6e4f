#include "api/names.h"
#include "plan/core/placement.h"
#include "plan/hosts/pod_rules.h"

// A member is a Pod and a PersistentVolumeClaim.
namespace quorate::plan {
namespace {

class PodsPolicy final : public HostPolicy {
 public:
  PodsPolicy()
      : HostPolicy({.where = "in Pods",
                    .host = "Pod",
                    .resizes_in_place = true,
                    .restarts_by_itself = false,
                    .excludes_members = true,
                    .has_dns_names = true,
                    .is_watched = true}) {}

  [[nodiscard]] std::span<const Rule> rules(Stage stage) const override {
    switch (stage) {
      case Stage::Observe: return kRules<stop_given_up>;
      case Stage::Publish: return kRules<sync_services_and_budget>;
      case Stage::Provide: return kRules<grow_volumes>;
      case Stage::Replace: return kRules<replace_volumes>;
      case Stage::Improve: return kRules<rebalance>;
      default: return {};
    }
  }

  void add_settings(const api::ClusterSpec& spec, api::Settings& settings) const override {
    settings.resources = spec.hosts.pods.resources;
    settings.pod_template = spec.hosts.pods.pod_template;
  }
  [[nodiscard]] std::optional<api::Quantity> volume_size(const api::ClusterSpec& spec) const override {
    return spec.hosts.pods.storage.size;
  }

  [[nodiscard]] std::string own_domain(const api::ClusterSpec& spec) const override { return spec.hosts.pods.domain; }

  [[nodiscard]] std::vector<api::MemberSpec> new_members(const PlanContext& cluster, int count) const override {
    std::vector<api::MemberSpec> made;
    for (int index = 0; index < count; ++index) {
      api::MemberSpec& spec = made.emplace_back(cluster.new_member(cluster.next_ordinal() + index));
      spec.claim = spec.etcd_name;
      spec.address = cluster.address_of(spec.etcd_name);
      spec.storage = cluster.spec.hosts.pods.storage;
      spec.avoid = places_to_avoid(cluster);
    }
    return made;
  }

  // Whoever may create a claim can write its annotation, so only the spec says what a Pod runs and mounts.
  [[nodiscard]] std::vector<RetainedVolume> adoptable(const PlanContext& cluster) const override {
    std::vector<RetainedVolume> claims = cluster.seen.retained;
    const api::ClusterSpec& wanted = cluster.spec;
    for (auto& [name, spec] : claims) {
      const api::Settings& target = cluster.target.settings;
      // etcd knows it by the domain that it had.
      if (spec.address.ends_with(".svc") || !spec.address.starts_with(name + "."))
        spec.address = cluster.service_address_of(name);
      spec.settings.pod_template = target.pod_template;
      spec.settings.resources = target.resources;
      spec.settings.store_claims = target.store_claims;
      const bool holds_its_release =
          !wanted.version.known() || wanted.version.release.minor == spec.settings.version.minor;
      if (!spec.settings.image.empty()) spec.settings.image = holds_its_release ? wanted.etcd.image : "";
    }
    return claims;
  }

  [[nodiscard]] bool is_stray(const PlanContext& cluster, const api::Peer& peer) const override {
    // A Pod of a retired source that is made again may add itself, and never start.
    if (cluster.is_sources_address(peer.peer_url))
      return peer.learner && peer.name.empty() && cluster.ledger.bootstrapped && !cluster.ledger.migration;
    // Another cluster may share the domain, and its members are never this one's to remove.
    const size_t start = std::min(peer.peer_url.size(), peer.peer_url.find("://") + 3);
    const std::string name = peer.peer_url.substr(start, peer.peer_url.find('.', start) - start);
    return name.substr(0, name.rfind('-')) == cluster.seen.metadata.name &&
           peer.peer_url.find(cluster.address_of(name) + ":") == start;
  }

  [[nodiscard]] bool runs_nothing(const Member& member) const override {
    return member.host.state != HostState::Running;
  }
  // Without quorum no Pod is ready, so readiness tells nothing.
  [[nodiscard]] bool can_restart_silent(const Cluster& cluster, const Member&) const override {
    return cluster.reference_member() != nullptr;
  }
  // The agent of a Pod that is being deleted still answers, and tells of what was there before the change.
  [[nodiscard]] bool shows_effect_of_change(const Member& member) const override {
    return member.host.state != HostState::Stopping || !member.report;
  }

  [[nodiscard]] std::optional<api::Retirement> why_outdated(const PlanContext& cluster,
                                                            const Member& member) const override {
    // A new member shows that the others reach its address before any depends on that.
    if (member.spec.address != cluster.address_of(member.spec.etcd_name))
      return api::Retirement{api::RetirementReason::Outdated, "has an address in another domain"};
    const Volume& volume = member.host.volume;
    const api::Storage& wanted = cluster.spec.hosts.pods.storage;
    const bool can_grow = volume.state == VolumeState::Bound && !volume.cannot_grow;
    const bool differs = volume.state == VolumeState::Absent
                             ? member.spec.volume_id.empty() && member.spec.storage != wanted
                             : (wanted.class_name && *wanted.class_name != volume.class_name) ||
                                   wanted.size < volume.size || (wanted.size > volume.size && !can_grow);
    if (!differs) return std::nullopt;
    return api::Retirement{api::RetirementReason::StorageChanged, "has a volume of another class or size"};
  }

  [[nodiscard]] bool is_settled(const Cluster& cluster) const override {
    return std::ranges::all_of(cluster.members,
                               [&](const Member& it) { return it.host.volume.size == volume_size(cluster.spec); });
  }
  [[nodiscard]] std::string describe_retained(const Observation& seen) const override {
    return seen.volumes.empty() ? "" : ", and keeping the volumes " + join(seen.volumes);
  }
  [[nodiscard]] std::vector<Problem> problems(const PlanContext& cluster) const override {
    if (auto why = why_storage_is_too_small(cluster)) return {{"StorageTooSmall", *why}};
    return {};
  }
};

}  // namespace

const HostPolicy& pods_policy() {
  static const PodsPolicy policy;
  return policy;
}

}  // namespace quorate::plan
