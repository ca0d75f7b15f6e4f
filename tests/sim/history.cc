#include "sim/history.h"

#include <algorithm>

#include "sim/events.h"
#include "sim/local_command.h"

namespace quorate::sim {
namespace {

constexpr int kMostRoundsInNoTime = 1000;
// An hour of it is the planner's wait before it tries a rejected change again.
constexpr Duration kLongestWayToRest = 4h;
// Seven members are added, and replaced for each release of an upgrade and for one more change.
constexpr int kMostJoinsToRest = 42;
constexpr Duration kRest = 12min;

// By the remainder of a history's seed.
constexpr std::array kHosts{"machines", "pods", "nodes", "pods"};

class History {
 public:
  History(uint64_t seed, const Planner& planner, bool keep_transcript)
      : world(seed), reconciler(world, planner), random_(world.random), host_(kHosts.at(seed % kHosts.size())) {
    world.jitter = true;
    world.keeps_transcript = keep_transcript;
  }

  void run() {
    begin();
    storm();
    calm();
  }

  World world;
  Operator reconciler;

 private:
  using Text = const char*;

  void make(const std::string& verb, const std::string& value = "") {
    happen(world, value.empty() ? verb : verb + " " + value);
  }
  void make_one(const std::string& verb, std::initializer_list<Text> values) { make(verb, random_.pick(values)); }

  void begin() {
    world.manifest.maintenance.hash_check_interval = 5min;
    if (host_ == "machines") make_one("machines", {"", "", "alone"});
    make_one("replicas", {"1", "1", "3", "3", "3", "3", "3", "5"});
    make_one("version", {"3.4.37", "3.5.16", "3.5.32", "3.6.11", "3.6", "3.6", "3.7.1", "3.7.1"});
    if (host_ == "nodes") make("nodes", std::to_string(world.manifest.replicas + random_.pick({0, 0, 1, 2})));
    make_one("peer-tls", {"on", "off"});
    make_one("client-tls", {"on", "off"});
    migrates_ = host_ == "pods" && random_.percent(15);
    if (migrates_) {
      make_one("source", {"1", "3", "3", "5"});
      return make("apply");
    }
    has_users_ = host_ == "pods" && random_.percent(25);
    for (int count = has_users_ ? random_.below(4) : 0; count > 0; --count) change_accounts();
    // Recovery is the theme of some histories, and the others keep to a cluster that seldom needs it.
    disasters_ = random_.pick({0, 0, 25, 60});
    if (random_.percent(disasters_ > 0 ? 65 : 20)) make("backup", "on");
    if (disasters_ > 0 && random_.percent(25)) make("recovery", "manual");
    if (disasters_ > 0 && random_.percent(15)) make_one("bootstrap", {"other", "other", "empty"});
    if (host_ == "pods" && random_.percent(50)) make_one("pool", {"1", "2", "3", "3", "4"});
    const bool has_rival = random_.percent(4);
    if (has_rival) make("rival");
    make("apply");
    if (!has_rival && random_.percent(75)) reach("a healthy start", [&] { return is_ready(); });
  }

  // Each history has its own mix of mishaps, so that some get far and others are harried at every call.
  void storm() {
    const auto rate = [&] { return random_.pick({0, 0, 2, 8}); };
    reconciler.mishaps = {random_.pick({0, 20}), rate(), rate(), rate(), rate()};
    const int drains = random_.pick({0, 0, 2, 10});
    const int edits = random_.pick({20, 50, 50, 90});
    int left = 2 + random_.below(12);
    const auto strike = [&] {
      --left;
      if (migrates_) return disturb_migration();
      if (has_users_ && random_.percent(40)) return change_accounts();
      if (random_.percent(disasters_)) return random_.percent(50) ? disaster() : backup_work();
      random_.percent(edits) ? edit() : fault();
    };
    reconciler.meanwhile = [&] {
      if (left > 0 && random_.percent(1)) strike();
      if (random_.percent(drains) && !world.sites.empty() && !migrates_) make("evict", some_member());
      if (random_.percent(3)) elapse(world, 1s);
    };
    while (left > 0) {
      strike();
      const Time limit = world.now + random_.pick<Duration>({10s, 1min, 20min});
      for (int rounds = random_.pick({0, 1, 2, 3, 5, 8, 12, 20, 40}); rounds > 0 && world.now < limit; --rounds) {
        reconciler.run_once();
      }
      if (!world.cluster && random_.percent(70)) make("apply");
    }
    reconciler.meanwhile = [] {};
    reconciler.mishaps = {};
  }

