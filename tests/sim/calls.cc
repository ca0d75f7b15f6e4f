#include "sim/calls.h"

#include <algorithm>

#include "sim/invariants.h"

// What the executor does for each action.
namespace quorate::sim {
namespace {

constexpr Duration kAuthorityLifetime = std::chrono::days(3650);

template <typename Work>
Call on_agent(const std::string& name, const Preconditions& read, const Work& work) {
  const auto pod = read.pod_uids.find(ordinal_in(name));
  const int uid = pod == read.pod_uids.end() ? 0 : pod->second;
  return on_site(name, [uid, fencing_token = read.fencing_token, work](World& world, Site& site) -> Status {
    if (!site.answers() || site.pod->uid != uid) return Error{Code::Unreachable, "", "the agent does not answer"};
    if (site.pod->agent.fencing_token > fencing_token)
      return Error{Code::EtcdNotReady, "", "it rests on an outdated report"};
    return outcome_of(work, world, site);
  });
}

struct Executor {
  const plan::Observation& seen;
  const Preconditions& read;

  template <typename Work>
  Call on_cluster(const Work& work) const {
    return [uid = read.cluster_uid, work](World& world) -> Status {
      if (!world.cluster || world.cluster->metadata.uid != uid) return conflict();
      return outcome_of(work, world, *world.cluster);
    };
  }

  template <typename Work>
  Call on_keyring(api::Side side, const Work& work) const {
    return [side, before = read.authorities.at(static_cast<size_t>(side)), work](World& world) -> Status {
      plan::Keyring& keyring = world.keyring(side);
      if (!std::ranges::equal(before, keyring.authorities, {}, &plan::Authority::id, &plan::Authority::id)) {
        return conflict();
      }
      return outcome_of(work, world, keyring);
    };
  }

  [[nodiscard]] const plan::Member& named(const std::string& name) const {
    return *std::ranges::find(seen.members, name, &plan::Member::name);
  }
  [[nodiscard]] const api::MemberSpec& spec_of(const std::string& name) const { return named(name).spec; }
  [[nodiscard]] int version_of(const std::string& name) const { return read.member_versions.at(ordinal_in(name)); }

  Calls operator()(const plan::SetFinalizer& it) const {
    return {on_cluster([it](World& world, ClusterObject& cluster) {
      cluster.has_finalizer = it.present;
      cluster.version = ++world.serial;
    })};
  }

  Calls operator()(const plan::Purge&) const {
    if (seen.spec.deletion_policy != api::DeletionPolicy::Delete || !seen.metadata.deleting) {
      throw Violation{5, "the volumes are purged though nobody asked for it"};
    }
    Calls calls;
    for (const std::string& name : seen.volumes) {
      calls.push_back(on_cluster([name](World& world, ClusterObject&) {
        world.etcd.purged = true;
        if (Site* site = site_named(world, name); site != nullptr && site->claim) site->claim->deleting = true;
      }));
    }
    calls.push_back(on_cluster([](World& world, ClusterObject&) { world.client_keyring = {}; }));
    calls.push_back(on_cluster([](World& world, ClusterObject&) { world.peer_keyring = {}; }));
    calls.push_back(on_cluster([](World& world, ClusterObject&) {
      world.has_control_ca = false;
      world.recorded_restores.clear();
    }));
    return calls;
  }

  Calls operator()(const plan::CreateMember& it) const {
    return {on_cluster([it](World& world, ClusterObject&) {
      Site& site = world.sites[it.spec.ordinal];
      site.name = it.member;
      if (site.member) return;
      site.member = MemberObject{.version = ++world.serial, .spec = it.spec};
      if (!it.spec.node) return;
      // A namesake on a node that was out of sight is a person's to clear away.
      if (site.claim && site.place != it.spec.node->name) {
        site = {.name = site.name, .member = site.member};
        ++world.faults;
      }
      site.place = it.spec.node->name;
      const Place& place = world.places.at(site.place);
      std::tie(site.node, site.island) = std::pair(place.node, place.island);
    })};
  }

  Calls operator()(const plan::UpdateMember& it) const {
    return {on_site(it.member, [it, version = version_of(it.member)](World& world, Site& site) -> Status {
      if (site.member->version != version) return conflict();
      site.member->spec = it.spec;
      site.member->version = ++world.serial;
      return {};
    })};
  }

