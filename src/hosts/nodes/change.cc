#include "hosts/nodes/change.h"

#include "plan/hosts/node_facts.h"

namespace quorate::hosts::nodes {
namespace {

using json::object;
using Kind = api::NodeOrder::Kind;

// The last one has ended or cannot start, so nothing is gained by waiting for its kubelet.
Status run_in_place_of(const kube::Client& client, const json::value& last, const json::value& next,
                       const std::string& cluster) {
  if (!last.is_null()) {
    const Status removed =
        client.remove(kube::kPods, kube::ref_of(last), {.uid = kube::uid_of(last), .grace_seconds = 0});
    if (!removed && !removed.failed_with(Code::NotFound)) return removed.error();
  }
  return create_own(client, kube::kPods, next, cluster);
}

Status set_hook(const kube::Client& client, const Parts& parts, json::value owner) {
  const object annotations{{hook_of(parts.own.cluster.name), std::move(owner)}};
  return patch_seen(client, kMachines, parts.machine, {{"metadata", object{{"annotations", annotations}}}});
}

}  // namespace

Status Changer::provide(const Parts& parts, bool agent_answers, Time now) const {
  const std::string& name = cluster.metadata.name;
  QUORATE_TRY(restore_metadata(
      client, kMembers, parts.own.member_object,
      owned_metadata(parts.own.cluster, parts.own.member.metadata.name, kClusters, parts.own.cluster)));
  if (!kube::condition_is_true(parts.node, "Ready")) return {};
  if (needs_hook(parts)) QUORATE_TRY(set_hook(client, parts, json::value(parts.own.member.metadata.name)));
  if (needs_installer(parts, agent_answers, now)) {
    QUORATE_TRY(keep_credentials(client, parts.own));
    const api::NodeOrder order = order_for(cluster, parts.own.member, Kind::Provide, images);
    QUORATE_TRY(run_in_place_of(client, parts.installer, render_installer(parts.own, order, images), name));
  }
  if (has_useless_guard(parts)) return remove_seen(client, kube::kPods, parts.guard);
  if (needs_guard(parts)) return create_own(client, kube::kPods, render_guard(parts.own, images), name);
  return parts.guard.is_null() ? Status()
                               : restore_metadata(client, kube::kPods, parts.guard, epoch_metadata(parts.own));
}

Status Changer::replace(const Parts& parts) const {
  QUORATE_TRY(keep_credentials(client, parts.own));
  const api::NodeOrder order = order_for(cluster, parts.own.member, Kind::Replace, images);
  return run_in_place_of(client, parts.installer, render_installer(parts.own, order, images), cluster.metadata.name);
}

// What is left on a node that is down is found by a survey when the node returns, and removed then.
Status Changer::release(const Parts& parts, bool set_aside) const {
  const std::optional<Installer> last = observe_installer(parts.installer);
  const bool is_cleared = last && last->order.kind == Kind::Remove && last->has_ended && last->report->problem.empty();
  QUORATE_TRY(remove_seen(client, kube::kPods, parts.guard));
  if (!is_cleared && kube::condition_is_true(parts.node, "Ready")) {
    api::NodeOrder order = order_for(cluster, parts.own.member, Kind::Remove, images);
    // It is taken to hold nothing, and the order may come late.
    order.set_aside = set_aside || order.spec.volume_id.empty();
    order.spec.settings.agent_image = plan::proven_agent_image(cluster.status);
    return run_in_place_of(client, parts.installer, render_installer(parts.own, order, images), cluster.metadata.name);
  }
  QUORATE_TRY(unhook(parts));
  return remove_seen(client, kMembers, parts.own.member_object);
}

Status Changer::unhook(const Parts& parts) const {
  if (kube::annotation_of(parts.machine, hook_of(parts.own.cluster.name)).empty()) return {};
  return set_hook(client, parts, nullptr);
}

Status Changer::survey(const plan::Node& seen_node, const json::value& surveyor) const {
  return run_in_place_of(client, surveyor, render_surveyor(cluster, seen_node.name, seen_node.survey, images),
                         cluster.metadata.name);
}

}  // namespace quorate::hosts::nodes