  std::string some_member() {
    if (world.sites.empty()) return "";
    return std::next(world.sites.begin(), random_.below(static_cast<int>(world.sites.size())))->second.name;
  }

  void edit() {
    switch (random_.below(20)) {
      case 0:
      case 1:
      case 2:
      case 3: return make_one("replicas", {"0", "1", "1", "1", "3", "3", "3", "5", "5", "7"});
      case 4:
      case 5: return make_one("flag", {"snapshot-count", "max-wals", kUnknownFlag});
      case 6:
      case 7: return make_one("version", {"3.4.37", "3.5.16", "3.5.32", "3.5", "3.6.11", "3.6.11", "3.6", "3.7.1"});
      case 8:
      case 9: return make_one("peer-tls", {"on", "off"});
      case 10: return make_one("client-tls", {"on", "off"});
      case 11: return make_one("template", {"", "labelled", kUnschedulable});
      case 12:
        return random_.percent(50) ? make_one("resources", {"", "more"}) : make_one("image", {"", kMissingImage});
      case 13:
        if (random_.percent(25)) return make_one("quota", {"", "256Mi", "8Gi", host_ == "pods" ? "30Gi" : "16Gi"});
        return random_.percent(50) ? make_one("size", {"20Gi", "32Gi"}) : make_one("class", {"fast", kFixedClass});
      case 14: return make("task-replace", some_member().empty() ? "demo-99" : some_member());
      case 15:
        if (random_.percent(20) && !world.sites.empty()) return make("task-move-leader", some_member());
        if (random_.percent(50)) return make(random_.pick({"task-restart", "task-defragment"}));
        return make(random_.percent(50) ? "task-restart" : "task-defragment", some_member());
      case 16: return make_one("task-rotate-ca", {"", "client", "peer"});
      case 17: return random_.percent(70) ? make("task-finish-client-tls") : make_one("paused", {"on", "off"});
      case 18:
        if (random_.percent(50)) return make_one("newest", {"3.5.38", "3.6.19", "3.6.20", "3.6.99"});
        return make_one("agent", {"agent-2", "agent-3", kMissingImage});
      default: make_one("deletion", {"retain", "retain", "retain", "delete"}); return make("delete");
    }
  }

  void fault() {
    const std::string member = some_member();
    if (member.empty()) return;
    switch (random_.below(16)) {
      case 0:
      case 1:
      case 2: return destroy(random_.pick({"lose-disk", "lose-disk", "lose-log", "damage", "delete-claim"}), member);
      case 3: return diverge(member);
      case 4:
      case 5: return make(random_.pick({"kill", "delete-pod", "end-pod", "freeze"}), member);
      case 6:
      case 7: return make("isolate", member);
      case 8: return make(random_.pick({"mute", "mute", "slow"}), member);
      case 9: return make(world.on_nodes() && random_.percent(40) ? "unlabel" : "lose-node", member);
      case 10:
      case 11: return make("heal");
      case 12:
        if (!world.pool.empty() && random_.percent(60))
          return make("cordon", std::to_string(1 + random_.below(static_cast<int>(world.pool.size()))));
        return random_.percent(50) ? make("no-room") : make_one("slow-learners", {"20s", "8m"});
      case 13: return make(random_.pick({"fill history", "waste"}));
      case 14:
        if (world.control_plane && random_.percent(50)) return make("stale-kubeadm-config");
        return reconciler.crash(random_.pick<Duration>({30s, 15min}));
      default: return make_one("skip", {"130d", "400d"});
    }
  }

