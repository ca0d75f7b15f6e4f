#include "hosts/machines/change.h"

#include "api/names.h"
#include "hosts/machines/bootstrap.h"
#include "lib/base/format.h"

namespace quorate::hosts::machines {
namespace {

using json::object;

Status unless_gone(const Status& outcome) { return outcome.failed_with(Code::NotFound) ? Status() : outcome; }

Status unhook(const kube::Client& client, const json::value& machine) {
  if (kube::annotation_of(machine, kHook).empty()) return {};
  const object annotations{{kHook, nullptr}};
  return unless_gone(patch_seen(client, kMachines, machine, {{"metadata", object{{"annotations", annotations}}}}));
}

Result<ProviderKind> installed(const kube::Client& client, const ProviderKind& kind) {
  Lookups fresh(client);
  auto resolved = resolve(kind, fresh, {}, {});
  if (!resolved || !resolved->version.empty()) return resolved;
  return Error{Code::NotFound, "", format("the kind {} is not installed", kind.kind)};
}

// A provider reads the data once, so it stays as it was. The credentials beside it follow the control CA.
Status keep_secret(const Changer& changer, const Parts& parts, const Images& images) {
  SecretData data = read_secret(parts.own.secret);
  if (!data.contains("value") || parts.machine.is_null()) {
    const api::MachineRecipe& recipe = *parts.own.member.spec.settings.machine;
    auto value =
        render_bootstrap(recipe, render_manifest(parts.own.cluster, parts.own.member, parts.own.credentials, images));
    QUORATE_TRY(value);
    data = {{"value", *std::move(value)}, {"format", api::name_of(recipe.format)}};
  }
  for (const auto& [key, content] : parts.own.credentials) data[key] = content;
  if (data == read_secret(parts.own.secret)) return {};
  const object metadata = metadata_under(changer.around.cluster, parts.own.cluster, parts.own.member.metadata.name);
  return apply_own(changer.client, kube::kSecrets, render_secret(metadata, data, "cluster.x-k8s.io/secret"));
}

Status clone_template(const Changer& changer, const Parts& parts) {
  const api::ObjectRef& source = parts.own.member.spec.settings.machine->infrastructure_ref;
  const auto kind = installed(changer.client, {source.api_group, source.kind});
  QUORATE_TRY(kind);
  const auto machine_template = changer.client.get(kind->resource(), {parts.own.cluster.namespace_name, source.name});
  QUORATE_TRY(machine_template);
  // Its spec is written in the template's version.
  ProviderKind clone = kind_made_from(source);
  clone.version = kind->version;
  const Status created =
      create_own(changer.client, clone.resource(),
                 render_infrastructure(parts, changer.around.cluster, *machine_template), parts.own.cluster.name);
  return created.failed_with(Code::AlreadyExists) ? Status() : created;
}

// Cluster API deletes it with its Machine, if there ever was one.
Status remove_infrastructure(const kube::Client& client, const Parts& parts) {
  const auto kind = installed(client, kind_made_from(parts.own.member.spec.settings.machine->infrastructure_ref));
  if (!kind) return unless_gone(kind.error());
  const auto found = client.get(kind->resource(), {parts.own.cluster.namespace_name, parts.own.member.metadata.name});
  if (!found) return unless_gone(found.error());
  return belongs_to(*found, parts.own.cluster.name) ? remove_seen(client, kind->resource(), *found) : Status();
}

template <typename Work>
Status for_all(const Changer& changer, const Work& work) {
  const auto listed = changer.client.list(
      kMachines, {.ns = changer.cluster.namespace_name, .labels = api::cluster_selector(changer.cluster.name)});
  if (!listed) return unless_gone(listed.error());
  for (const json::value& machine : listed->items) QUORATE_TRY(work(machine));
  return {};
}

}  // namespace

Result<ProviderKind> resolve(ProviderKind kind, Lookups& lookups, Time now, Duration max_age) {
  const auto labels = lookups.labels_of(kube::kDefinitions, {"", kind.definition_name()}, now, max_age);
  QUORATE_TRY(labels);
  kind.choose_version(*labels);
  return kind;
}

Status Changer::provide(const Parts& parts, const api::MachinesHost& host, const Images& images) const {
  QUORATE_TRY(restore_metadata(client, kMembers, parts.own.member_object,
                               owned_metadata(cluster, parts.own.member.metadata.name, kClusters, cluster)));
  QUORATE_TRY(keep_secret(*this, parts, images));
  if (!parts.machine.is_null()) {
    return restore_metadata_if_unchanged(client, kMachines, parts.machine, machine_metadata(parts, host.cluster_name));
  }
  QUORATE_TRY(clone_template(*this, parts));
  return create_own(client, kMachines, render_machine(parts, around), cluster.name);
}

Status Changer::release(const Parts& parts, bool set_aside) const {
  const json::value& machine = parts.machine;
  if (machine.is_null()) {
    QUORATE_TRY(remove_infrastructure(client, parts));
  } else if (set_aside) {
    const object labels{{api::kSetAsideLabel, "true"}};
    QUORATE_TRY(patch_seen(client, kMachines, machine, {{"metadata", object{{"labels", labels}}}}));
  } else if (!kube::is_being_deleted(machine)) {
    // A Machine is annotated before it gets any data, so with its version a call that arrives late takes none.
    QUORATE_TRY(unless_gone(
        client.remove(kMachines, kube::ref_of(machine),
                      {.uid = kube::uid_of(machine), .resource_version = kube::resource_version_of(machine)})));
  }
  QUORATE_TRY(unhook(client, machine));
  if (!set_aside) QUORATE_TRY(remove_seen(client, kube::kSecrets, parts.own.secret));
  return remove_seen(client, kMembers, parts.own.member_object);
}

Status Changer::unhook_all(bool keeps_data) const {
  const bool is_needed = keeps_data && !around.cluster.is_null() && !kube::is_being_deleted(around.cluster);
  return for_all(*this, [&](const json::value& machine) {
    const auto* const seen = std::ranges::find(around.machines, kube::name_of(machine), kube::name_of);
    const bool is_held = is_needed && seen != around.machines.end() && kube::is_being_deleted(*seen);
    return is_held ? Status() : unhook(client, machine);
  });
}

Status Changer::delete_all() const {
  return for_all(*this, [&](const json::value& machine) { return remove_seen(client, kMachines, machine); });
}

}  // namespace quorate::hosts::machines
