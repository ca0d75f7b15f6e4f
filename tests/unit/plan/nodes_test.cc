#include <gmock/gmock.h>

#include "plan/core/local_request.h"
#include "plan/hosts/node_facts.h"
#include "plan/plan.h"
#include "plan/status/status.h"

// The rules for hosts.nodes, on observations that are made by hand.
namespace quorate::plan {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr Time kToday = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

class OnNodes : public testing::Test {
 protected:
  OnNodes() {
    seen_.metadata = {"demo", "system", "uid", "1", 1};
    seen_.spec.hosts.nodes.emplace();
    seen_.spec.tls.client.mode = seen_.spec.tls.peer.mode = api::TlsMode::Disabled;
    seen_.spec.maintenance.hash_check_interval = std::chrono::days(100'000);
    seen_.defaults = {.version = {5, 30}, .agent_image = "agent"};
    seen_.has_finalizer = seen_.has_control_ca = seen_.services_current = true;
    static_cast<api::Ledger&>(seen_.status) = {.epoch = 1, .version = {5, 30}, .agent_image = "agent"};
  }

  plan::Node& add_node() {
    const std::string number = std::to_string(seen_.nodes.size() + 1);
    return seen_.nodes.emplace_back(plan::Node{.name = "node" + number,
                                               .address = "10.0.0." + number,
                                               .matches = true,
                                               .ready = true,
                                               .survey = api::NodeReport{},
                                               .surveyed_at = kToday});
  }

  void run_three() {
    seen_.status.bootstrapped = true;
    std::vector<api::Peer> peers;
    for (int ordinal = 0; ordinal < 3; ++ordinal) {
      add_node().survey.reset();
      Member member{api::member_name("demo", ordinal),
                    new_member_on(PlanContext(seen_, kToday), ordinal, seen_.nodes.back())};
      member.spec.volume_id = member.name;
      member.spec.changed_at = kToday - 24h;
      member.host = {.state = HostState::Running, .complete = true, .ready = true, .volume = {VolumeState::Bound}};
      peers.push_back({static_cast<api::MemberId>(ordinal + 1), member.name, member.spec.peer_url()});
      seen_.members.push_back(std::move(member));
      seen_.highest_ordinal = ordinal;
    }
    for (Member& member : seen_.members) {
      const api::EtcdConfig config = PlanContext(seen_, kToday).config_for(member);
      member.report = api::Report{.volume_id = member.name,
                                  .data = api::DataState::Present,
                                  .epoch = 1,
                                  .assigned = config,
                                  .running = config,
                                  .state = api::EtcdState::Serving,
                                  .state_since = kToday - 24h,
                                  .version = "3.5.30",
                                  .cluster_id = 7,
                                  .leader = peers.front().id,
                                  .membership = peers};
    }
    ASSERT_EQ(next(), "");
  }

  // Does the bookkeeping, and returns what follows it.
  std::string next() {
    while (true) {
      decision_ = quorate::plan::plan(plan::PlanContext(seen_, kToday));
      if (const Wait* wait = std::get_if<Wait>(&decision_)) return "wait " + wait->reason;
      const Step* step = std::get_if<Step>(&decision_);
      if (step == nullptr) return "";
      std::string keys;
      for (const Action& action : step->actions) {
        if (const auto* budget = std::get_if<SyncBudget>(&action)) {
          seen_.budget = budget->min_available;
        } else if (const auto* endpoints = std::get_if<PublishEndpoints>(&action)) {
          seen_.endpoints = endpoints->urls;
        } else {
          keys += (keys.empty() ? "" : ", ") + key_of(action);
        }
      }
      if (!keys.empty()) return keys;
      if (step->ledger) static_cast<api::Ledger&>(seen_.status) = *step->ledger;
    }
  }

  void apply_update() {
    const auto& update = std::get<UpdateMember>(std::get<Step>(decision_).actions.front());
    std::ranges::find(seen_.members, update.member, &Member::name)->spec = update.spec;
  }

  void lose_node(size_t index) {
    Member& member = seen_.members.at(index);
    member.report.reset();
    member.host = {.state = HostState::Pending,
                   .complete = true,
                   .since = kToday - 1h,
                   .node_lost = true,
                   .busy = true,
                   .volume = {VolumeState::Bound}};
    seen_.nodes.at(index).ready = false;
  }

  [[nodiscard]] std::string trouble() const {
    return cluster_status(plan::PlanContext(seen_, kToday), {decision_, {}, ""}).condition("Degraded")->message;
  }

  Observation seen_;
  Decision decision_;
};

TEST_F(OnNodes, NoClusterIsFoundedWhileAMatchingNodeMayHoldOne) {
  add_node();
  add_node();
  plan::Node& third = add_node();
  third.survey.reset();
  EXPECT_EQ(next(), "survey node3");
  third.ready = false;
  EXPECT_EQ(next(), "wait TooFewNodes");
  third.ready = true;
  third.survey = api::NodeReport{.problem = "port 2379 is in use"};
  EXPECT_EQ(next(), "wait TooFewNodes");
  EXPECT_THAT(trouble(), HasSubstr("on node3, port 2379 is in use"));
  third.survey = api::NodeReport{};
  EXPECT_EQ(next(), "create-member demo-0");
}

TEST_F(OnNodes, AnAdoptedBlankMemberIsKeptUntilEveryNodeIsSurveyed) {
  add_node().survey.reset();
  Member adopted{"demo-0", new_member_on(PlanContext(seen_, kToday), 0, seen_.nodes.back())};
  adopted.spec.founder = false;
  adopted.host = {.state = HostState::Pending, .complete = true, .volume = {VolumeState::Bound}};
  seen_.members.push_back(adopted);
  seen_.highest_ordinal = 0;
  add_node();
  add_node().survey.reset();
  EXPECT_EQ(next(), "survey node3");
  seen_.nodes.back().surveying = true;
  EXPECT_THAT(next(), testing::StartsWith("wait "));
  seen_.nodes.back().surveying = false;
  seen_.nodes.back().survey.emplace();
  EXPECT_EQ(next(), "release demo-0");
}

TEST_F(OnNodes, FurtherNodesGetMembersOnlyWhenAsked) {
  run_three();
  add_node();
  EXPECT_EQ(next(), "");
  seen_.spec.replicas = 5;
  add_node();
  EXPECT_EQ(next(), "create-member demo-3");
}

TEST_F(OnNodes, AStaticPodThatServesIsNotRestartedBecauseItsAgentIsOutOfReach) {
  run_three();
  for (Member& member : seen_.members) {
    member.report.reset();
    member.host.state = HostState::Pending;
  }
  seen_.spec.hosts.nodes->resources.text = "more";
  EXPECT_EQ(next(), "wait NoQuorum");
  EXPECT_EQ(cluster_status(plan::PlanContext(seen_, kToday), {decision_, {}, ""}).condition("QuorumReached")->status,
            api::Truth::Unknown);

  seen_.members.front().host.ready = false;
  EXPECT_EQ(next(), "update-member demo-0");
}

TEST_F(OnNodes, TheOldCaStaysWhileAMemberMayBeUndiscovered) {
  seen_.spec.tls.peer.mode = api::TlsMode::Managed;
  seen_.peer_keyring.state = Keyring::State::Intact;
  for (const char* id : {"old", "new"})
    seen_.peer_keyring.authorities.push_back({id, Origin::Own, true, kToday + 8760h});
  add_node().ready = false;
  EXPECT_EQ(next(), "wait TooFewNodes");
}

TEST_F(OnNodes, AMemberOnADeadNodeStaysUntilAnotherNodeIsFree) {
  run_three();
  lose_node(2);
  EXPECT_EQ(next(), "wait WaitingForMember");
  add_node();
  EXPECT_EQ(next(), "retire demo-2");
}

TEST_F(OnNodes, AServingMemberLeavesItsNodeOnlyForASuccessorAndIsUnpublishedFirst) {
  run_three();
  seen_.nodes.at(1).matches = false;
  EXPECT_EQ(next(), "wait TooFewNodes");
  add_node();
  ASSERT_EQ(next(), "retire demo-1");
  apply_update();
  EXPECT_EQ(next(), "create-member demo-3");
  EXPECT_THAT(seen_.endpoints, testing::ElementsAre("http://10.0.0.1:2379", "http://10.0.0.3:2379"));
}

TEST_F(OnNodes, TheMemberOfADeletedNodeThatIsDownLeavesAtOnce) {
  run_three();
  lose_node(2);
  seen_.nodes.pop_back();
  ASSERT_EQ(next(), "retire demo-2");
  apply_update();
  EXPECT_EQ(next(), "remove-member on demo-0");
}

TEST_F(OnNodes, AMemberThatMovesIsStillKnownByItsOldAddress) {
  run_three();
  seen_.nodes.at(1).address = "fd00::2";
  ASSERT_EQ(next(), "update-member demo-1");
  apply_update();
  ASSERT_EQ(next(), "update-peer-url on demo-0");
  const auto& run = std::get<quorate::plan::Run>(std::get<Step>(decision_).actions.front());
  EXPECT_EQ(std::get<api::UpdatePeerUrl>(run.command).peer_url, "http://[fd00::2]:2380");
}

TEST_F(OnNodes, ARevisionThatWasPutBackIsNotTriedAgain) {
  run_three();
  seen_.spec.hosts.nodes->pod_template.text = "{}";
  ASSERT_EQ(next(), "update-member demo-1");
  apply_update();
  seen_.members.at(1).host.fit = Fit::Stale;
  EXPECT_EQ(next(), "stop-host demo-1");
  seen_.members.at(1).host.refusal = "it did not come up";
  EXPECT_EQ(next(), "update-member demo-1");
  EXPECT_THAT(trouble(), HasSubstr("it did not come up"));

  // With nothing known to be good, there is nothing to go back to.
  seen_.status.last_known_good.reset();
  seen_.status.rejected_change.reset();
  EXPECT_EQ(next(), "wait ChangeRefused");
}

TEST_F(OnNodes, TheOperatorStandsBackForACommandAndThenFollowsItsEpoch) {
  run_three();
  for (Member& member : seen_.members) {
    member.report->state = api::EtcdState::Stopped;
    member.report->fence = local_request(kToday - 1min);
  }
  EXPECT_EQ(next(), "wait LocalCommand");
  api::Report& seed = *seen_.members.at(1).report;
  seed.fence.clear();
  seed.epoch = 2;
  seed.data_directory = "data-new";
  ASSERT_EQ(next(), "update-member demo-1");
  EXPECT_EQ(std::get<Step>(decision_).ledger->epoch, 2);
  apply_update();
  EXPECT_EQ(seen_.members.at(1).spec.data_directory, "data-new");
}

TEST_F(OnNodes, WhatAnEarlierClusterLeftIsNeitherAdoptedNorOverwritten) {
  run_three();
  seen_.spec.replicas = 5;
  api::Resident& resident = add_node().survey->resident.emplace();
  resident = {.member = "demo-9", .ordinal = 9, .epoch = 1, .cluster_id = "8", .etcd_name = "demo-9", .volume_id = "v"};
  EXPECT_THAT(next(), Not(HasSubstr("create-member")));
  EXPECT_THAT(trouble(), HasSubstr("holds demo-9 of an earlier cluster"));
  resident.epoch = 5;
  EXPECT_THAT(next(), Not(HasSubstr("create-member")));
  resident.epoch = 1;
  resident.cluster_id = seen_.status.cluster_id;
  EXPECT_EQ(next(), "create-member demo-9");
}

}  // namespace
}  // namespace quorate::plan
