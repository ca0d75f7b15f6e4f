#include <gmock/gmock.h>

#include "api/names.h"
#include "plan/core/context.h"
#include "plan/core/fencing.h"
#include "plan/core/source.h"
#include "plan/plan.h"

// The rules for bootstrap.join, on observations that are made by hand.
namespace quorate::plan {
namespace {

using api::MemberId;
using testing::HasSubstr;
using testing::Optional;

constexpr Time kNow = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

// The source's old-0 leads, and all three members vote beside its three.
class Migration : public testing::Test {
 protected:
  Migration() {
    seen_.metadata = {"demo", "prod", "uid", "1", 1};
    seen_.spec.tls.client.mode = seen_.spec.tls.peer.mode = api::TlsMode::Disabled;
    seen_.spec.bootstrap.join = api::Join{{"http://old:2379"}};
    seen_.spec.maintenance.hash_check_interval = std::chrono::days(100'000);
    seen_.defaults = {.version = {5, 30}, .agent_image = "agent"};
    seen_.has_finalizer = seen_.has_control_ca = seen_.services_current = true;
    static_cast<api::Ledger&>(seen_.status) = {
        .epoch = 1, .bootstrapped = true, .version = {5, 30}, .agent_image = "agent", .migration = api::Migration{}};
    seen_.status.cluster_id = api::hex_id(7);
    for (int ordinal = 0; ordinal < 3; ++ordinal) {
      const std::string name = api::member_name("old", ordinal);
      add_peer(name, "http://" + name + ":2380");
    }
    alone_ = source_;
    for (int ordinal = 0; ordinal < 3; ++ordinal) {
      Member member{api::member_name("demo", ordinal),
                    pods_policy().new_members(PlanContext(seen_, kNow), 3).at(ordinal)};
      member.spec.volume_id = member.name;
      member.host = {.state = HostState::Running,
                     .complete = true,
                     .ready = true,
                     .volume = {VolumeState::Bound, seen_.spec.hosts.pods.storage.size}};
      const api::EtcdConfig config = PlanContext(seen_, kNow).config_for(member);
      member.report = api::Report{.volume_id = member.name,
                                  .data = api::DataState::Present,
                                  .epoch = 1,
                                  .assigned = config,
                                  .running = config,
                                  .state = api::EtcdState::Serving,
                                  .state_since = kNow - 24h,
                                  .version = "3.5.30",
                                  .id = add_peer(member.name, member.spec.peer_url()),
                                  .cluster_id = 7};
      seen_.volumes.push_back(member.name);
      seen_.members.push_back(std::move(member));
      seen_.highest_ordinal = ordinal;
    }
  }

  MemberId add_peer(const std::string& name, const std::string& url) {
    const auto id = static_cast<MemberId>(source_.membership.size() + 1);
    source_.membership.push_back({id, name, url});
    source_.serving.push_back(id);
    return id;
  }

  void ask_to_retire() {
    seen_.tasks.push_back({.spec = {.retire_source = api::Nothing{}}, .status = {.state = api::TaskState::Running}});
    seen_.tasks.back().status.message = "under way";
  }

  // Does the bookkeeping, and returns what follows it.
  std::string next(Duration later = {}) {
    if (answers_) seen_.source = source_;
    for (Member& member : seen_.members) {
      if (!member.report) continue;
      member.report->leader = source_.leader;
      member.report->membership = source_.membership;
    }
    while (true) {
      const Decision decision = quorate::plan::plan(PlanContext(seen_, kNow + later));
      if (const Wait* wait = std::get_if<Wait>(&decision)) return "wait " + wait->reason;
      const Step* step = std::get_if<Step>(&decision);
      if (step == nullptr) return "";
      if (step->ledger) static_cast<api::Ledger&>(seen_.status) = *step->ledger;
      if (step->actions.empty()) continue;
      const auto* budget = std::get_if<SyncBudget>(&step->actions.front());
      if (budget == nullptr) return step->description;
      seen_.budget = budget->min_available;
    }
  }

  Observation seen_;
  api::SourceReport source_{.cluster_id = 7, .leader = MemberId{1}, .version = "3.5.16"};
  api::SourceReport alone_;
  bool answers_ = true;
};

TEST_F(Migration, LeavesTheSourcesMembersAloneUntilAskedEvenIfTheyAreDown) {
  std::erase(source_.serving, MemberId{2});
  EXPECT_EQ(next(24h), "wait SourceNotRetired");
}

TEST_F(Migration, MovesClientsAndLeadershipBeforeItRemovesTheSourcesMembers) {
  seen_.foreign_services = {{"old", true}, {"old-client", false}};
  ask_to_retire();
  EXPECT_EQ(next(), "taking over the Service old-client");
  seen_.foreign_services.pop_back();
  EXPECT_EQ(next(), "wait Redirecting");
  EXPECT_THAT(next(1min), HasSubstr("moving leadership from the source"));
  source_.leader = MemberId{4};
  std::erase(source_.serving, MemberId{3});
  EXPECT_THAT(next(1min), HasSubstr("removing the source's old-2"));
  std::erase_if(source_.membership, [](const api::Peer& it) { return it.name.starts_with("old"); });
  EXPECT_EQ(next(1min), "taking over the Service old");
  EXPECT_FALSE(seen_.status.migration);
}

TEST_F(Migration, DoesNotScaleAwayWhatItHasBegunToRelyOn) {
  ask_to_retire();
  EXPECT_EQ(next(), "wait Redirecting");
  seen_.spec.replicas = 0;
  EXPECT_THAT(next(1min), HasSubstr("moving leadership from the source"));
}

TEST_F(Migration, LeavesTheMembershipBeforeItStopsOrDeletesAnyMember) {
  seen_.metadata.deleting = true;
  seen_.spec.deletion_policy = api::DeletionPolicy::Delete;
  EXPECT_THAT(next(), HasSubstr("removing demo-0"));
  seen_.metadata.deleting = false;
  seen_.spec.replicas = 0;
  EXPECT_THAT(next(), HasSubstr("removing demo-0"));
  source_ = alone_;
  for (Member& member : seen_.members) member.report->state = api::EtcdState::Crashing;
  EXPECT_THAT(next(), HasSubstr("releasing"));
}

TEST_F(Migration, StaysWhereTheSourceCouldNotDoWithoutIt) {
  seen_.spec.replicas = 0;
  source_.serving = {MemberId{4}, MemberId{5}, MemberId{6}};
  EXPECT_EQ(next(), "wait QuorumAtRisk");
  answers_ = false;
  seen_.source.reset();
  EXPECT_EQ(next(), "wait WaitingForSource");
}

TEST_F(Migration, TakesNoWordFromAnotherClusterAtTheEndpoints) {
  source_ = alone_;
  source_.cluster_id = 8;
  for (Member& member : seen_.members) member.report->state = api::EtcdState::WaitingForQuorum;
  EXPECT_EQ(next(), "wait WaitingForSource");
}

TEST_F(Migration, NeverBeginsAnEpochBesideTheSource) {
  seen_.spec.backup.emplace();
  EXPECT_THAT(objection_to_restoration(Cluster(seen_, kNow), {.recover_quorum = api::RecoverTask{}}),
              Optional(HasSubstr("cannot be fenced")));
}

TEST_F(Migration, NamesWhatStandsInTheWayOfJoining) {
  const auto objection = [&](const std::function<void(api::SourceReport&)>& change) {
    api::SourceReport source = alone_;
    change(source);
    return objection_to_source(source, seen_.spec, {5, 30}).value_or("");
  };
  EXPECT_EQ(objection([](auto&) {}), "");
  EXPECT_THAT(objection([](auto& it) { it.version = "3.3.27"; }), HasSubstr("no learners"));
  EXPECT_THAT(objection([](auto& it) { it.version = "3.6.1"; }), HasSubstr("a release of 3.6"));
  EXPECT_THAT(objection([](auto& it) { it.serving.pop_back(); }), HasSubstr("old-2 does not serve"));
  EXPECT_THAT(objection([](auto& it) { it.membership[1].learner = true; }), HasSubstr("old-1 is a learner"));
  EXPECT_THAT(objection([](auto& it) { it.membership[0].peer_url = "https://a:1"; }), HasSubstr("source's CA"));
  EXPECT_THAT(objection([](auto& it) { it.has_alarm = true; }), HasSubstr("alarm"));
  EXPECT_THAT(objection([](auto& it) { it.db_size = 8 * api::kGibibyte; }), HasSubstr("spec.etcd.quota"));
  seen_.spec.tls.peer.mode = api::TlsMode::Managed;
  EXPECT_THAT(objection([](auto&) {}), HasSubstr("has no peer TLS"));
}

}  // namespace
}  // namespace quorate::plan