  Calls operator()(const plan::ReleaseMember& it) const {
    if (seen.spec.hosts.nodes) return release_from_node(named(it.member), it.set_aside, seen, read);
    const auto dispose = [it, version = version_of(it.member)](World& world, Site& site) -> Status {
      if (site.member->version != version) return conflict();
      if (!site.claim) return {};
      if (!it.set_aside) check_volume_may_go(world, site);
      (it.set_aside ? site.claim->set_aside : site.claim->deleting) = true;
      return {};
    };
    if (seen.spec.hosts.machines) {
      return {on_site(it.member, dispose), on_site(it.member, [](World&, Site& site) { site.member.reset(); })};
    }
    return {on_site(it.member, dispose), on_site(it.member, &delete_pod),
            on_site(it.member, [](World&, Site& site) { site.member.reset(); })};
  }

  Calls operator()(const plan::ProvideHost& it) const {
    if (seen.spec.hosts.nodes) return provide_on_node(named(it.member), seen, read);
    const api::MemberSpec& spec = spec_of(it.member);
    const auto mirror = read.mirrors.find(spec.ordinal);
    const auto as_read = mirror == read.mirrors.end() ? std::nullopt : std::optional(mirror->second);
    const auto provide_claim = [spec, as_read](World& world, Site& site) {
      if (!site.claim && spec.volume_id.empty()) {
        site.claim = Claim{.storage = spec.storage, .bound_at = world.now + world.delay(2)};
        // A new Machine has nothing of the last but its name.
        if (world.on_machines()) std::tie(site.node, site.island, site.declared_dead) = std::tuple(Node{}, 0, false);
      }
      // The patch names the resourceVersion that was read.
      if (site.claim && (!site.claim->mirror || site.claim->mirror == as_read)) site.claim->mirror = spec;
    };
    const auto provide_pod = [settings = static_cast<const api::HostSettings&>(spec.settings), epoch = spec.epoch](
                                 World& world, Site& site) {
      if (site.pod_object()) return;
      (site.pod ? site.next_pod : site.pod) = Pod{.uid = ++world.serial,
                                                  .settings = settings,
                                                  .moves_at = world.now + world.delay(3),
                                                  .since = world.now,
                                                  .epoch = epoch};
    };
    if (spec.machine) {
      return {on_site(it.member, [=](World& world, Site& site) {
        if (!site.claim && !spec.address.empty()) return;
        if (!site.claim) site.node = {};
        provide_claim(world, site);
        provide_pod(world, site);
      })};
    }
    Calls calls{on_site(it.member, [](World&, Site& site) { site.member->has_secret = true; }),
                on_site(it.member, provide_claim)};
    if (const auto pod = read.pod_uids.find(spec.ordinal); pod != read.pod_uids.end()) {
      calls.push_back(on_site(it.member, [uid = pod->second, epoch = spec.epoch](World&, Site& site) {
        for (std::optional<Pod>* labelled : {&site.pod, &site.next_pod}) {
          if (*labelled && (*labelled)->uid == uid) (*labelled)->epoch = epoch;
        }
      }));
    }
    if (it.start) calls.push_back(on_site(it.member, provide_pod));
    return calls;
  }

  Calls operator()(const plan::AdjustHost& it) const {
    return {on_site(it.member, [resources = spec_of(it.member).settings.resources](World&, Site& site) {
      if (site.pod) site.pod->settings.resources = resources;
    })};
  }

  Calls operator()(const plan::StopHost& it) const {
    if (seen.spec.hosts.nodes) return replace_on_node(named(it.member), seen, read);
    const int uid = read.pod_uids.at(ordinal_in(it.member));
    const auto annotate = [uid](World&, Site& site) {
      for (std::optional<Pod>* pod : {&site.pod, &site.next_pod}) {
        if (*pod && (*pod)->uid == uid) (*pod)->replacing = true;
      }
    };
    const auto remove = [uid](World& world, Site& site) {
      if (site.pod_object() && site.pod_object()->uid == uid) delete_pod(world, site);
    };
    if (seen.spec.hosts.machines) return {on_site(it.member, remove)};
    return {on_site(it.member, annotate), on_site(it.member, remove)};
  }

  Calls operator()(const plan::SetExclusion& it) const {
    const auto others = std::ranges::count_if(seen.members, [&](const plan::Member& member) {
      return member.name != it.member && member.host.exclusion != plan::Exclusion::None && !member.spec.retirement &&
             member.spec.epoch == seen.status.epoch;
    });
    if (it.exclusion != plan::Exclusion::None && named(it.member).host.exclusion == plan::Exclusion::None) {
      require(2 * (others + 1) < std::ssize(seen.members), 16, "half of the members are out of the client Service");
    }
    return {on_site(it.member, [it, uid = read.pod_uids.at(ordinal_in(it.member))](World&, Site& site) {
      if (site.pod && site.pod->uid == uid) site.pod->exclusion = it.exclusion;
    })};
  }