  void change_accounts() {
    if (random_.percent(40)) return make_one("auth", {"on", "on", "off"});
    make(random_.pick({"add-user", "add-user", "delete-user", "task-rotate-user"}), random_.pick({"shop", "audit"}));
  }

  // The source's members only fail for a while, since nobody would replace them.
  void disturb_migration() {
    const std::string member = some_member();
    switch (random_.below(12)) {
      case 0:
      case 1: return make_one("replicas", {"0", "1", "3", "3", "5"});
      case 2: return make_one("flag", {"snapshot-count", "max-wals", kUnknownFlag});
      case 3:
      case 4: return make("task-retire-source");
      case 5: return make("delete");
      case 6: return make("heal");
      case 7: return reconciler.crash(30s);
      case 8:
        if (!member.starts_with(kClusterName)) return make("kill", member);
        return random_.percent(50) ? destroy("lose-disk", member) : make("delete-pod", member);
      default: return make(random_.pick({"kill", "freeze", "isolate", "mute"}), member);
    }
  }

  void backup_work() {
    switch (random_.below(16)) {
      case 0: return make(random_.pick({"task-snapshot", "task-verify", "task-restore prefix", "task-restore prefix"}));
      case 1:
      case 2:
      case 3: return make_one("task-restore", {"", "", "oldest", "other", "assume-dead", "keep-revision"});
      case 4: return make_one("task-restore", {"future", "stale", "assume-dead-wrongly", "other-assume-dead"});
      case 5:
      case 6: return make_one("task-recover", {"", "assume-dead", "assume-dead"});
      case 7: return make_one("task-recover", {"dry-run", "stale", "assume-dead-wrongly"});
      case 8:
        if (random_.percent(70)) make("delete-task");
        return random_.percent(50) ? make("apply-tasks") : make("abandon");
      case 9: return make(random_.pick({"store down", "store down", "store up", "lose-secret"}));
      case 10: return make(random_.pick({"fail-job", "slow-jobs 40s", "slow-jobs 7m"}));
      case 11: return make(random_.pick({"backup on", "backup on", "backup off", "clients idle", "clients write"}));
      case 12: return make(random_.pick({"recovery manual", "recovery automatic", "replicas 0", "replicas 3"}));
      case 13: return make("heal");
      default: make_one("deletion", {"retain", "retain", "delete"}); return make("delete");
    }
  }

  // It strikes one member, about a majority, or all.
  void disaster() {
    const Text how =
        random_.pick({"lose-disk", "lose-disk", "lose-log", "damage", "delete-claim", "cut-off", "cut-off", "lose-node",
                      "power-off", "destroy-node", "out-of-service", "delete-node", "kill-agent"});
    const int share = random_.pick({0, 60, 60, 100});
    const std::string first = some_member();
    std::vector<std::string> struck;
    for (const auto& [ordinal, site] : world.sites) {
      if (site.name == first || random_.percent(share)) struck.push_back(site.name);
    }
    const bool deletes_pods = random_.percent(std::string_view(how) == "delete-claim" ? 80 : 10);
    for (const std::string& member : struck) {
      make(how, member);
      if (deletes_pods) make("delete-pod", member);
    }
  }

  // Most histories spare the majority, since little more can happen in one that has lost it.
  void destroy(Text how, const std::string& member) {
    const Membership& membership = world.etcd.membership;
    if (membership.peers.empty() || world.etcd.purged) return;
    const auto others = std::ranges::count_if(membership.peers, [&](const api::Peer& peer) {
      return !peer.learner && ordinal_in(peer.peer_url) != ordinal_in(member) && is_intact(world, peer);
    });
    if (others >= majority_of(membership.voters()) || random_.percent(15)) make(how, member);
  }

