#include "operator/node_files.h"

#include "api/codec.h"
#include "hosts/member_objects.h"
#include "lib/base/format.h"
#include "plan/hosts/node_facts.h"

namespace quorate::operate {
namespace {

using json::object;

json::value with_kind(json::value bare, const kube::Resource& resource) {
  bare.as_object()["apiVersion"] = resource.api_version();
  bare.as_object()["kind"] = resource.kind;
  return bare;
}

// Who is who, without what each roll changes.
json::value rescue_of(const View& view) {
  json::array members;
  for (const plan::Member& member : view.seen.members) {
    api::MemberSpec spec = member.spec;
    spec.settings = {};
    spec.restart_request.clear();
    spec.changed_at = {};
    spec.changed_while_down = false;
    members.push_back(api::to_json(spec));
  }
  return object{{"format", kRescueFormat},
                {"uid", view.seen.metadata.uid},
                {"status", api::to_flat_json(plan::status_for_rescue(view.seen.status))},
                {"members", std::move(members)}};
}

// A copy on a node may be the last one, so it is never replaced by one that lacks a CA.
bool has_its_authorities(const plan::Observation& seen) {
  return std::ranges::all_of(std::array{api::Side::Client, api::Side::Peer}, [&](api::Side side) {
    const plan::Keyring& keyring = seen.keyring(side);
    return keyring.source_problem.empty() &&
           (keyring.state == plan::Keyring::State::Intact || seen.spec.tls.of(side).mode == api::TlsMode::Disabled);
  });
}

}  // namespace

json::value lasting_objects(const View& view) {
  const api::Metadata& cluster = view.seen.metadata;
  json::array items;
  const auto add = [&](const json::value& secret, object metadata) {
    const std::string type = json::text(secret, "/type");
    items.push_back(
        with_kind(hosts::render_secret(std::move(metadata), hosts::read_secret(secret), type.c_str()), kube::kSecrets));
  };
  for (const std::string& name :
       {api::control_secret_name(cluster.name), api::keyring_name(cluster.name, api::Side::Client),
        api::keyring_name(cluster.name, api::Side::Peer)}) {
    if (const json::value& secret = named(view.objects.secrets, name); !secret.is_null())
      add(secret, hosts::lasting_metadata(cluster, name));
  }
  for (const json::value& secret : view.users_secrets)
    add(secret, {{"name", kube::name_of(secret)}, {"namespace", cluster.namespace_name}});
  // Last, so that the operator finds the rest when it first sees it.
  items.push_back(with_kind(object{{"metadata", object{{"name", cluster.name}, {"namespace", cluster.namespace_name}}},
                                   {"spec", json::at(view.objects.cluster, "/spec")}},
                            hosts::kClusters));
  return object{{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(items)}};
}

std::string node_files(const View& view, const std::string& member) {
  if (!view.control) return "{}";
  object files{{api::kTokenFile, view.control->token_for(member)}, {api::kControlCaFile, view.control->ca.certificate}};
  if (has_its_authorities(view.seen)) {
    files[api::kRescueFile] = json::canonical(rescue_of(view));
    files[api::kObjectsFile] = json::canonical(lasting_objects(view));
  }
  hosts::SecretData client =
      hosts::read_secret(named(view.objects.secrets, api::client_secret_name(view.seen.metadata.name)));
  if (view.seen.client_secret) {
    // One file, so that an API server never reads a certificate with the key of another.
    files[api::kClientFile] = client["tls.crt"] + client["tls.key"];
    files[api::kClientCaFile] = client["ca.crt"];
  }
  return json::canonical(files);
}

Result<ClusterObjects> read_rescue(const json::value& rescue, const json::value& listed) {
  const json::array& items = json::items(listed, "/items");
  if (json::integer(rescue, "/format") != kRescueFormat || items.empty() || !items.back().is_object()) {
    return Error{Code::UnknownFormat, "", "they are damaged, or from a later release of Quorate"};
  }
  ClusterObjects objects{.cluster = items.back()};
  hosts::merge(objects.cluster, object{{"metadata", object{{"uid", json::text(rescue, "/uid")}, {"generation", 1}}},
                                       {"status", json::at(rescue, "/status")}});
  std::ranges::copy_if(items, std::back_inserter(objects.secrets),
                       [](const json::value& it) { return json::text(it, "/kind") == "Secret"; });
  std::vector<std::string> invalid;
  const api::Metadata cluster = api::read_cluster(objects.cluster, invalid).metadata;
  for (const json::value& stored : json::items(rescue, "/members")) {
    const auto spec = api::read_member_spec(stored);
    QUORATE_TRY(spec);
    objects.members.push_back(hosts::render_member(cluster, api::member_name(cluster.name, spec->ordinal), *spec));
  }
  return objects;
}

}  // namespace quorate::operate