  Calls operator()(const plan::GrowVolume& it) const {
    return {on_site(it.member, [it](World&, Site& site) {
      if (site.claim) site.claim->storage.size = std::max(site.claim->storage.size, it.size);
    })};
  }

  Calls operator()(const plan::MakeControlCa&) const {
    return {on_cluster([](World& world, ClusterObject&) { world.has_control_ca = true; })};
  }

  Calls operator()(const plan::AddAuthority& it) const {
    std::set<std::string> trusted;
    for (const plan::Member& member : seen.members) {
      if (!it.recover || !member.report || !member.report->assigned) continue;
      const api::EtcdConfig& config = *member.report->assigned;
      const std::set<std::string>& trust = it.side == api::Side::Client ? config.client_trust : config.peer_trust;
      trusted.insert(trust.begin(), trust.end());
    }
    return {on_keyring(it.side, [it, trusted](World& world, plan::Keyring& keyring) {
      const Time not_after = world.now + kAuthorityLifetime;
      if (it.recover) keyring.authorities.clear();
      for (const std::string& id : trusted)
        keyring.authorities.push_back({id, plan::Origin::Recovered, false, not_after});
      keyring.authorities.push_back({format("ca-{}", ++world.serial), plan::Origin::Own, true, not_after, it.request});
      keyring.state = plan::Keyring::State::Intact;
    })};
  }

  Calls operator()(const plan::DropOldAuthorities& it) const {
    return {on_keyring(it.side, [](World&, plan::Keyring& keyring) {
      keyring.authorities.erase(keyring.authorities.begin(), keyring.authorities.end() - 1);
    })};
  }

  Calls operator()(const plan::IssueLeaf& it) const {
    return {on_agent(it.member, read, [it, lifetime = seen.spec.tls.leaf_lifetime](World& world, Site& site) {
      Disk& disk = site.claim->disk;
      (it.side == api::Side::Client ? disk.client_leaf : disk.peer_leaf) =
          api::Leaf{it.authority, it.profile, world.now, world.now + lifetime};
      supervise(world, site);
    })};
  }

  Calls operator()(const plan::PublishClientSecret& it) const {
    plan::ClientSecret secret{.authority = it.authority};
    for (const plan::Authority& authority : seen.client_keyring.authorities) secret.trust.insert(authority.id);
    return {on_cluster([secret](World& world, ClusterObject& cluster) {
      cluster.client_secret = secret;
      cluster.client_secret->checksum =
          format("{} {} {}", secret.authority, secret.trust.size(), format_time(world.now));
      cluster.client_secret->not_after = world.now + cluster.spec.tls.leaf_lifetime;
      if (secret.authority.empty()) cluster.client_secret.reset();
    })};
  }

  Calls operator()(const plan::SyncServices&) const {
    return {
        on_cluster([epoch = seen.status.epoch](World&, ClusterObject& cluster) { cluster.services_epoch = epoch; })};
  }

  Calls operator()(const plan::SyncBudget& it) const {
    return {on_cluster([it, version = read.budget_version](World&, ClusterObject& cluster) -> Status {
      if (it.min_available < cluster.budget && cluster.budget_version != version) return conflict();
      cluster.budget = it.min_available;
      ++cluster.budget_version;
      return {};
    })};
  }

  Calls operator()(const plan::Assign& it) const {
    const auto& report = std::ranges::find(seen.members, it.member, &plan::Member::name)->report;
    const auto replaces = report ? report->assigned : std::nullopt;
    return {on_agent(it.member, read, [it, replaces](World& world, Site& site) -> Status {
      const auto& held = site.claim->disk.assignment;
      if (replaces && held && held->config != *replaces && held->config != it.assignment.config) {
        return Error{Code::AgentRefused, "assign", "a newer assignment has overtaken it"};
      }
      return assign(world, site, it.assignment, it.restart);
    })};
  }

  Calls operator()(const plan::Run& it) const {
    return {on_agent(it.member, read, [it](World& world, Site& site) { return run_command(world, site, it.command); })};
  }

  Calls operator()(const plan::Instruct& it) const {
    api::Instruction instruction = it.instruction;
    if (auto* start = std::get_if<api::StartJob>(&instruction); start != nullptr && it.store) {
      start->job.store = api::StoreAccess{.url = it.store->url};
    }
    return {on_agent(it.member, read,
                     [instruction](World& world, Site& site) { return instruct(world, site, instruction); })};
  }

