#include <algorithm>
#include <array>

#include "sim/events.h"
#include "sim/history.h"

// Two clusters with an operator each, which share only their stores and hand over to each other.
namespace quorate::sim {
namespace {

// A change that was taken back is tried again after an hour.
constexpr Duration kLongestWayToOnePrimary = 90min;

struct Region {
  Region(uint64_t seed, const Planner& planner) : world(seed), reconciler(world, planner) {}

  [[nodiscard]] bool is_ready_as(const char* reason) const {
    const api::Condition* ready = world.cluster ? world.cluster->status.condition("Ready") : nullptr;
    return ready != nullptr && ready->status == api::Truth::True && ready->reason == reason;
  }
  [[nodiscard]] bool is_standby() const { return world.cluster && world.cluster->status.standby_since; }

  World world;
  Operator reconciler;
  uint64_t cluster_id = 0;  // as last checked
  // While the other site is the primary after a planned handover: this one's last revision.
  std::optional<int64_t> stopped_at;
};

// A standby that is made anew in the midst of its promotion is another one, and a person must then choose.
bool may_be_made_anew(const api::Ledger& ledger) {
  return ledger.bootstrapped && !(ledger.restoration && ledger.restoration->is_open()) &&
         !(ledger.promotion && ledger.promotion->unannounced_since);
}

class TwoSites {
 public:
  TwoSites(uint64_t seed, const Planner& planner, bool keep_transcript)
      : east_(seed, planner), west_(~seed, planner), random_(east_.world.random) {
    for (Region* region : {&east_, &west_}) {
      region->world.jitter = true;
      region->world.keeps_transcript = keep_transcript;
      region->world.other_site = &other(*region).world;
    }
    // So that the two have other UIDs and cluster IDs.
    west_.world.names = west_.world.serial = 100'000;
  }

  void run() {
    begin();
    storm();
    calm();
  }

  void tell(Outcome& outcome) {
    outcome.calls = east_.reconciler.calls + west_.reconciler.calls;
    outcome.promotions = promotions_;
    outcome.transcript = std::move(transcript_);
  }

  // In the order in which it happened, with each line's site.
  void collect() {
    for (Region* region : {&east_, &west_}) {
      for (const std::string& line : std::exchange(region->world.transcript, {}))
        transcript_.push_back((region == &east_ ? "east " : "west ") + line);
    }
  }

 private:
  Region& other(const Region& region) { return &region == &east_ ? west_ : east_; }

  void check_promotion(Region& region) {
    const World& world = region.world;
    Region& source = other(region);
    const auto& restoration = world.cluster ? world.cluster->status.restoration : std::nullopt;
    const bool is_promoted = std::ranges::any_of(world.sites, [&](const auto& it) {
      const auto& member = it.second.member;
      return member && member->spec.epoch == world.etcd.epoch && member->spec.cluster_token.starts_with("promoted-");
    });
    if (!is_promoted) return;
    ++promotions_;
    region.stopped_at.reset();
    if (is_forced_ || !restoration) return;
    if (restoration->revision != source.world.etcd.revision ||
        world.etcd.lineage.front() != source.world.etcd.cluster_id)
      throw Violation{15, "a planned handover loses writes"};
    source.stopped_at = source.world.etcd.revision;
  }

  void step() {
    Region& region = east_.world.now <= west_.world.now ? east_ : west_;
    region.reconciler.run_once();
    if (std::exchange(region.cluster_id, region.world.etcd.cluster_id) != region.world.etcd.cluster_id)
      check_promotion(region);
    if (region.stopped_at && region.world.etcd.revision != *region.stopped_at)
      throw Violation{15, "a cluster takes writes after a planned handover"};
    collect();
  }

  void run_for(Duration span) {
    for (const Time end = east_.world.now + span; east_.world.now < end;) step();
  }

  template <typename Goal>
  void reach(const char* name, Goal is_reached) {
    for (const Time limit = east_.world.now + kLongestWayToOnePrimary; !is_reached(); step()) {
      if (east_.world.now >= limit) throw Violation{7, format("{} is never reached", name)};
    }
  }

