#include "sim/local_command.h"

#include "operator/loop/loop.h"
#include "plan/core/local_request.h"
#include "plan/hosts/node_facts.h"
#include "sim/calls.h"
#include "sim/events.h"

// As src/operator/local behaves.
namespace quorate::sim {
namespace {

constexpr Duration kPatienceOfAPerson = 20min;

class LocalCommand final : public operate::LoopIo {
 public:
  explicit LocalCommand(World& world) : world_(world), objects_(observe_objects(world)) {
    objects_.status = plan::status_for_rescue(objects_.status);
    objects_.tasks.clear();
    objects_.is_local = true;
  }

  void run(const std::function<void()>& meanwhile) {
    const std::string id = plan::local_request(world_.now);
    operate::Loop loop(*this);
    bool has_asked = false;
    for (const Time limit = world_.now + kPatienceOfAPerson; world_.now < limit;) {
      if (loop.turn() == Duration::zero()) continue;
      if (!std::exchange(has_asked, true)) {
        const api::TaskSpec spec{.cluster = kClusterName,
                                 .epoch = objects_.status.epoch,
                                 .recover_quorum = api::RecoverTask{declare_dead()}};
        objects_.tasks.push_back({.metadata = {id, "default", id}, .spec = spec});
        continue;
      }
      const auto& restoration = objects_.status.restoration;
      const bool has_switched = restoration && restoration->state == api::RestorationState::Succeeded;
      if (objects_.tasks.empty() || (has_switched && !objects_.status.cluster_id.empty())) return;
      if (objects_.tasks.front().status.finished()) {
        world_.note("  the command ends: {}", objects_.tasks.front().status.message);
        objects_.tasks.clear();
      }
      meanwhile();
    }
  }

 private:
  std::vector<std::string> declare_dead() {
    // A person also answers for lost nodes that no object names any more.
    for (auto& [ordinal, site] : world_.sites) site.declared_dead = site.declared_dead || site.node.destroyed;
    std::vector<std::string> names;
    for (const plan::Member& member : seen_.members) {
      Site* site = site_named(world_, member.name);
      if (member.report) continue;
      names.push_back(member.name);
      if (site != nullptr) site->declared_dead = true;
    }
    return names;
  }

  [[nodiscard]] Time now() const override { return world_.now; }

  Result<Sight> observe(operate::Freshness freshness) override {
    if (freshness == operate::Freshness::Cached) return Sight{};
    seen_ = objects_;
    read_.emplace(world_);
    read_->fencing_token = ++world_.fencing_tokens;
    for (plan::Member& member : seen_.members) {
      if (Site* site = site_named(world_, member.name); site != nullptr && site->answers()) {
        member.report = report_of(world_, *site);
        site->pod->agent.fencing_token = read_->fencing_token;
      }
      plan::judge_locally(member, seen_, world_.now);
    }
    return Sight{&seen_};
  }

  void write_member_statuses(const std::map<size_t, api::MemberStatus>& /*changed*/) override {}
  Status write_status(const api::ClusterStatus& status) override {
    objects_.status = status;
    return {};
  }

  std::vector<Status> execute(const plan::Step& step) override {
    if (!step.description.empty()) world_.note("local step: {}", step.description);
    std::vector<Status> outcomes;
    for (const plan::Action& action : step.actions) {
      Status& outcome = outcomes.emplace_back();
      if (const auto* update = std::get_if<plan::UpdateMember>(&action)) {
        std::ranges::find(objects_.members, update->member, &plan::Member::name)->spec = update->spec;
      } else if (const auto* verdict = std::get_if<plan::UpdateTask>(&action)) {
        objects_.tasks.front().status = verdict->status;
      } else {
        outcome = calls_for(action, seen_, *read_).at(0)(world_);
        // The operator cannot allow for what the command does after it has looked.
        ++world_.faults;
        world_.last_fault = world_.now;
        replicate(world_);
        probe(world_);
      }
    }
    return outcomes;
  }

  World& world_;
  plan::Observation objects_;
  plan::Observation seen_;
  std::optional<Preconditions> read_;
};

}  // namespace

void recover_locally(World& world, const std::function<void()>& meanwhile) {
  world.note("> recover --local");
  LocalCommand(world).run(meanwhile);
}

}  // namespace quorate::sim
