#include "operator/druid/objects.h"

#include "hosts/objects.h"
#include "lib/base/format.h"

namespace quorate::operate {

json::object child_metadata(const json::value& owner, const std::string& name) {
  const json::object reference{{"apiVersion", kEtcds.api_version()},
                               {"kind", json::text(owner, "/kind")},
                               {"name", kube::name_of(owner)},
                               {"uid", kube::uid_of(owner)},
                               {"controller", true}};
  return {{"name", name},
          {"namespace", kube::namespace_of(owner)},
          {"labels", json::object{{kFromDruidLabel, "true"}}},
          {"ownerReferences", json::array(1, reference)}};
}

Result<json::value> find_beside(const kube::Client& client, const kube::Resource& resource, const json::value& owner,
                                const std::string& name) {
  auto found = client.get(resource, {kube::namespace_of(owner), name});
  if (found.failed_with(Code::NotFound)) return json::value();
  return found;
}

Result<json::value> find_child(const kube::Client& client, const kube::Resource& resource, const json::value& owner,
                               const std::string& name) {
  auto found = find_beside(client, resource, owner, name);
  if (!found || found->is_null() || hosts::controller_uid(*found) == kube::uid_of(owner)) return found;
  return Error{Code::NameTaken, "", format("the {} {} exists, and is not this object's", resource.kind, name)};
}

Status compose_secret(const kube::Client& client, const json::value& owner, const druid::Recipe& recipe) {
  hosts::SecretData data = recipe.entries;
  for (const auto& [name, keys] : recipe.parts) {
    const auto secret = client.get(kube::kSecrets, {kube::namespace_of(owner), name});
    QUORATE_TRY(secret);
    hosts::SecretData given = hosts::read_secret(*secret);
    if (keys.empty()) data.merge(given);
    for (const auto& [from, to] : keys) {
      if (!given.contains(from)) return Error{Code::SecretUnusable, "", format("the Secret {} has no {}", name, from)};
      data[to] = given[from];
    }
  }
  const auto present = find_child(client, kube::kSecrets, owner, recipe.name);
  QUORATE_TRY(present);
  if (!present->is_null() && hosts::read_secret(*present) == data) return {};
  return client.apply(kube::kSecrets, hosts::render_secret(child_metadata(owner, recipe.name), data),
                      {.field_manager = hosts::kFieldManager});
}

Status show_status(const kube::Client& client, const kube::Resource& resource, json::value object,
                   json::object status) {
  if (json::at(object, "/status") == status) return {};
  object.as_object()["status"] = std::move(status);
  return client.update(resource, std::move(object), "status");
}

}  // namespace quorate::operate