  Calls operator()(const plan::StartWorker& it) const {
    return {[it](World& world) -> Status {
      if (std::ranges::count(world.workers, it.task, &WorkerPod::name) > 0) return conflict();
      world.workers.push_back(
          {{.name = it.task, .task_uid = it.task, .created = world.now}, world.now + world.delay(3)});
      return {};
    }};
  }

  Calls operator()(const plan::StopWorker& it) const {
    return {[it](World& world) -> Status {
      std::erase_if(world.workers, [&](const WorkerPod& worker) { return worker.name == it.worker; });
      return {};
    }};
  }

  Calls operator()(const plan::CreateVerification& it) const {
    return {on_cluster([it](World& world, ClusterObject&) {
      if (std::ranges::any_of(world.tasks, [&](const auto& task) { return task.metadata.name == it.task; })) return;
      world.tasks.push_back({.metadata = {it.task, "default", it.task},
                             .created = world.now,
                             .spec = {.cluster = kClusterName, .verify_backup = api::Nothing{}, .expire_after = 1h}});
    })};
  }

  Calls operator()(const plan::CallSource& it) const {
    const auto caller = std::ranges::max_element(
        seen.members, {}, [](const plan::Member& each) { return std::pair(each.report.has_value(), each.host.ready); });
    return {on_agent(caller->name, read, [it](World& world, Site& site) -> Status {
      const Site* leader = site_of(world, world.etcd.leader);
      Site* callee = source_in_reach(world, site);
      if (callee == nullptr) return Error{Code::SourceUnreachable, "", "no endpoint serves"};
      return run_command(world, leader->is_of_source ? *site_named(world, leader->name) : *callee, it.command);
    })};
  }
  Calls operator()(const plan::StopSidecar&) const { throw Violation{7, "a sidecar is stopped where there is none"}; }
  Calls operator()(const plan::TakeOverService&) const { throw Violation{7, "a Service is taken over unasked"}; }

  Calls operator()(const plan::SetAccounts& it) const {
    Calls calls{on_agent(it.member, read, [it, accounts = seen.accounts](World& world, Site& site) -> Status {
      if (!serves(world, site)) return Error{Code::EtcdNotReady, "", "etcd is not answering"};
      set_accounts(world, site, accounts, it);
      return {};
    })};
    for (const auto& [name, digest] : it.users) {
      calls.emplace_back([user = name, applied = digest, uid = user_named(name).object.metadata.uid](World& world) {
        const auto found = world.users.find(user);
        if (found != world.users.end() && found->second.object.metadata.uid == uid)
          found->second.object.status.applied = applied;
        return Status();
      });
    }
    return calls;
  }
  Calls operator()(const plan::SyncRootSecret&) const {
    return {on_cluster(
        [wanted = seen.spec.auth.enabled](World&, ClusterObject& cluster) { cluster.has_root_secret = wanted; })};
  }
  [[nodiscard]] const plan::User& user_named(const std::string& name) const {
    return *std::ranges::find(seen.accounts.users, name, [](const plan::User& it) { return it.object.metadata.name; });
  }
  Calls operator()(const plan::PublishUserSecret& it) const {
    const plan::User& user = user_named(it.user);
    plan::ClientSecret secret{.authority = it.authority, .holder = user.certificate_name};
    for (const plan::Authority& authority : seen.client_keyring.authorities) {
      if (it.with_trust) secret.trust.insert(authority.id);
    }
    return {on_cluster([user, secret](World& world, ClusterObject& cluster) {
      plan::ClientSecret issued = secret;
      issued.not_after = world.now + cluster.spec.tls.leaf_lifetime;
      publish_user_secret(world, user, issued);
    })};
  }
  Calls operator()(const plan::UpdateUser& it) const {
    return {[it, before = user_named(it.user).object](World& world) -> Status {
      const auto found = world.users.find(it.user);
      if (found == world.users.end() || found->second.object.metadata.uid != before.metadata.uid ||
          found->second.object.status != before.status)
        return conflict();
      found->second.object.status = it.status;
      return {};
    }};
  }

  Calls operator()(const plan::SurveyNode& it) const { return survey(it.node, seen); }
  Calls operator()(const plan::ForgetSurvey& it) const {
    return {on_cluster([it](World& world, ClusterObject&) { world.places.at(it.node).surveyor.reset(); })};
  }
  Calls operator()(const plan::PublishEndpoints& it) const {
    return {on_cluster([it](World&, ClusterObject& cluster) { cluster.endpoints = it.urls; })};
  }

