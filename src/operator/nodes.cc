#include "operator/nodes.h"

#include "hosts/fixtures.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"
#include "operator/node_files.h"
#include "operator/reader.h"
#include "plan/core/actions.h"

namespace quorate::operate {
namespace {

namespace nodes = hosts::nodes;

constexpr Duration kCachedMaxAge = 4s;
constexpr Duration kLiveNodesMaxAge = 1s;

std::string why_nodes_are_barred(const plan::Observation& seen) {
  const std::string& allowed = seen.defaults.nodes_namespace;
  if (allowed.empty()) return "hosts.nodes is turned off: install Quorate with the value hosts.nodes.enabled=true";
  if (allowed == seen.metadata.namespace_name) return "";
  return format("hosts.nodes gives root on the nodes, so only a cluster in the namespace {} may use it", allowed);
}

void read_users_secrets(View& view, hosts::Lookups& lookups) {
  const api::ClusterSpec& spec = view.seen.spec;
  std::set<std::string> names;
  if (spec.backup) std::ranges::copy(spec.backup->secret_names(), std::inserter(names, names.end()));
  for (const api::Side side : {api::Side::Client, api::Side::Peer}) {
    for (const auto& reference : {spec.tls.of(side).ca_secret_ref, spec.tls.of(side).secret_ref}) {
      if (reference) names.insert(reference->name);
    }
  }
  for (const std::string& name : names) {
    auto secret = lookups.get(kube::kSecrets, {view.seen.metadata.namespace_name, name}, view.now, kCachedMaxAge);
    if (secret && !secret->is_null()) view.users_secrets.push_back(*std::move(secret));
  }
}

void add_node(View& view, Reader& reader, const json::value& node, bool matches) {
  plan::Observation& seen = view.seen;
  const std::string name = kube::name_of(node);
  if (node.is_null() || std::ranges::count(seen.nodes, name, &plan::Node::name) > 0) return;
  const json::value machine = reader.get(hosts::kMachines, kube::Ref::from_key(nodes::machine_of(node)));
  std::string known_address;
  for (auto& [member, parts] : view.node_parts) {
    const api::MemberSpec& spec = parts.member.spec;
    if (spec.node->name == name) std::tie(parts.node, parts.machine) = std::pair(node, machine);
    if (spec.node->name == name || nodes::address_of(node, spec.address) == spec.address) known_address = spec.address;
  }
  const json::value& surveyor = named(view.objects.pods, nodes::surveyor_name(seen.metadata.name, name));
  const bool is_own = hosts::controller_uid(surveyor) == seen.metadata.uid;
  seen.nodes.push_back(nodes::observe_node(node, machine, is_own ? surveyor : json::value(), known_address));
  seen.nodes.back().matches = matches;
}

}  // namespace

void observe_nodes(View& view, hosts::Lookups& lookups, Freshness freshness) {
  plan::Observation& seen = view.seen;
  for (const auto& [name, parts] : view.parts) {
    if (!parts.member.spec.node) continue;
    view.node_parts[name] = {parts, named(view.objects.pods, nodes::installer_name(name))};
  }
  if (!seen.spec.hosts.nodes) return;
  if (std::string barred = why_nodes_are_barred(seen); !barred.empty()) return void(seen.obstacle = std::move(barred));

  Reader reader(view, lookups, freshness);
  const json::value matching = reader.list(kube::kNodes, seen.spec.hosts.nodes->selector_text(), kLiveNodesMaxAge);
  for (const json::value& node : json::items(matching, "")) add_node(view, reader, node, true);
  for (auto& [name, parts] : view.node_parts) {
    const api::Placement& placement = *parts.member.spec.node;
    if (parts.node.is_null()) add_node(view, reader, reader.get(kube::kNodes, {"", placement.name}), false);
    if (parts.node.is_null()) parts.machine = reader.get(hosts::kMachines, kube::Ref::from_key(placement.machine));
  }
  std::ranges::sort(seen.nodes, {}, &plan::Node::name);
  const kube::Ref endpoints{seen.metadata.namespace_name, api::endpoints_name(seen.metadata.name)};
  seen.endpoints = hosts::observe_endpoints(seen.metadata, reader.get(kube::kConfigMaps, endpoints));
  read_users_secrets(view, lookups);
}

void observe_node_hosts(View& view, const Memory& memory) {
  plan::Observation& seen = view.seen;
  for (plan::Member& member : seen.members) {
    const auto found = view.node_parts.find(member.name);
    if (found == view.node_parts.end()) continue;
    nodes::Parts& parts = found->second;
    parts.credentials = {{nodes::kFilesKey, node_files(view, member.name)}};
    parts.stamp = pki::sha256(parts.credentials.begin()->second);
    member.host = nodes::observe(parts, member.report, seen.metadata.generation, view.now);
    if (const auto error = memory.backoff.error_of(plan::key_of(plan::ProvideHost{member.name}))) {
      member.host.problem = error->message();
    }
    // After a restore, the node may hold a member that these objects have never heard of.
    const auto installer = nodes::observe_installer(parts.installer);
    const auto seen_node = std::ranges::find(seen.nodes, member.spec.node->name, &plan::Node::name);
    if (installer && installer->has_ended && installer->report->resident && seen_node != seen.nodes.end()) {
      std::tie(seen_node->survey, seen_node->surveyed_at, seen_node->surveying) =
          std::tuple(installer->report, installer->created, false);
    }
  }
  for (const plan::Node& seen_node : seen.nodes) {
    if (seen_node.survey && seen_node.survey->resident)
      seen.highest_ordinal = std::max(seen.highest_ordinal, seen_node.survey->resident->ordinal);
  }
}

}  // namespace quorate::operate
