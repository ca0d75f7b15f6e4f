#include "operator/local/render.h"

#include "agent/admission.h"
#include "api/codec.h"
#include "hosts/nodes/installer/installer.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"
#include "operator/agent_calls.h"
#include "operator/certificates.h"
#include "operator/node_files.h"
#include "plan/core/context.h"
#include "plan/hosts/node_facts.h"

namespace quorate::local {
namespace {

using json::object;

constexpr const char* kTakeOverFile = "bootstrap.json";

Error invalid(std::string cause) { return {Code::Invalid, "", std::move(cause)}; }

Result<api::EtcdCluster> read_manifest(const json::value& manifest) {
  std::vector<std::string> wrong;
  api::EtcdCluster cluster = api::read_cluster(manifest, wrong);
  if (!wrong.empty()) return invalid(format("cannot read {}", join(wrong)));
  const api::ClusterSpec& spec = cluster.spec;
  const std::string& name = cluster.metadata.name;
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    return invalid("metadata.name must be lower-case letters, digits and dashes");
  }
  if (!spec.hosts.nodes) return invalid("the cluster must have spec.hosts.nodes");
  if (spec.replicas < 1 || spec.replicas > 7 || spec.replicas % 2 == 0)
    return invalid("spec.replicas must be 1, 3, 5 or 7");
  if (spec.version.known() && !api::is_supported(spec.version.release))
    return invalid("spec.version must be a release of etcd 3.4 to 3.7");
  if (spec.version.newest_patch && !spec.etcd.image.empty())
    return invalid("with spec.etcd.image, spec.version must name the release in full");
  if (!spec.hosts.nodes->data_directory.starts_with('/') || !spec.hosts.nodes->manifest_directory.starts_with('/')) {
    return invalid("dataDirectory and manifestDirectory must be absolute paths");
  }
  if (spec.bootstrap.from_backup)
    return invalid("a rendered member starts empty: once it runs, use quorate restore --local");
  for (const api::Side side : plan::kSides) {
    if (!spec.tls.of(side).ca_secret_ref && !spec.tls.of(side).secret_ref) continue;
    return invalid(
        format("there is no API server to hold the Secret of spec.tls.{}: render without it, and add it later",
               api::side_name(side)));
  }
  return cluster;
}

Status make_authorities(operate::ClusterObjects& objects, const api::EtcdCluster& cluster, Time now) {
  const api::Metadata& owner = cluster.metadata;
  const auto control = operate::ControlCa::make(owner, now);
  QUORATE_TRY(control);
  objects.secrets.push_back(
      hosts::render_secret(hosts::lasting_metadata(owner, api::control_secret_name(owner.name)), control->data()));
  for (const api::Side side : plan::kSides) {
    if (cluster.spec.tls.of(side).mode == api::TlsMode::Disabled) continue;
    auto authority = operate::make_authority(owner.name, side, now);
    QUORATE_TRY(authority);
    operate::Keyring keyring;
    keyring.add(*std::move(authority));
    objects.secrets.push_back(
        hosts::render_secret(hosts::lasting_metadata(owner, api::keyring_name(owner.name, side)), keyring.data()));
  }
  return {};
}

// What the agent's volume would hold had the operator founded the cluster.
Result<agent::Record> make_record(const operate::View& view) {
  const plan::PlanContext cluster(view.seen, view.now);
  const plan::Member& member = view.seen.members.front();
  const api::Metadata& owner = view.seen.metadata;
  api::Assignment assignment = operate::with_secrets(view, cluster.assignment_for(member));
  assignment.authorization = api::StartAuthorization{api::StartAuthorization::Kind::Found, member.spec.volume_id,
                                                     member.spec.initial_cluster, member.spec.cluster_token};
  auto record =
      agent::with_assignment({owner.namespace_name + "/" + owner.name, member.name, member.spec.volume_id}, assignment);
  if (!record) return invalid(record.error().cause);
  for (const api::Side side : plan::kSides) {
    const plan::Tls& tls = cluster.tls(side);
    if (!tls.in_use()) continue;
    const auto key = pki::make_key();
    QUORATE_TRY(key);
    const plan::IssueLeaf issue{member.name, side, tls.newest().id, tls.profile_for(member, tls.newest()),
                                tls.names_for(member)};
    const auto certificates = operate::make_leaf(view, issue, [&] { return pki::make_request(*key); });
    QUORATE_TRY(certificates);
    record = agent::with_certificates(*std::move(record), *certificates, *key);
    QUORATE_TRY(record);
  }
  return record;
}

// A view of the cluster just as its one founder is given its start authorization.
Result<operate::View> found(const json::value& manifest, const api::EtcdCluster& cluster,
                            const RenderOptions& options) {
  operate::ClusterObjects objects{.cluster = manifest};
  QUORATE_TRY(make_authorities(objects, cluster, wall_clock()));
  operate::Memory memory{operate::Agents([] {}), hosts::Lookups(objects.secrets)};
  operate::View view = operate::observe(std::move(objects), {}, memory, operate::Freshness::Cached);
  plan::Observation& seen = view.seen;
  api::Ledger& ledger = seen.status;
  ledger = {.epoch = 1,
            .version =
                cluster.spec.version.known() ? api::NewestReleases().of(cluster.spec.version) : options.default_version,
            .image = cluster.spec.etcd.image,
            .agent_image = options.agent_image,
            .clients_use_tls = cluster.spec.tls.client.mode != api::TlsMode::Disabled};

  const plan::Node machine{.address = options.address};
  api::MemberSpec spec = plan::new_member_on(plan::PlanContext(seen, view.now), 0, machine);
  spec.volume_id = pki::random_hex(16);
  spec.cluster_token = seen.metadata.uid;
  spec.initial_cluster = spec.etcd_name + "=" + spec.peer_url();
  seen.members.push_back({api::member_name(seen.metadata.name, 0), std::move(spec)});
  ledger.bootstrapped = true;
  if (!ledger.clients_use_tls) return view;
  auto secret = operate::render_client_secret(view, seen.client_keyring.authorities.back().id);
  QUORATE_TRY(secret);
  view.objects.secrets.push_back(*std::move(secret));
  seen.client_secret.emplace();
  return view;
}

// With the member itself, which no survey could find on a machine that is no node.
std::string objects_to_take_over(const operate::View& view) {
  const plan::Member& member = view.seen.members.front();
  json::value objects = operate::lasting_objects(view);
  const object metadata{{"name", member.name},
                        {"namespace", view.seen.metadata.namespace_name},
                        {"labels", hosts::selector_labels(view.seen.metadata.name)}};
  json::array& items = objects.at("items").as_array();
  items.insert(items.end() - 1, object{{"apiVersion", hosts::kMembers.api_version()},
                                       {"kind", hosts::kMembers.kind},
                                       {"metadata", metadata},
                                       {"spec", api::to_json(member.spec)}});
  return json::dump(objects) + '\n';
}

}  // namespace