  Calls operator()(const plan::PublishKubeadmSecrets&) const {
    return {on_cluster(
        [checksum = seen.client_secret->checksum](World& world, ClusterObject&) { world.kubeadm_secrets = checksum; })};
  }

  Calls operator()(const plan::SteerControlPlane& it) const {
    return {[it, version = read.control_plane_version](World& world) -> Status {
      ControlPlane& plane = *world.control_plane;
      if (plane.version != version) return conflict();
      plane.spec = {it.endpoints, it.credentials};
      plane.paused = it.pause;
      plane.version = ++world.serial;
      return {};
    }};
  }

  Calls operator()(const plan::UpdateTask& it) const {
    const api::EtcdTask& read_task =
        *std::ranges::find(seen.tasks, it.task, [](const api::EtcdTask& task) { return task.metadata.name; });
    return {[it, uid = read_task.metadata.uid, before = read_task.status](World& world) -> Status {
      for (api::EtcdTask& task : world.tasks) {
        if (task.metadata.uid != uid) continue;
        if (task.status != before) return conflict();
        task.status = it.status;
      }
      return {};
    }};
  }

  Calls operator()(const plan::RecordRestores& it) const {
    return {[it, before = seen.begun_restores](World& world) -> Status {
      if (world.recorded_restores != before || !world.has_control_ca) return conflict();
      world.recorded_restores = it.begun;
      return {};
    }};
  }

  Calls operator()(const plan::DeleteTask& it) const {
    return {[it](World& world) -> Status {
      std::erase_if(world.tasks, [&](const api::EtcdTask& task) { return task.metadata.name == it.task; });
      return {};
    }};
  }
};

std::string peer_name(const World& world, api::MemberId id) {
  const Site* site = site_of(world, id);
  return site != nullptr ? site->name : "a stray";
}

std::string object_of(const World& world, const plan::Run& run) {
  const api::Command& command = run.command;
  if (const auto* it = std::get_if<api::AddLearner>(&command)) {
    return format(" {}-{}", kClusterName, ordinal_at(world, it->peer_url));
  }
  if (const auto* it = std::get_if<api::PromoteLearner>(&command)) return " " + peer_name(world, it->id);
  if (const auto* it = std::get_if<api::RemoveMember>(&command)) return " " + peer_name(world, it->id);
  if (const auto* it = std::get_if<api::MoveLeader>(&command)) return " to " + peer_name(world, it->to);
  if (const auto* it = std::get_if<api::UpdatePeerUrl>(&command)) {
    return format(" {} to {}", peer_name(world, it->id), it->peer_url.substr(0, it->peer_url.find(':')));
  }
  const bool is_local = std::holds_alternative<api::Compact>(command) ||
                        std::holds_alternative<api::Defragment>(command) ||
                        std::holds_alternative<api::HashKeyspace>(command);
  return is_local ? " " + run.member : "";
}

}  // namespace

Preconditions::Preconditions(const World& world)
    : cluster_uid(world.cluster->metadata.uid),
      authorities{world.client_keyring.authorities, world.peer_keyring.authorities},
      control_plane_version(world.control_plane ? world.control_plane->version : 0),
      budget_version(world.cluster->budget_version) {
  for (const auto& [ordinal, site] : world.sites) {
    if (site.member) member_versions[ordinal] = site.member->version;
    if (site.pod_object()) pod_uids[ordinal] = site.pod_object()->uid;
    if (site.claim && site.claim->mirror) mirrors[ordinal] = *site.claim->mirror;
    if (site.installer) installer_uids[ordinal] = site.installer->uid;
  }
}

std::vector<Call> calls_for(const plan::Action& action, const plan::Observation& seen, const Preconditions& read) {
  return std::visit(Executor{seen, read}, action);
}

std::string describe(const World& world, const plan::Action& action) {
  std::string key = plan::key_of(action);
  if (const auto* run = std::get_if<plan::Run>(&action)) return key.substr(0, key.find(' ')) + object_of(world, *run);
  if (const auto* order = std::get_if<plan::Assign>(&action); order != nullptr && !order->assignment.authorization) {
    const auto site = world.sites.find(ordinal_in(order->member));
    const bool is_first = site != world.sites.end() && site->second.claim && !site->second.claim->disk.assignment;
    if (is_first) return "assign " + order->member;
  }
  if (const auto* budget = std::get_if<plan::SyncBudget>(&action)) return format("{} {}", key, budget->min_available);
  return key;
}

}  // namespace quorate::sim