  // With two that differ, a majority may not be there to be found.
  void diverge(const std::string& member) {
    if (std::exchange(has_diverged_, true)) return;
    make(random_.pick({"diverge", "diverge-with-alarm", "diverge-with-blind-alarm"}), member);
  }

  [[nodiscard]] bool says(Text type) const {
    const api::Condition* condition = world.cluster ? world.cluster->status.condition(type) : nullptr;
    return condition != nullptr && condition->status == api::Truth::True &&
           condition->observed_generation == world.cluster->metadata.generation;
  }
  [[nodiscard]] bool is_degraded_for(Text reason) const {
    const std::vector<api::LastError>& errors = world.cluster->status.last_errors;
    return says("Degraded") && std::ranges::count(errors, reason, &api::LastError::code) > 0;
  }
  [[nodiscard]] int64_t usable_nodes() const {
    return std::ranges::count_if(world.places,
                                 [](const auto& it) { return it.second.matches && !it.second.node.lost; });
  }
  [[nodiscard]] bool is_idle() const {
    return std::holds_alternative<plan::Pass>(reconciler.decision) && reconciler.is_at_rest();
  }
  [[nodiscard]] bool is_ready() const { return is_idle() && says("Ready"); }
  [[nodiscard]] bool has_source() const {
    // There, a command recovers only through an agent that answers.
    const auto answers = [](const auto& it) { return it.second.member && it.second.answers(); };
    if (world.on_nodes() && std::ranges::none_of(world.sites, answers)) return false;
    return (world.manifest.backup && !world.etcd.purged && chain_of(world, world.etcd.cluster_id) != nullptr) ||
           std::ranges::any_of(world.sites, [&](const auto& it) { return is_survivor(world, it.second); });
  }
  [[nodiscard]] bool is_lost() const {
    return (is_beyond_repair(world) || !epoch_has_begun(world)) && !has_quorum(world) && !has_source();
  }
  // Every member answers, so whatever is lost is known to be.
  [[nodiscard]] bool must_recover_unaided() const {
    const std::vector<std::string>& voters = world.cluster->status.last_voters;
    return !world.on_nodes() && world.manifest.recovery.policy == api::RecoveryPolicy::Automatic &&
           epoch_has_begun(world) && !world.cluster->status.cluster_id.empty() && !voters.empty() && has_source() &&
           std::ranges::all_of(voters,
                               [&](const std::string& name) { return world.sites.contains(ordinal_in(name)); }) &&
           std::ranges::all_of(world.sites, [&](const auto& it) {
             const Site& site = it.second;
             const bool knows_it_has_left =
                 site.answers() && site.pod->agent.last_words.find("permanently removed") != std::string::npos;
             // A learner may have been promoted unseen, and a fence is lifted only by whoever set it.
             return site.member && (!site.member->spec.retirement || knows_it_has_left) && site.answers() &&
                    site.claim->disk.fence.empty() && std::ranges::count(voters, site.name) > 0 &&
                    (site.claim->disk.data != api::DataState::Present || can_be_salvaged(site));
           });
  }

  template <typename Goal>
  void reach(Text name, Goal is_reached) {
    const Time limit = world.now + kLongestWayToRest + kMostJoinsToRest * world.learner_delay;
    for (int rounds = 0; rounds < kMostRoundsInNoTime && world.now < limit;) {
      const Time before = world.now;
      reconciler.run_once();
      rounds = world.now == before ? rounds + 1 : 0;
      if (is_reached()) return;
    }
    const auto difference = world.cluster ? difference_from(world, world.manifest) : std::nullopt;
    const std::string said = says("Degraded") ? world.cluster->status.condition("Degraded")->message : "nothing";
    throw Violation{7, format("{} is never reached: {}; Degraded says {}", name,
                              difference.value_or("the planner is not done"), said)};
  }

