#include "sim/history.h"

#include <algorithm>

#include "sim/events.h"

namespace quorate::sim {
namespace {

constexpr int kMostRoundsToRest = 4000;
// An hour of it is the planner's wait before it tries a rejected change again.
constexpr Duration kLongestWayToRest = 4h;
constexpr Duration kRest = 12min;

class History {
 public:
  History(uint64_t seed, const Planner& planner, bool keep_transcript)
      : world(seed), reconciler(world, planner), random_(world.random) {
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
    make_one("replicas", {"1", "1", "3", "3", "3", "3", "3", "5"});
    make_one("version", {"3.4.37", "3.5.16", "3.5.32", "3.5.32", "3.6.11", "3.6.11"});
    make_one("peer-tls", {"on", "off"});
    make_one("client-tls", {"on", "off"});
    make("apply");
    if (random_.percent(75)) reach("a healthy start", [&] { return is_ready(); });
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
      random_.percent(edits) ? edit() : fault();
    };
    reconciler.meanwhile = [&] {
      if (left > 0 && random_.percent(1)) strike();
      if (random_.percent(drains) && !world.sites.empty()) make("evict", some_member());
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
      case 7: return make_one("version", {"3.4.37", "3.5.16", "3.5.32", "3.5.32", "3.6.11", "3.6.11", "3.7.1"});
      case 8:
      case 9: return make_one("peer-tls", {"on", "off"});
      case 10: return make_one("client-tls", {"on", "off"});
      case 11: return make_one("template", {"", "labelled", kUnschedulable});
      case 12:
        return random_.percent(50) ? make_one("resources", {"", "more"}) : make_one("image", {"", kMissingImage});
      case 13:
        return random_.percent(50) ? make_one("size", {"20Gi", "32Gi"}) : make_one("class", {"fast", kFixedClass});
      case 14: return make("task-replace", some_member().empty() ? "demo-99" : some_member());
      case 15:
        if (random_.percent(50)) return make(random_.pick({"task-restart", "task-defragment"}));
        return make(random_.percent(50) ? "task-restart" : "task-defragment", some_member());
      case 16: return make_one("task-rotate-ca", {"", "client", "peer"});
      case 17: return random_.percent(70) ? make("task-finish-client-tls") : make_one("paused", {"on", "off"});
      case 18: return make_one("agent", {"agent-2", "agent-3", kMissingImage});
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
      case 8: return make("mute", member);
      case 9: return make("lose-node", member);
      case 10:
      case 11: return make("heal");
      case 12: return random_.percent(50) ? make("no-room") : make_one("slow-learners", {"20s", "8m"});
      case 13: return make(random_.pick({"fill history", "waste"}));
      case 14: return reconciler.crash(random_.pick<Duration>({30s, 15min}));
      default: return make_one("skip", {"130d", "400d"});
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
  [[nodiscard]] bool is_idle() const {
    return std::holds_alternative<plan::Pass>(reconciler.decision) && reconciler.is_at_rest();
  }
  [[nodiscard]] bool is_ready() const { return is_idle() && says("Ready"); }
  [[nodiscard]] bool is_lost() const { return is_beyond_repair(world) && !has_quorum(world); }

  template <typename Goal>
  void reach(Text name, Goal is_reached) {
    const Time limit = world.now + kLongestWayToRest;
    for (int round = 0; round < kMostRoundsToRest && world.now < limit; ++round) {
      reconciler.run_once();
      if (is_reached()) return;
    }
    const auto difference = world.cluster ? difference_from(world, world.manifest) : std::nullopt;
    throw Violation{7, format("{} is never reached: {}", name, difference.value_or("the planner is not done"))};
  }

  // What Degraded asks of a person, and only that.
  void do_as_status_asks() {
    const api::ClusterSpec& spec = world.manifest;
    if (spec.replicas < 3 && is_degraded_for("CorruptAlarm")) make("disarm");
    if (!says("Degraded") && spec.replicas != 0) return;
    const api::Version running = world.cluster->status.version;
    const bool is_refused =
        world.cluster->status.condition("Degraded") != nullptr &&
        world.cluster->status.condition("Degraded")->message.find("spec.version") != std::string::npos;
    if (is_refused && spec.version != running) make("version", running.text());
    if (spec.etcd.flags.contains(kUnknownFlag)) make("flag", "corrected");
    if (spec.etcd.image == kMissingImage) make("image");
    if (spec.hosts.pods.pod_template.text == kUnschedulable) make("template");
    if (world.defaults.agent_image == kMissingImage && !is_degraded_for("AgentRejected")) make("agent", "agent-4");
  }

  void calm() {
    world.note("the faults stop");
    make("heal");
    make("paused", "off");
    if (world.cluster && world.cluster->metadata.deleting) reach("the deletion", [&] { return !world.cluster; });
    make("apply");
    // The person is slow in some histories, so that a bad spec has time to do its worst.
    const Time person_returns = world.now + random_.pick<Duration>({0s, 0s, 20min});
    Time last_write = world.now;
    Time last_step = world.now;
    int writes = reconciler.writes;
    reach("rest", [&] {
      if (world.now >= person_returns) do_as_status_asks();
      if (std::exchange(writes, reconciler.writes) != reconciler.writes) last_write = world.now;
      if (std::holds_alternative<plan::Step>(reconciler.decision)) last_step = world.now;
      // Status goes on counting the starts of an etcd that cannot open its data.
      if (is_lost() && world.manifest.replicas != 0)
        return world.now - last_step >= kRest && is_degraded_for("QuorumLost");
      if (world.now - last_write < kRest) return false;
      return is_idle() && world.tasks.empty() && !difference_from(world, world.manifest) &&
             (world.manifest.replicas == 0 || says("Ready"));
    });
  }

  Random& random_;
  bool has_diverged_ = false;
};

}  // namespace

Outcome run_history(uint64_t seed, const Planner& planner, bool keep_transcript) {
  History history(seed, planner, keep_transcript);
  Outcome outcome;
  try {
    history.run();
  } catch (const Violation& violation) {
    outcome.violation = violation;
  }
  outcome.beyond_repair = is_beyond_repair(history.world);
  outcome.calls = history.reconciler.calls;
  outcome.transcript = std::move(history.world.transcript);
  return outcome;
}

}  // namespace quorate::sim
