#include <algorithm>
#include <tuple>

#include "sim/invariants.h"

// The checks of backup, restore and recovery.
namespace quorate::sim {
namespace {

using State = api::RestorationState;

constexpr Duration kBetweenProgress = 5min;

bool is_seen_to_serve(const World& world) {
  return std::ranges::any_of(world.sites, [&](const auto& it) {
    const Site& site = it.second;
    return site.answers() && site.member && !site.orphaned && serves(world, site) &&
           site.claim->disk.cluster_id == world.etcd.cluster_id;
  });
}

template <typename Predicate>
bool is_majority(const World& world, const Etcd& etcd, Predicate counts) {
  const auto votes = std::ranges::count_if(etcd.membership.peers, [&](const api::Peer& peer) {
    const Site* site = site_of(world, peer.id);
    return !peer.learner && site != nullptr && site->claim && counts(peer, *site);
  });
  return votes >= majority_of(etcd.membership.voters());
}

bool has_snapshot_since(const World& world, Time time) {
  return world.store.last_requested_full && *world.store.last_requested_full >= time;
}

// Later histories are fresher than any revision of earlier ones.
std::pair<int64_t, int64_t> freshness(const World& world, uint64_t cluster_id, int64_t revision) {
  if (cluster_id == world.etcd.cluster_id) return {std::ssize(world.former), revision};
  const auto found = std::ranges::find(world.former, cluster_id, &Etcd::cluster_id);
  return {found == world.former.end() ? -1 : found - world.former.begin(), revision};
}

void check_recovery(const World& world, const api::Restoration& recovery, const Prepared& first_member) {
  const auto taken = freshness(world, first_member.source, first_member.outcome.revision);
  for (const auto& [ordinal, site] : world.sites) {
    if (!is_survivor(world, site) ||
        freshness(world, site.claim->disk.cluster_id, site.claim->disk.revision) <= taken) {
      continue;
    }
    require(!recovery.task.empty(), 9, "a recovery that nobody asked for leaves out a newer volume");
    require(recovery.message.find(site.name, recovery.message.find("may be lost")) != std::string::npos, 9,
            "a recovery does not say that it leaves out newer data");
    const bool has_failed =
        site.pod && site.pod->agent.job_report && site.pod->agent.job_report->state == api::JobReport::State::Failed;
    const auto names_it = [&recovery, &name = site.name](const api::EtcdTask& task) {
      return task.metadata.name == recovery.task && std::ranges::count(task.spec.recover_quorum->assume_dead, name) > 0;
    };
    require(!site.answers() || has_failed || site.declared_dead || std::ranges::any_of(world.tasks, names_it), 9,
            "a recovery passes over a fresher survivor");
  }
  if (const Chain* chain = chain_of(world, world.etcd.cluster_id);
      chain != nullptr && recovery.task.empty() && first_member.job.store) {
    require(freshness(world, chain->cluster_id, chain->newest.revision) <= taken, 9,
            "a recovery that nobody asked for leaves out a newer backup");
  }
  require(first_member.stored_revision == 0 ||
              freshness(world, world.etcd.cluster_id, first_member.stored_revision) <= taken,
          9, "a recovery passes over a fresher backup");
  require(recovery.message.find(format("after revision {} ", first_member.outcome.revision)) != std::string::npos, 9,
          "a recovery loses more than it reports");
  const bool is_own =
      first_member.source == world.etcd.cluster_id || std::ranges::count(world.etcd.lineage, first_member.source) > 0;
  require(is_own || !recovery.task.empty() || !epoch_has_begun(world), 9, "a recovery takes another cluster's data");
}

void check_restore(const World& world, const api::Restoration& before, const api::Restoration& after) {
  if (after.state == State::Fencing && before.state != State::Fencing && is_seen_to_serve(world)) {
    const auto task = std::ranges::find(world.tasks, after.task, [](const auto& it) { return it.metadata.name; });
    require(has_snapshot_since(world, task->created), 10, "no snapshot precedes a restore");
  }
  if (after.state == State::Switching && after.message.find("To undo") != std::string::npos) {
    require(after.last_write->revision == world.etcd.revision, 10, "undoing a restore as it says would lose writes");
  }
  if (after.state == State::Switching && after.saved_revision > 0) {
    const Chain* chain = chain_of(world, world.etcd.cluster_id);
    require(chain != nullptr && chain->newest.revision >= after.saved_revision, 10,
            "a restore cannot be undone as it says");
  }
}

void check_bootstrap(const World& world, const api::Ledger& after) {
  const api::ClusterSpec& spec = world.cluster->spec;
  const bool is_promoted = after.restoration && after.restoration->kind == api::RestorationKind::Promotion;
  require(is_promoted || handovers_in(world.store).empty(), 15, "a cluster starts on a backup that was handed over");
  if (is_promoted) return;
  const bool is_empty = after.first_revision == 0;
  require(!is_empty || !spec.bootstrap.from_backup, 9, "a cluster with bootstrap.fromBackup starts empty");
  if (!spec.backup || world.store.chains.empty()) return;
  const Chain& newest = world.store.chains.back();
  require(newest.owner != kRival || spec.backup->take_over_from == kRival, 4, "a cluster starts on another's store");
  require(after.epoch > newest.sequence, 12, "a new cluster has an epoch that an earlier one had");
  const bool has_restored_it = !is_empty && !after.restoration->follows_bootstrap;
  require(has_restored_it != (spec.backup->abandon_history == api::hex_id(newest.cluster_id)), 9,
          "a new cluster passes over its own backup, or takes one that was abandoned");
}

void check_ledger(const World& world, const api::Ledger& after) {
  const api::Ledger& before = world.cluster->status;
  const auto has_volume = [&](const auto& it) {
    const Site& site = it.second;
    if (world.on_nodes() && site.claim && site.claim->disk.data == api::DataState::Present) return true;
    return (site.member && !site.member->spec.volume_id.empty()) ||
           (site.claim && !site.claim->set_aside && !site.claim->mirror->volume_id.empty());
  };
  if (after.bootstrapped && !before.bootstrapped && std::ranges::none_of(world.sites, has_volume))
    check_bootstrap(world, after);
  if (!after.restoration || after.restoration == before.restoration) return;
  const api::Restoration& restoration = *after.restoration;
  const bool begins = !before.restoration || before.restoration->request != restoration.request;
  if (begins && restoration.kind == api::RestorationKind::Recovery && restoration.task.empty() &&
      epoch_has_begun(world)) {
    const auto may_return = [&](const api::Peer& peer, const Site& site) {
      return is_intact(world, peer) && !site.node.out_of_service;
    };
    require(!is_majority(world, world.etcd, may_return), 4, "a recovery begins though quorum may return");
  }
  if (!begins && restoration.kind == api::RestorationKind::Restore)
    check_restore(world, *before.restoration, restoration);
  if (restoration.kind == api::RestorationKind::Recovery && restoration.state == State::Switching) {
    check_recovery(world, restoration, *world.sites.at(ordinal_in(restoration.member)).claim->disk.prepared);
  }
}

// The first member to be given another release.
void check_upgrade(const World& world, api::Version version) {
  const api::Version running = world.cluster->status.version;
  const auto has_moved = [&](const auto& it) {
    return it.second.member && it.second.member->spec.settings.version != running;
  };
  if (version == running || !is_seen_to_serve(world) || std::ranges::any_of(world.sites, has_moved)) return;
  const api::Version floor = running.minor == 5 ? api::Version{5, 32} : api::Version{6, 11};
  require(version.minor <= running.minor ||
              (version.minor == running.minor + 1 && (running.minor == 4 || running >= floor)),
          10, "an upgrade skips a minor version or a patch that etcd asks for");
  const api::VersionChoice& goal = world.cluster->spec.version;
  Time asked = world.version_asked_at.at(goal.text());
  // A release on the way is the same stop for every later minor version.
  for (const auto& [text, at] : world.version_asked_at) {
    const bool leads_here = text == version.text() || version.minor < api::parse_version(text).minor;
    if (version.minor < goal.release.minor && leads_here) asked = std::min(asked, at);
  }
  const Time due = std::max(world.version_reached_at, asked);
  require(!world.cluster->spec.backup || has_snapshot_since(world, due), 10, "no snapshot precedes an upgrade");
}

// A store that fails only delays a hibernation.
void check_hibernation(const World& world) {
  const Site* leader = site_of(world, world.etcd.leader);
  if (!world.cluster->spec.backup || leader == nullptr || !leader->answers() || !leader->pod->agent.capture ||
      !epoch_has_begun(world) || world.store.down || !world.store.has_secret ||
      world.last_fault >= world.hibernation_asked_at || world.last_edit > world.hibernation_asked_at) {
    return;
  }
  require(has_snapshot_since(world, world.hibernation_asked_at), 10, "no snapshot precedes a hibernation");
}

}  // namespace

bool epoch_has_begun(const World& world) {
  return world.cluster && world.etcd.cluster_id != 0 && !world.etcd.purged &&
         world.etcd.epoch == world.cluster->status.epoch;
}

bool is_survivor(const World& world, const Site& site) {
  if (!site.member || !site.claim || site.claim->deleting || site.node.destroyed || !can_be_salvaged(site))
    return false;
  const auto& retirement = site.member->spec.retirement;
  using enum api::RetirementReason;
  return site.claim->disk.cluster_id == world.etcd.cluster_id && !world.etcd.purged &&
         (!retirement || (retirement->reason != Corrupt && retirement->reason != GivenUp));
}

void check_backup_step(const World& world, const plan::Step& step) {
  if (step.ledger) check_ledger(world, *step.ledger);
  for (const plan::Action& action : step.actions) {
    if (const auto* update = std::get_if<plan::UpdateMember>(&action)) {
      check_upgrade(world, update->spec.settings.version);
    } else if (const auto* creation = std::get_if<plan::CreateMember>(&action)) {
      // A retained member had its release already.
      const auto site = world.sites.find(creation->spec.ordinal);
      const bool is_adopted = site != world.sites.end() && site->second.claim;
      if (creation->spec.volume_id.empty() && !is_adopted) check_upgrade(world, creation->spec.settings.version);
    } else if (const auto* stop = std::get_if<plan::StopHost>(&action)) {
      const Site* leader = site_of(world, world.etcd.leader);
      if (world.cluster->spec.replicas == 0 && leader != nullptr && leader->name == stop->member) {
        check_hibernation(world);
      }
    }
  }
}

void check_new_epoch(const World& world, const Prepared& first_member) {
  require(!world.abandoned.contains(first_member.job.request), 9, "a restore that has failed takes effect");
  if (world.etcd.purged) return;
  const auto may_vote = [](const api::Peer&, const Site& site) {
    const Disk& disk = site.claim->disk;
    const bool has_log = disk.data == api::DataState::Present || (disk.assignment && disk.assignment->authorization);
    const bool may_run = !site.claim->deleting || site.process() != nullptr;
    return has_log && may_run && disk.fence.empty() && !site.declared_dead;
  };
  require(!is_majority(world, world.etcd, may_vote), 4, "an epoch begins while the last may still form a quorum");
  // Nothing is left that could tell the revision: the EtcdCluster that saw it is gone, and no member that answers has
  // it.
  const auto tells_revision = [&](const auto& it) {
    return it.second.answers() && it.second.process() != nullptr && it.second.process()->has_answered;
  };
  const bool is_forgotten = (!world.cluster || world.cluster->status.previous_cluster_id.empty()) &&
                            std::ranges::none_of(world.sites, tells_revision);
  require(
      first_member.job.keeps_revision || is_forgotten || first_member.outcome.served_revision >= world.highest_revision,
      6, "the revision goes back");
}

void check_restore_is_new(World& world, const std::string& request) {
  const auto task = std::ranges::find(world.tasks, request, [](const auto& it) { return it.metadata.uid; });
  if (task == world.tasks.end() || !task->spec.restore) return;
  const api::EtcdTask& first = world.restores_done.try_emplace(task->metadata.name, *task).first->second;
  require(first.metadata.uid == request, 12, "a restore is repeated");
}

void check_histories(const World& world) {
  for (const Etcd& etcd : world.former) {
    if (etcd.leader == api::MemberId::None) continue;
    const auto votes = [&](const api::Peer&, const Site& site) {
      return &etcd_of(world, site) == &etcd && serves(world, site) && !site.declared_dead;
    };
    require(!is_majority(world, etcd, votes), 4, "an epoch that has ended has quorum");
    const auto is_behind_service = [&](const Etcd& history) {
      return std::ranges::any_of(world.sites, [&](const auto& it) {
        const Site& site = it.second;
        return serves(world, site) && &etcd_of(world, site) == &history && !site.pod->forgotten &&
               world.cluster->services_epoch == site.pod->epoch;
      });
    };
    require(!world.cluster || !is_behind_service(etcd) || !is_behind_service(world.etcd), 4,
            "two clusters serve under one name");
  }
}

void check_backup_status(World& world, const api::ClusterStatus& status) {
  const api::ClusterStatus& before = world.cluster->status;
  if (!before.backup || !status.backup || before.backup->epoch != status.backup->epoch) return;
  const auto progress = [](const api::BackupStatus& it) {
    return std::tie(it.last_full, it.last_delta, it.restorable);
  };
  if (progress(*before.backup) == progress(*status.backup)) return;
  const auto changes = [&](const char* type) {
    return before.condition(type)->status != status.condition(type)->status;
  };
  const std::optional<api::Point>& full = status.backup->last_full;
  const bool was_requested = full && full != before.backup->last_full && world.store.last_requested_full;
  const bool is_news = !before.backup->last_full || was_requested || changes("FullSnapshotBackupReady") ||
                       changes("DeltaSnapshotBackupReady");
  // A moment may have passed between the planning and the write, or much time been skipped.
  require(is_news || world.now - world.progress_written_at >= kBetweenProgress - kLongestLag ||
              world.now - world.last_fault < kBetweenProgress,
          7, "backup's progress is written more often than every five minutes");
  world.progress_written_at = world.now;
}

}  // namespace quorate::sim