  // What Degraded asks of a person, and only that.
  void do_as_status_asks() {
    const api::ClusterSpec& spec = world.manifest;
    if (spec.replicas < 3 && is_degraded_for("CorruptAlarm")) make("disarm");
    if (is_degraded_for("TooFewNodes") && usable_nodes() <= std::max(spec.replicas, 2)) make("add-node");
    if (!says("Degraded") && spec.replicas != 0) return;
    const api::Version running = world.cluster->status.version;
    const bool is_refused =
        world.cluster->status.condition("Degraded") != nullptr &&
        world.cluster->status.condition("Degraded")->message.find("spec.version") != std::string::npos;
    if (world.defaults.newest.of(6).patch == kMissingPatch) make("newest", "3.6.21");
    if (says("Degraded") && running.patch == kMissingPatch && spec.version.newest_patch) make("version", "3.6.21");
    if (is_refused && spec.version.release != running) make("version", running.text());
    if (is_degraded_for("WrongVersion") && !world.cluster->status.bootstrapped && !world.store.chains.empty()) {
      make("version", api::Version{world.store.chains.back().minor}.series());
    }
    if (is_degraded_for("QuotaRefused") && spec.etcd.quota) make("quota");
    if (spec.backup && is_anothers(world.store, "default/demo", spec.backup->take_over_from)) make("take-over");
    if (spec.etcd.flags.contains(kUnknownFlag)) make("flag", "corrected");
    if (spec.etcd.image == kMissingImage) make("image");
    api::Opaque wishes = spec.hosts.machines ? spec.hosts.machines->pod_template : spec.hosts.pods.pod_template;
    if (spec.hosts.nodes) wishes = spec.hosts.nodes->pod_template;
    if (wishes.text == kUnschedulable) make("template");
    if (world.defaults.agent_image == kMissingImage && !is_degraded_for("AgentRejected")) make("agent", "agent-4");
  }

  // A person's part in a disaster, once in a while.
  void answer_for_losses(bool restores_anything) {
    const api::Condition* activity = world.cluster ? world.cluster->status.condition("Progressing") : nullptr;
    if (activity != nullptr && activity->reason == "SourceNotRetired") make("task-retire-source");
    const bool wants_auth_off = world.cluster && world.cluster->status.auth_enabled && !world.manifest.auth.enabled;
    // A rotation cannot end without quorum, and asking again and again would keep the cluster from rest.
    if (wants_auth_off && world.manifest.replicas != 0 && is_degraded_for("AuthStaysOn") && world.tasks.empty() &&
        has_quorum(world)) {
      const std::string& newest = world.client_keyring.authorities.back().id;
      const bool has_rotated = std::ranges::count(world.cluster->status.user_authorities, newest) == 0;
      has_rotated ? make("task-finish-client-tls") : make("task-rotate-ca", "client");
    }
    if (is_beyond_repair(world) && is_degraded_for("SourceUnreachable")) {
      const bool is_over = world.cluster->status.bootstrapped && !shares_membership_with_source(world);
      make(is_over ? "forget-source" : "force-new-source");
    }
    if (says("Degraded") &&
        world.cluster->status.condition("Degraded")->message.find("Roll it again") != std::string::npos)
      make("roll-control-plane");
    if (world.on_nodes()) make("delete-dead-nodes");
    if (world.on_nodes() && is_degraded_for("ForeignMember")) make("remove-strangers");
    for (auto& [ordinal, site] : world.sites) {
      if (world.on_nodes()) break;
      if (site.member && site.node.destroyed && site.claim && site.member->spec.volume_id.empty())
        make("delete-claim", site.name);
      if (site.node.destroyed && !site.node.out_of_service && random_.percent(50)) make("out-of-service", site.name);
    }
    if (!world.cluster || world.manifest.replicas == 0) return;
    const auto is_pending = [](const api::EtcdTask& task) {
      return !task.status.finished() &&
             (task.spec.recover_quorum || (task.spec.restore && task.spec.restore->is_whole()));
    };
    if (is_degraded_for("MemberBroken") && has_quorum(world)) {
      // Present errors stand before past ones, and this one begins with its member's name.
      const std::vector<api::LastError>& errors = world.cluster->status.last_errors;
      const std::string& said = std::ranges::find(errors, "MemberBroken", &api::LastError::code)->description;
      if (world.cluster->status.condition("Degraded")->message.find("policy is Manual") != std::string::npos) {
        return make("task-replace", said.substr(0, said.find(' ')));
      }
    }
    const auto& backup = world.cluster->status.backup;
    if (backup && !backup->verification_failure.empty() && has_quorum(world)) make("task-verify");
    const bool is_given_up = world.cluster->status.epoch > world.etcd.epoch;
    if (!is_degraded_for("QuorumLost") || (has_quorum(world) && !is_given_up) || must_recover_unaided()) return;
    if (std::ranges::any_of(world.tasks, [&](const auto& it) {
          return is_pending(it) && it.spec.epoch == world.cluster->status.epoch;
        }))
      return;
    if (has_source() && world.on_nodes()) {
      recover_locally(world, [&] { reconciler.run_once(); });
    } else if (has_source()) {
      make("task-recover", "assume-dead");
    } else if (restores_anything) {
      make("task-restore", "other-assume-dead");
    }
  }