Result<Rendered> render(json::value manifest, const RenderOptions& options) {
  hosts::merge(manifest,
               object{{"metadata", object{{"namespace", options.namespace_name}, {"uid", pki::random_hex(16)}}},
                      {"status", nullptr}});
  const auto cluster = read_manifest(manifest);
  QUORATE_TRY(cluster);
  api::NodeOrder order = hosts::nodes::survey_order(*cluster);
  const api::NodeReport there = installer::carry_out(order, "", options.root);
  if (!there.problem.empty()) return Error{Code::Occupied, "", there.problem};
  if (there.resident)
    return Error{Code::Occupied, "",
                 format("{} already holds a member, which was left as it is", order.data_directory)};

  const auto view = found(manifest, *cluster, options);
  QUORATE_TRY(view);
  const auto record = make_record(*view);
  QUORATE_TRY(record);
  const plan::Member& member = view->seen.members.front();
  order =
      hosts::nodes::order_for(*cluster, {{member.name}, member.spec}, api::NodeOrder::Kind::Provide, options.images);
  const installer::Disk disk(options.root, order);
  // The manifest comes last, since a kubelet may be watching.
  QUORATE_TRY(disk.write_files({{kTakeOverFile, objects_to_take_over(*view)}}));
  QUORATE_TRY(installer::make_private_directory(disk.volume()));
  QUORATE_TRY(write_file_durably(disk.volume() + "/quorate.json", agent::encode_record(*record)));
  const api::NodeReport installed = installer::carry_out(order, operate::node_files(*view, member.name), options.root);
  if (!installed.problem.empty()) return Error{Code::FileError, "", installed.problem};

  const bool uses_tls = view->seen.status.clients_use_tls;
  return Rendered{(uses_tls ? "https://" : "http://") + api::host_and_port(options.address, member.spec.client_port),
                  uses_tls ? installer::client_directory(order.cluster) : "",
                  format("{}/{}", api::node_home(order.cluster), kTakeOverFile)};
}

}  // namespace quorate::local
