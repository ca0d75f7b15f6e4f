#include "hosts/fixtures.h"
#include "hosts/nodes/change.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"
#include "operator/drivers/driver.h"
#include "operator/drivers/reader.h"
#include "operator/node_files.h"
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
    const api::MemberSpec& spec = parts.own.member.spec;
    if (spec.node->name == name) std::tie(parts.node, parts.machine) = std::pair(node, machine);
    if (spec.node->name == name || nodes::address_of(node, spec.address) == spec.address) known_address = spec.address;
  }
  const json::value& surveyor = named(view.objects.pods, nodes::surveyor_name(seen.metadata.name, name));
  const bool is_own = hosts::controller_uid(surveyor) == seen.metadata.uid;
  seen.nodes.push_back(nodes::observe_node(node, machine, is_own ? surveyor : json::value(), known_address));
  seen.nodes.back().matches = matches;
}

void observe_nodes(View& view, hosts::Lookups& lookups, Freshness freshness) {
  plan::Observation& seen = view.seen;
  for (const plan::Member& member : seen.members) {
    view.node_parts[member.name] = {objects_of(view, member), named(view.objects.pods, member.name),
                                    named(view.objects.pods, nodes::installer_name(member.name))};
  }
  if (std::string barred = why_nodes_are_barred(seen); !barred.empty()) return void(seen.obstacle = std::move(barred));

  Reader reader(view, lookups, freshness);
  const json::value matching = reader.list(kube::kNodes, seen.spec.hosts.nodes->selector_text(), kLiveNodesMaxAge);
  for (const json::value& node : json::items(matching, "")) add_node(view, reader, node, true);
  for (auto& [name, parts] : view.node_parts) {
    const api::Placement& placement = *parts.own.member.spec.node;
    if (parts.node.is_null()) add_node(view, reader, reader.get(kube::kNodes, {"", placement.name}), false);
    if (parts.node.is_null()) parts.machine = reader.get(hosts::kMachines, kube::Ref::from_key(placement.machine));
  }
  std::ranges::sort(seen.nodes, {}, &plan::Node::name);
  const kube::Ref endpoints{seen.metadata.namespace_name, api::endpoints_name(seen.metadata.name)};
  seen.endpoints = hosts::observe_endpoints(seen.metadata, reader.get(kube::kConfigMaps, endpoints));
  read_users_secrets(view, lookups);
}

void observe_node_hosts(View& view) {
  plan::Observation& seen = view.seen;
  for (plan::Member& member : seen.members) {
    nodes::Parts& parts = view.node_parts.at(member.name);
    parts.own.credentials = {{nodes::kFilesKey, node_files(view, member.name)}};
    parts.stamp = pki::sha256(parts.own.credentials.begin()->second);
    member.host = nodes::observe(parts, member.report, seen.metadata.generation, view.now);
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

class NodesDriver final : public Driver {
 public:
  void observe(View& view, Memory& memory, Freshness freshness) const override {
    observe_nodes(view, memory.lookups, freshness);
  }
  [[nodiscard]] std::string agent_address(const View& view, const plan::Member& member) const override {
    // Whoever may not use nodes must not have the operator dial an address of their choice.
    if (view.seen.defaults.nodes_namespace != view.seen.metadata.namespace_name) return "";
    const std::string present = nodes::address_of(view.node_parts.at(member.name).node, member.spec.address);
    return present.empty() ? member.spec.address : present;
  }
  void add_reports(View& view, Memory&, Freshness) const override { observe_node_hosts(view); }

  [[nodiscard]] Status provide(const Work& work, const plan::ProvideHost& action) const override {
    const auto member = std::ranges::find(work.view.seen.members, action.member, &plan::Member::name);
    return changer(work).provide(work.view.node_parts.at(action.member), member->report.has_value(), work.view.now);
  }
  [[nodiscard]] Status stop(const Work& work, const plan::StopHost& action) const override {
    return changer(work).replace(work.view.node_parts.at(action.member));
  }
  [[nodiscard]] Status release(const Work& work, const plan::ReleaseMember& action) const override {
    return changer(work).release(work.view.node_parts.at(action.member), action.set_aside);
  }
  [[nodiscard]] Status execute_own(const Work& work, const plan::Action& action) const override {
    const plan::Observation& seen = work.view.seen;
    const auto surveyor_of = [&](const std::string& node) -> const json::value& {
      return named(work.view.objects.pods, nodes::surveyor_name(seen.metadata.name, node));
    };
    if (const auto* survey = std::get_if<plan::SurveyNode>(&action))
      return changer(work).survey(*std::ranges::find(seen.nodes, survey->node, &plan::Node::name),
                                  surveyor_of(survey->node));
    if (const auto* forget = std::get_if<plan::ForgetSurvey>(&action)) {
      const json::value& pod = surveyor_of(forget->node);
      return work.client.remove(kube::kPods, kube::ref_of(pod), {.uid = kube::uid_of(pod), .grace_seconds = 0});
    }
    if (const auto* publish = std::get_if<plan::PublishEndpoints>(&action))
      return hosts::apply_own(work.client, kube::kConfigMaps, hosts::render_endpoints(seen.metadata, publish->urls));
    return unsupported(action);
  }
  [[nodiscard]] Status let_go(const Work& work) const override {
    for (const auto& [name, parts] : work.view.node_parts) QUORATE_TRY(changer(work).unhook(parts));
    return {};
  }

 private:
  static nodes::Changer changer(const Work& work) { return {work.client, work.view.cluster(), work.images}; }
};

}  // namespace

const Driver& nodes_driver() {
  static const NodesDriver driver;
  return driver;
}

}  // namespace quorate::operate