  void calm() {
    world.note("the faults stop");
    make("heal");
    make("paused", "off");
    if (world.cluster && world.cluster->metadata.deleting) {
      reach("the deletion", [&] {
        if (!world.cluster) return true;
        if (says("Degraded") && world.manifest.etcd.flags.contains(kUnknownFlag)) make("flag", "corrected");
        if (is_beyond_repair(world) && is_degraded_for("SourceUnreachable")) make("force-new-source");
        return false;
      });
    }
    make("apply");
    if (random_.percent(30)) make("apply-tasks");
    // The person is slow in some histories, so that a bad spec has time to do its worst.
    const Time person_returns = world.now + random_.pick<Duration>({0s, 0s, 20min});
    const bool restores_anything = random_.percent(50) && !world.on_nodes();
    Time next_visit = person_returns + 6min;
    Time last_write = world.now;
    Time last_step = world.now;
    int writes = reconciler.writes;
    reach("rest", [&] {
      if (world.now >= person_returns) do_as_status_asks();
      if (world.now >= next_visit) {
        answer_for_losses(restores_anything);
        next_visit = world.now + 7min;
      }
      if (world.manifest.backup && world.clients_write && is_ready()) make("clients", "idle");
      if (std::exchange(writes, reconciler.writes) != reconciler.writes) last_write = world.now;
      if (std::holds_alternative<plan::Step>(reconciler.decision)) last_step = world.now;
      // Status goes on counting the starts of an etcd that cannot open its data.
      if (is_lost() && world.manifest.replicas != 0 && !restores_anything)
        return world.now - last_step >= kRest && is_degraded_for("QuorumLost");
      if (world.now - last_write < kRest) return false;
      return is_idle() && world.tasks.empty() && !difference_from(world, world.manifest) &&
             (world.manifest.replicas == 0 || says("Ready"));
    });
  }

  Random& random_;
  std::string_view host_;
  int disasters_ = 0;  // in percent of the events
  bool has_diverged_ = false;
  bool migrates_ = false;
  bool has_users_ = false;
};

}  // namespace

Outcome run_history(uint64_t seed, const Planner& planner, bool keep_transcript) {
  if (seed % 20 == 19) return run_two_sites(seed, planner, keep_transcript);
  History history(seed, planner, keep_transcript);
  Outcome outcome;
  try {
    history.run();
  } catch (const Violation& violation) {
    outcome.violation = violation;
  }
  outcome.beyond_repair = is_beyond_repair(history.world);
  outcome.epochs =
      static_cast<int>(std::ranges::count_if(history.world.former, [](const Etcd& it) { return !it.purged; }));
  outcome.calls = history.reconciler.calls;
  outcome.transcript = std::move(history.world.transcript);
  return outcome;
}

}  // namespace quorate::sim
