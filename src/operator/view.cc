#include "operator/view.h"

#include <algorithm>
#include <charconv>

#include "api/codec.h"
#include "api/definition.h"
#include "api/names.h"
#include "hosts/fixtures.h"
#include "hosts/template_check.h"
#include "hosts/worker.h"
#include "lib/base/format.h"
#include "operator/accounts.h"
#include "operator/certificates.h"
#include "operator/concurrently.h"
#include "operator/drivers/driver.h"
#include "operator/issuers.h"
#include "operator/migration.h"
#include "operator/services.h"
#include "operator/sidecars.h"
#include "operator/stores.h"
#include "plan/core/actions.h"

namespace quorate::operate {
namespace {

using api::Side;

int ordinal_in(const std::string& name) {
  int ordinal = -1;
  const std::string_view digits = std::string_view(name).substr(name.rfind('-') + 1);
  std::from_chars(digits.begin(), digits.end(), ordinal);
  return ordinal;
}

void observe_cluster(View& view) {
  std::vector<std::string> invalid;
  api::EtcdCluster cluster = api::read_cluster(view.objects.cluster, invalid);
  plan::Observation& seen = view.seen;
  seen.metadata = std::move(cluster.metadata);
  seen.spec = api::with_issued_secrets(std::move(cluster.spec), seen.metadata.name);
  seen.status = std::move(cluster.status);
  if (!invalid.empty()) seen.obstacle = format("nothing is changed until this can be read: {}", join(invalid));
  const json::array& finalizers = json::items(view.objects.cluster, "/metadata/finalizers");
  seen.has_finalizer = std::ranges::count(finalizers, json::value(api::kFinalizer)) > 0;

  for (const json::value& task : view.objects.tasks) seen.tasks.push_back(api::read_task(task));
  std::ranges::sort(seen.tasks, {},
                    [](const api::EtcdTask& task) { return std::tie(task.created, task.metadata.name); });
}

void observe_keyring(View& view, Side side, hosts::Lookups& lookups) {
  plan::Observation& seen = view.seen;
  const api::SideTls& tls = seen.spec.tls.of(side);
  std::optional<Source> source;
  std::string problem;
  const auto& reference = tls.mode == api::TlsMode::Provided ? tls.secret_ref : tls.ca_secret_ref;
  if (reference && tls.mode != api::TlsMode::Disabled) {
    const auto secret =
        lookups.get(kube::kSecrets, {seen.metadata.namespace_name, reference->name}, view.now, kLookupMaxAge);
    auto read = secret ? read_source(seen.metadata, side, tls, *secret, view.now) : secret.error();
    if (read) source = std::move(*read);
    if (!read) problem = read.error().message();
  }
  Keyring keyring(named(view.objects.secrets, api::keyring_name(seen.metadata.name, side)), std::move(source));
  plan::Keyring& observed = side == Side::Client ? seen.client_keyring : seen.peer_keyring;
  observed = keyring.observe();
  observed.source_problem = std::move(problem);
  (side == Side::Client ? view.client_keyring : view.peer_keyring) = std::move(keyring);
}

void observe_fixtures(View& view, hosts::Lookups& lookups) {
  plan::Observation& seen = view.seen;
  const ClusterObjects& objects = view.objects;
  view.control = ControlCa::read(named(objects.secrets, api::control_secret_name(seen.metadata.name)));
  seen.has_control_ca = view.control.has_value();
  const json::value& control = named(objects.secrets, api::control_secret_name(seen.metadata.name));
  if (const auto begun = json::parse(kube::annotation_of(control, kRestoresAnnotation)))
    seen.begun_restores = json::strings(*begun, "");
  seen.client_secret =
      observe_client_secret(seen.metadata, named(objects.secrets, api::client_secret_name(seen.metadata.name)));
  if (!plan::policy_for(seen.spec).traits.has_services) return;
  observe_services(view, lookups);
  observe_certificates(view, lookups);
  seen.budget = hosts::observe_budget(seen.metadata, named(objects.budgets, seen.metadata.name));
}

// Before anything is made: members that cannot find each other would leave a cluster that never starts.
void check_names(View& view, hosts::Lookups& lookups) {
  plan::Observation& seen = view.seen;
  if (!plan::policy_for(seen.spec).traits.has_services || seen.status.bootstrapped || seen.services_current ||
      seen.spec.bootstrap.join)
    return;
  const std::string& cluster = seen.metadata.name;
  for (const std::string& name : {api::client_service_name(cluster), api::peer_service_name(cluster)}) {
    const auto found = lookups.get(kube::kServices, {seen.metadata.namespace_name, name}, view.now, kLookupMaxAge);
    if (found && !found->is_null() && !hosts::belongs_to(*found, cluster)) {
      seen.obstacle = hosts::name_taken(kube::kServices, name).message();
    }
  }
}

// Before the change reaches a member.
void check_template(View& view, Memory& memory) {
  plan::Observation& seen = view.seen;
  if (memory.client == nullptr || seen.status.applied_generation == seen.metadata.generation || seen.metadata.deleting)
    return;
  const std::string generation = format("{} {}", seen.metadata.uid, seen.metadata.generation);
  if (memory.unknown_fields.first != generation) {
    auto found = hosts::find_unknown_fields(*memory.client, seen.metadata, seen.spec);
    if (!found) return void(seen.obstacle = found.error().message());
    memory.unknown_fields = {generation, *std::move(found)};
  }
  seen.unknown_fields = memory.unknown_fields.second;
}

void observe_members(View& view) {
  plan::Observation& seen = view.seen;
  const ClusterObjects& objects = view.objects;
  for (const json::value& object : objects.members) {
    api::EtcdMember member = api::read_member(object);
    const std::string name = member.metadata.name;
    seen.highest_ordinal = std::max(seen.highest_ordinal, member.spec.ordinal);
    const std::string owner = hosts::controller_uid(object);
    if (member.metadata.deleting || (!owner.empty() && owner != seen.metadata.uid)) {
      seen.departing.push_back(name);
      continue;
    }
    if (&plan::policy_for(member.spec) != &plan::policy_for(seen.spec) || (member.spec.node && member.spec.machine) ||
        member.spec.machine.has_value() != member.spec.settings.machine.has_value()) {
      seen.obstacle = format("the EtcdMember {} has another kind of host than the spec", name);
      continue;
    }
    seen.members.push_back({name, std::move(member.spec), std::move(member.status), {}, {}, ""});
  }
  std::ranges::sort(seen.members, {}, [](const plan::Member& member) { return member.spec.ordinal; });
}

void observe_agents(View& view, Agents& agents, Freshness freshness) {
  std::map<std::string, protocol::Target> targets;
  for (const plan::Member& member : view.seen.members) {
    const std::string& name = member.name;
    const std::string address = driver_for(view.seen.spec).agent_address(view, member);
    if (address.empty() || !view.control) continue;
    const pki::KeyPair& caller = view.control->caller;
    targets[name] = {address, api::port_beside(member.spec.client_port, api::kControlPort),
                     view.control->token_for(name), caller.certificate, caller.key};
  }
  // A stale cache must not hang up on an agent.
  const bool has_all =
      std::ranges::all_of(targets, [&](const auto& target) { return agents.connection(target.first); });
  if (freshness == Freshness::Live || !has_all) agents.connect(targets);

  std::vector<plan::Member>& members = view.seen.members;
  const auto hear = [&](size_t index) {
    plan::Member& member = members[index];
    protocol::AgentConnection* connection = targets.contains(member.name) ? agents.connection(member.name) : nullptr;
    if (connection == nullptr) return;
    auto report = freshness == Freshness::Live ? connection->refresh() : connection->latest();
    if (report) {
      member.report = std::move(*report);
      return;
    }
    // gRPC's own words differ from one attempt to the next, and each would cost a write of status.
    if (!report.failed_with(Code::AgentUnreachable)) member.silence = report.error().cause;
  };
  if (freshness == Freshness::Live) {
    concurrently(members.size(), hear);
  } else {
    for (size_t index = 0; index < members.size(); ++index) hear(index);
  }
}

}  // namespace

hosts::MemberObjects objects_of(const View& view, const plan::Member& member) {
  const json::value& object = named(view.objects.members, member.name);
  return {view.seen.metadata,
          {api::read_metadata(object), member.spec, member.status},
          object,
          named(view.objects.secrets, member.name),
          view.control ? view.control->credentials_for(member.name) : hosts::SecretData{}};
}

void observe_volume(View& view, const json::value& holder, bool is_going) {
  plan::Observation& seen = view.seen;
  const std::string name = kube::name_of(holder);
  seen.highest_ordinal = std::max(seen.highest_ordinal, ordinal_in(name));
  if (is_going) return;
  if (!kube::is_being_deleted(holder)) seen.volumes.push_back(name);
  if (hosts::is_set_aside(holder) && !kube::is_being_deleted(holder)) seen.set_aside.push_back(name);
  if (hosts::is_set_aside(holder) || !named(view.objects.members, name).is_null()) return;
  auto spec = hosts::read_claim(holder);
  if (!spec) {
    if (!seen.status.bootstrapped) seen.obstacle = spec.error().message();
  } else if (spec->machine.has_value() == seen.spec.hosts.machines.has_value()) {
    seen.retained.push_back({name, std::move(*spec)});
  }
}

View observe(ClusterObjects objects, const plan::Defaults& defaults, Memory& memory, Freshness freshness) {
  View view{.now = wall_clock(), .objects = std::move(objects)};
  view.seen.defaults = defaults;
  observe_cluster(view);

  observe_keyring(view, Side::Client, memory.lookups);
  observe_keyring(view, Side::Peer, memory.lookups);
  observe_fixtures(view, memory.lookups);
  observe_accounts(view, memory.lookups);
  check_names(view, memory.lookups);
  check_template(view, memory);
  observe_members(view);

  for (const json::value& claim : view.objects.claims) observe_volume(view, claim, kube::is_being_deleted(claim));
  observe_store_secrets(view, memory.lookups);
  for (const json::value& pod : view.objects.pods) {
    if (auto worker = hosts::observe_worker(pod)) view.seen.workers.push_back(*std::move(worker));
  }
  const Driver& driver = driver_for(view.seen.spec);
  driver.observe(view, memory, freshness);
  observe_agents(view, memory.agents, freshness);
  observe_migration(view, memory, freshness);
  observe_sidecars(view, memory.lookups);
  driver.add_reports(view, memory, freshness);
  const plan::HostPolicy& policy = plan::policy_for(view.seen.spec);
  view.is_dialling = std::ranges::any_of(view.seen.members, [&](const plan::Member& member) {
    const bool should_answer = member.host.ready || !policy.traits.has_readiness ||
                               (policy.traits.restarts_by_itself && !member.spec.volume_id.empty());
    return should_answer && !member.report && memory.agents.is_dialling(member.name, view.now);
  });
  view.now = wall_clock();
  return view;
}

}  // namespace quorate::operate