  void begin() {
    for (Region* region : {&east_, &west_}) {
      happen(region->world, random_.pick({"replicas 1", "replicas 3", "replicas 3"}));
      happen(region->world, "backup on");
    }
    happen(west_.world, "standby");
    for (Region* region : {&east_, &west_}) happen(region->world, "apply");
    reach("a primary with a standby", [&] { return east_.is_ready_as("Ready") && west_.is_ready_as("Standby"); });
    happen(east_.world, "standby");
  }

  void strike_member(World& world) {
    std::vector<std::string> names;
    for (const auto& [ordinal, site] : world.sites) {
      if (site.member) names.push_back(site.name);
    }
    if (names.empty()) return;
    const std::string& name = names.at(random_.below(static_cast<int>(names.size())));
    happen(world, format("{} {}", random_.pick({"kill", "delete-pod", "isolate", "mute", "kill-agent"}), name));
  }

  void lose_site(Region& region) {
    is_forced_ = true;
    region.stopped_at.reset();
    other(region).stopped_at.reset();
    for (const auto& [ordinal, site] : region.world.sites) {
      if (site.member) happen(region.world, "lose-node " + site.name);
    }
    if (random_.percent(30)) happen(region.world, "store down");
    happen(other(region).world, "task-promote force");
  }

  void strike() {
    Region& region = random_.percent(50) ? east_ : west_;
    Region& standby = region.is_standby() ? region : other(region);
    World& world = region.world;
    switch (random_.below(16)) {
      case 0:
      case 1:
      case 2:
      case 3:
      case 4: return happen(standby.world, "task-promote");
      case 5: return happen(world, random_.pick({"delete-task", "apply-tasks"}));
      case 6: return region.reconciler.crash(random_.pick<Duration>({3s, 30s, 3min}));
      case 7: return happen(world, random_.pick({"store down", "store up"}));
      case 8:
      case 9:
      case 10: return strike_member(world);
      case 11:
        return happen(world, random_.pick({"task-restore", "task-snapshot", "flag max-wals", "template labelled"}));
      case 12:
        if (world.cluster && may_be_made_anew(world.cluster->status)) happen(world, "delete");
        return;
      case 13:
        if (standby.is_ready_as("Standby") && random_.percent(50)) lose_site(other(standby));
        return;
      default: return happen(world, "heal");
    }
  }

  void storm() {
    for (Region* region : {&east_, &west_}) {
      const auto rate = [&] { return random_.pick({0, 0, 2, 8}); };
      region->reconciler.mishaps = {random_.pick({0, 20}), rate(), rate(), rate(), rate()};
    }
    for (int left = 3 + random_.below(10); left > 0; --left) {
      strike();
      run_for(random_.pick<Duration>({1s, 3s, 6s, 10s, 15s, 30s, 60s}));
      for (Region* region : {&east_, &west_}) {
        if (!region->world.cluster) happen(region->world, "apply");
      }
    }
  }

  void calm() {
    for (Region* region : {&east_, &west_}) {
      region->reconciler.mishaps = {};
      happen(region->world, "heal");
    }
    reach("one primary with a standby", [&] {
      for (Region* region : {&east_, &west_}) {
        if (!region->world.cluster) happen(region->world, "apply");
      }
      return std::ranges::any_of(std::array{&east_, &west_}, [&](Region* region) {
        const auto has_ended = [](const api::EtcdTask& it) { return it.status.finished(); };
        return region->is_ready_as("Ready") && other(*region).is_ready_as("Standby") &&
               std::ranges::all_of(other(*region).world.tasks, has_ended);
      });
    });
  }

  Region east_;
  Region west_;
  Random& random_;
  bool is_forced_ = false;
  int promotions_ = 0;
  std::vector<std::string> transcript_;
};

}  // namespace

Outcome run_two_sites(uint64_t seed, const Planner& planner, bool keep_transcript) {
  TwoSites history(seed, planner, keep_transcript);
  Outcome outcome;
  try {
    history.run();
  } catch (const Violation& violation) {
    outcome.violation = violation;
  }
  history.collect();
  history.tell(outcome);
  return outcome;
}

}  // namespace quorate::sim
